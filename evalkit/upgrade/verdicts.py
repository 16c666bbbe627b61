"""The verdict model of 0.1.0 and 0.2.0. Those releases stored no verdicts, so their model must still run."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from evalkit.judges import CalibrationRecord, Judge
from evalkit.records import Judgement
from evalkit.upgrade.frozen.old_readings import Reading
from evalkit.upgrade.frozen.parsing import parse_weights, with_built_in_checks
from evalkit.upgrade.frozen.released import decide
from evalkit.upgrade.labels import calibration_label, is_calibrated, is_released_format, self_check_notes
from evalkit.upgrade.runs import upgrade_judgement

LAST_READINGS_VERSION = 2


class ReleasedModel:
    """The frozen code of those releases, as a `VerdictModel`."""

    reading_type: type = Reading

    def can_decide(self, judge: Judge) -> bool:
        return judge.panel.readings_version <= LAST_READINGS_VERSION

    def read_calibration(self, stored: Mapping[str, Any], source: str) -> CalibrationRecord:
        content = {**stored, **asdict(with_built_in_checks(parse_weights(stored, source)))}
        return CalibrationRecord(
            calibration_label(content), is_calibrated(content), content, self_check_notes(content)
        )

    def decider(self, calibration: Mapping[str, Any], source: str) -> Callable[..., Judgement]:
        return partial(_decide, calibration=parse_weights(calibration, source))


def _decide(*question: Any, **settings: Any) -> Judgement:
    return upgrade_judgement(decide(*question, **settings))


def released_model(calibration: Mapping[str, Any]) -> ReleasedModel | None:
    """Return the model of those releases if one of them wrote this calibration, and otherwise None."""
    return ReleasedModel() if is_released_format(calibration) else None
