"""Find the verdict model that a recorded judge needs, and tell whether it can still decide.

A judge that can no longer decide keeps the verdicts that it stored. For anything else, such as another
threshold or new samples, the run has to come under today's judge.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, Protocol

from evalkit.judges import SECOND_OPINION, CalibrationRecord, Judge
from evalkit.listeners.recognition import has_todays_readings
from evalkit.readings import Reading
from evalkit.records import Case, Judgement, Sample
from evalkit.store.cache import digest
from evalkit.upgrade.verdicts import released_model
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.calibration_json import parse_calibration
from evalkit.verdicts.decide import decide
from evalkit.verdicts.network import network_revision
from evalkit.verdicts.second_opinion import with_second_opinion


class VerdictModel(Protocol):
    """A way to turn readings into verdicts. In each method, `source` names the calibration in errors."""

    reading_type: type

    def can_decide(self, judge: Judge) -> bool:
        """Tell whether this model was fitted on readings like the panel's, and the calibration on it."""

    def read_calibration(self, stored: Mapping[str, Any], source: str) -> CalibrationRecord:
        """Check the JSON of a calibration file, and return its record."""

    def decider(self, calibration: Mapping[str, Any], source: str) -> Callable[..., Judgement]:
        """Return a function of a sample, its case or None, its reading or None, and the keyword `ci_rule`."""


class ShippedModel:
    """The verdict model whose weights this version of evalkit ships."""

    reading_type: type = Reading

    def can_decide(self, judge: Judge) -> bool:
        return is_up_to_date(judge)

    def read_calibration(self, stored: Mapping[str, Any], source: str) -> CalibrationRecord:
        return calibration_record(parse_calibration(stored, source))

    def decider(self, calibration: Mapping[str, Any], source: str) -> Callable[..., Judgement]:
        return partial(_decide, calibration=parse_calibration(calibration, source))


def verdict_model(calibration: Mapping[str, Any]) -> VerdictModel:
    """Return the model that reads this calibration's JSON."""
    return released_model(calibration) or ShippedModel()


def can_decide(judge: Judge) -> bool:
    """Tell whether a recorded judge can still decide verdicts from its panel's readings."""
    return verdict_model(judge.calibration.content).can_decide(judge)


def is_up_to_date(judge: Judge) -> bool:
    """Tell whether a recorded judge has today's readings and verdict model, and so can judge new audio."""
    return is_for_todays_model(judge.calibration) and has_todays_readings(judge.panel)


def is_for_todays_model(calibration: CalibrationRecord) -> bool:
    return calibration.content.get("network") == network_revision()


def calibration_record(calibration: Calibration) -> CalibrationRecord:
    numbers = calibration.shift, calibration.group_shifts, calibration.second_opinion_weight
    voter = calibration.models.get(SECOND_OPINION)
    label = f"{calibration.name} ({digest(calibration.network, *numbers, voter)[:6]})"
    return CalibrationRecord(label, calibration.calibrated, asdict(calibration))


def _decide(
    sample: Sample, case: Case | None, reading: Reading | None, calibration: Calibration, ci_rule: str
) -> Judgement:
    return with_second_opinion(decide(sample, case, reading, calibration, ci_rule), reading)
