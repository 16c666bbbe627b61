"""Decide from the readings of 0.1.0 and 0.2.0, under the calibrations that those releases wrote."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from evalkit.judges import CalibrationRecord, Judge, PanelRecord
from evalkit.records import Judgement
from evalkit.upgrade.frozen.old_readings import Reading
from evalkit.upgrade.frozen.parsing import parse_weights, with_built_in_checks
from evalkit.upgrade.frozen.released import decide
from evalkit.upgrade.labels import calibration_label, is_calibrated


def has_earlier_readings(panel: PanelRecord) -> bool:
    """Tell whether 0.1.0 or 0.2.0 made this panel's readings."""
    return panel.readings_version <= 2


def is_earlier_calibration(stored: Mapping[str, Any]) -> bool:
    """Tell whether a calibration's JSON has one of the formats of those releases."""
    return "whisper_only" in stored


def earlier_calibration(stored: Mapping[str, Any], source: str) -> CalibrationRecord:
    """Check and complete the JSON of such a calibration's file. `source` names it in errors."""
    content = {**stored, **asdict(with_built_in_checks(parse_weights(stored, source)))}
    return CalibrationRecord(calibration_label(content), is_calibrated(content), content)


def earlier_decider(judge: Judge, source: str) -> tuple[type, Callable[..., Judgement]]:
    """Return the type of such a judge's readings, and its `decide`. `source` names it in errors."""
    return Reading, partial(decide, calibration=parse_weights(judge.calibration_json, source))
