"""Who judged a run: the `Judge` value, and the record of it that a run folder keeps.

These types describe a judge and cannot listen or decide, so opening a judged run needs no model and no
verdict code.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

DEFAULT_THRESHOLD = 0.5
SECOND_OPINION = "second_opinion"
"""The role of a phoneme model that listens beside the panel, and the name of its call."""

ListenerRecords = Mapping[str, Mapping[str, Any]]
"""Maps each role to its listener's `model` and `revision`, and whatever else the readings depend on."""


@dataclass(frozen=True, eq=False)
class PanelRecord:
    """The models that listened, and how. Two panels are equal when their keys are."""

    key: str
    """A digest of the models' revisions and of the settings that change what they hear."""
    name: str
    roles: ListenerRecords
    engine: str
    exact: bool
    ci_english: bool
    readings_version: int
    ci_exact: bool
    device: str
    versions: Mapping[str, str] = field(default_factory=dict)
    fold_checks: Mapping[str, Any] = field(default_factory=dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PanelRecord) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @property
    def models(self) -> dict[str, str]:
        """The name of the model in each role."""
        return {role: listener["model"] for role, listener in self.roles.items()}

    @property
    def settings(self) -> dict[str, Any]:
        """The options, apart from the models, that change what a panel hears."""
        return {"engine": self.engine, "exact": self.exact, "ci_english": self.ci_english}


@dataclass(frozen=True)
class CalibrationRecord:
    """A copy of a calibration. Two are equal when their labels are."""

    label: str
    """The calibration's name, and a digest of all that can change a verdict except the threshold."""
    calibrated: bool = field(compare=False)
    """Whether it was fitted on labelled speech, for the panel's models."""
    content: Mapping[str, Any] = field(compare=False, repr=False)
    """The calibration as JSON. Only the code that decides verdicts reads its weights."""
    notes: tuple[str, ...] = field(default=(), compare=False)
    """Sentences about how well the panel hears, to show with the run's results."""

    @property
    def second_opinion(self) -> str | None:
        """The phoneme model to which it gives a vote beside the panel's, if any."""
        return self.content.get("models", {}).get(SECOND_OPINION)


@dataclass(frozen=True)
class Judge:
    """A panel, a calibration and a threshold, which decide verdicts. Runs are comparable if these are equal.

    Equal judges also hold the same evidence, because the panel alone chooses which clips are read a second
    time. The calibration and the threshold only decide from the readings.
    """

    panel: PanelRecord
    calibration: CalibrationRecord
    threshold: float

    @property
    def label(self) -> str:
        """The calibration's label, followed by the threshold unless that is the default."""
        if self.threshold == DEFAULT_THRESHOLD:
            return self.calibration.label
        return f"{self.calibration.label}, threshold {self.threshold}"

    @property
    def calibration_json(self) -> dict[str, Any]:
        """The calibration as a file would hold it, with this judge's threshold."""
        return {**self.calibration.content, "line": self.threshold}


@dataclass(frozen=True)
class JudgeRecord:
    """How a judge was applied to one run. `judge` decides the verdicts."""

    judge: Judge
    ci_rule: str
    """The upstream rule by which this run's CI judge passes or fails a clip."""
    optional_listeners: ListenerRecords = field(default_factory=dict)
    """The listeners outside the panel, the signal's measures among them, each with the `key` of its readings.

    One that could not be loaded has an `error`. One that was last switched `off` keeps its readings, and its
    failures no longer count.
    """

    @property
    def second_opinion(self) -> Mapping[str, Any]:
        """The record of the phoneme model that listened beside the panel. It is empty if none did."""
        return self.optional_listeners.get(SECOND_OPINION, {})

    @property
    def lacks_a_voter(self) -> bool:
        """Whether the calibration gives a vote to a second opinion that has not heard the run."""
        heard_by = self.second_opinion.get("model") if "key" in self.second_opinion else None
        return self.judge.calibration.second_opinion not in (None, heard_by)
