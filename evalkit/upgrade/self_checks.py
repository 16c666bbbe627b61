"""Describe how a panel of 0.2.0 did when it calibrated itself on synthetic speech."""

from collections.abc import Mapping
from typing import Any


def self_check_notes(calibration: Mapping[str, Any]) -> tuple[str, ...]:
    """Return a sentence for each finding that a run's recorded calibration holds."""
    if not (check := calibration.get("self_check")):
        return ()
    deaf = [
        f"The {role} model, {model}, cannot hear and has no vote." for role, model in check["deaf"].items()
    ]
    outcome = (
        f"The panel was self-calibrated on synthetic speech, where it failed {check['good_failed']} of "
        f"{check['good']} good clips and passed {check['garbled_passed']} of {check['garbled']} faults."
    )
    return (*deaf, outcome)
