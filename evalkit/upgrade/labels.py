"""Describe a calibration of format 1 or 2. Nightly histories hold its label, so that must never change."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

_CHECKS = ("added", "lost", "cut", "slurred")
RELEASED_LAYOUTS = (
    ((True, _CHECKS, 0.5), (True, _CHECKS, 0.5)),  # The built-in calibrations, and refits of them.
    *(((fused, (), 1.0), None) for fused in (True, False)),  # Format 1.
    *(((fused, _CHECKS, 1.0), (False, _CHECKS, 1.0)) for fused in (True, False)),  # The same with checks.
)
"""The layouts, for English and for Mandarin, of the calibrations that the releases made.

Their labels digest only the fusions. That is enough, because no two have the same number of fusions.
"""


def is_released_format(stored: Mapping[str, Any]) -> bool:
    """Tell whether a calibration's JSON has one of these formats."""
    return "whisper_only" in stored


def calibration_label(stored: Mapping[str, Any]) -> str:
    """Return its name, with a digest of everything in it that can change a verdict, except the threshold."""
    mandarin, excluded = stored.get("mandarin"), stored.get("deaf", ())
    digested: list[object] = [_fusions(stored) + (_fusions(mandarin) if mandarin else [])]
    layout = _layout(stored), mandarin and _layout(mandarin)
    if excluded or layout not in RELEASED_LAYOUTS:
        digested += [layout, sorted(excluded)]
    digest = hashlib.sha256(json.dumps(digested, sort_keys=True).encode()).hexdigest()
    kit = f"{stored['self_check']['kit']}, " if stored.get("self_check") else ""
    return f"{stored['name']} ({kit}{digest[:6]})"


def is_calibrated(stored: Mapping[str, Any]) -> bool:
    """Tell whether its weights were fitted on labelled speech, for all of the panel's models."""
    return bool(stored.get("labelled", True) and stored.get("fused"))


def self_check_notes(calibration: Mapping[str, Any]) -> tuple[str, ...]:
    """Describe how the panel did when it calibrated itself on synthetic speech, if it did that."""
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


def _fusions(weights: Mapping[str, Any]) -> list[object]:
    fusions = (weights["whisper_only"], weights.get("fused"), *weights.get("checks", {}).values())
    return [fusion for fusion in fusions if fusion]


def _layout(weights: Mapping[str, Any]) -> tuple[bool, tuple[str, ...], float]:
    checks = tuple(weights.get("checks", ()))
    return weights.get("fused") is not None, checks, weights.get("guessed_share", 1.0)
