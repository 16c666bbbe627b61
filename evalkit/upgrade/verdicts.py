"""Choose the frozen verdict code for a judge whose readings or calibration are of an earlier format."""

from evalkit.judges import Judge
from evalkit.listeners.panels import READINGS_VERSION
from evalkit.upgrade.frozen.released import released_decider
from evalkit.verdicts.decide import Decider


def earlier_decider(judge: Judge, source: str) -> Decider | None:
    """Return the function that decides for this judge, or None if all of the judge is in today's formats.

    `source` names the judge's calibration in errors.
    """
    calibration = judge.calibration_json
    is_from_format_1 = not (calibration.get("fused") and calibration.get("checks"))
    if judge.panel.readings_version < READINGS_VERSION or is_from_format_1:
        return released_decider(calibration, source)
    return None
