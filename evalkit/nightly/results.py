"""The reports on a night and on a history. These field names are JSON keys: add, and never rename."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from evalkit.gates import Gate
from evalkit.links import Part, parts_of
from evalkit.nightly.regression import RiseTest
from evalkit.records import Rate
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.rates import Estimate
from evalkit.stats.summary import Summary
from evalkit.verdicts.flaws.usual import Drift

FORMAT_VERSION = 1


class Outcome(StrEnum):
    INFRASTRUCTURE = "infrastructure"
    TALKER_REGRESSION = "talker_regression"
    THINKER_FAULT = "thinker_fault"
    JUDGE_NOISE = "judge_noise"
    KNOWN_WEAKNESS = "known_weakness"
    NO_BASELINE = "no_baseline"
    CLEAN = "clean"
    OVER_LIMIT = "over_limit"
    HIGHER = "higher"
    DRIFT = "drift"


class Canary(StrEnum):
    UNCHANGED = "unchanged"
    CHANGED = "audio_changed"
    UNREPEATABLE = "not_repeatable"
    FIRST = "nothing_to_compare"
    MISSING = "not_collected"


@dataclass(frozen=True)
class Change:
    """A setting that differs between the baseline, the previous night and tonight. None means no night."""

    setting: str
    baseline: str | None
    previous: str | None
    tonight: str


@dataclass(frozen=True)
class Builds:
    """The builds on either side of a change of rate. None where no night, or no build, was recorded."""

    before: str | None
    after: str | None


@dataclass(frozen=True)
class Figures:
    """A night's counts under one judge."""

    panel: str | None
    calibration: str | None
    trials: int
    wrong: int
    garbled: int
    outcome: str | None
    flawed: int = 0
    checked: int = 0
    """How many trials were checked for flaws. With none, the night has no flawed rate."""


@dataclass(frozen=True)
class DecidedAgain:
    """An earlier night that had another judge, with its counts before and after judging it again."""

    night: str
    baseline: bool
    before: Figures
    after: Figures | None = None
    """None when it could not be decided again, for `reason`."""
    source: str | None = None
    """`readings`, `audio`, or `history` when the nightly job had itself judged the night this way."""
    reason: str | None = None
    nothing_left: bool = False
    """Whether trying again is useless, for example because neither readings nor audio are left."""


@dataclass(frozen=True)
class NewValue:
    """A setting that changed between two nights."""

    setting: str
    before: str
    after: str


class AudioState(StrEnum):
    KEPT = "kept"
    PRUNED = "pruned"
    GONE = "run_folder_gone"


@dataclass(frozen=True)
class TrendNight:
    id: str
    outcome: str | None
    count: Estimate | None
    """None for a night that is excluded from the trend."""
    baseline: bool
    changes: tuple[str, ...]
    """The settings that differ from those of the last valid night."""
    run: str | None
    """The run folder: relative if it lies inside the history's folder."""
    build: str | None = None
    new_values: tuple[NewValue, ...] = ()
    """The old and the new value of each setting in `changes`."""
    audio: AudioState | None = None
    """None for a night that gave no audio."""
    judged: bool = True
    red: bool = False


@dataclass(frozen=True)
class TrendShift:
    night: str
    """The first night at the new rate."""
    before: Estimate
    after: Estimate
    p_value: float
    builds: Builds = Builds(None, None)
    new_values: tuple[NewValue, ...] = ()
    """The settings that changed since the last night at the old rate."""
    nights_before: tuple[str, ...] = ()
    nights_after: tuple[str, ...] = ()
    """The nights that `before` and `after` are pooled over."""


@dataclass(frozen=True)
class Trend:
    tags: Mapping[str, str]
    rate: Rate
    nights: tuple[TrendNight, ...]
    shifts: tuple[TrendShift, ...]
    decided_again: tuple[DecidedAgain, ...] = ()
    history: str = "."
    """The history's folder."""


@dataclass(frozen=True, kw_only=True)
class NightReport:
    format_version: int = FORMAT_VERSION
    outcome: Outcome
    headline: str
    exit_status: int
    night: str
    tags: Mapping[str, str]
    seed: int | None
    rate: Rate | None = None
    """The rate on which the night passes or fails."""
    gates: tuple[Gate, ...] = ()
    """Every check of the night. They alone decide `exit_status`."""
    problems: tuple[str, ...] = ()
    """The reasons of the undecided gates."""
    baseline: tuple[str, ...] = ()
    """The ids of the pinned nights."""
    differences: tuple[Change, ...] = ()
    tests: tuple[RiseTest, ...] = ()
    thinker_gate_passed: bool | None = None
    """None when the config sets no limit on wrong texts, and the implied one did not fail."""
    canary: Mapping[str, Canary] = field(default_factory=dict)
    """The canary's audio, compared with the `baseline` and with the `previous` night."""
    notes: tuple[str, ...] = ()
    trend: Trend | None = None
    summary: Summary | None = None
    decided_again: tuple[DecidedAgain, ...] = ()
    """The nights judged again tonight or, on a judge's first night, all that had another judge."""
    collected_at: str | None = None
    build: str | None = None
    builds: Builds | None = None
    """The builds between which the rate rose, on a night that is red or higher."""
    limits: tuple[LimitGate | MeasureGate, ...] = ()
    detectable_rate: float | None = None
    """The lowest true rate that the pooled tests would detect 80% of the time."""
    unpinned: str | None = None
    """Why there is no baseline."""
    drift: Drift | None = None
    """Tonight's usual voice and loudness against the baseline's. None with no baseline."""
    gates_on_flaws: bool = False
    """Whether a change in `drift` fails the night."""
    bisect_command: str | None = None
    """For a regression between two builds, the command that searches them."""
    headline_parts: tuple[Part, ...] = field(init=False)
    """The headline with the links of its counts, from which the night's trend page can be written again."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "headline_parts", parts_of(self.headline))
