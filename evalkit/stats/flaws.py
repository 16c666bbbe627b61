"""A run's flaws by kind, and its measures. These field names are keys of `--json`: add, and never rename."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from evalkit.records import Flaw, FlawKind, Result
from evalkit.stats.trials import is_flawed

LOW_IS_BAD = ("speaker_similarity", "mos")
EITHER_IS_BAD = ("loudness_lufs",)


@dataclass(frozen=True)
class KindCount:
    """The counts for one kind of flaw. Each trial was either checked for it or not."""

    flawed: int
    checked: int
    unchecked: Mapping[str, int]
    """The number of unchecked trials for each reason, the commonest first."""


@dataclass(frozen=True)
class FlawedClip:
    id: str
    audio: str | None
    """The WAV's path inside the run folder."""
    flaws: tuple[Flaw, ...]


@dataclass(frozen=True)
class Flaws:
    kinds: Mapping[FlawKind, KindCount]
    clips: tuple[FlawedClip, ...]
    unchecked: int
    """Trials that are outside the flawed rate, since their sound could not be checked at all."""
    lacking: Mapping[str, int]
    """The number of trials that missed a check for a reason that the user can fix, by that reason."""


@dataclass(frozen=True)
class Spread:
    """A summary of one measure, over the clips that have it."""

    clips: int
    median: float
    worst: float
    """The highest value. For a similarity or a score the lowest, and for loudness the furthest out."""
    worst_id: str


def count_flaws(trials: Sequence[Result]) -> Flaws:
    flawed = Counter(flaw.kind for result in trials for flaw in result.judgement.flaws)
    kinds = {}
    for kind in FlawKind:
        reasons = Counter(why for result in trials if (why := result.judgement.unchecked.get(kind)))
        kinds[kind] = KindCount(flawed[kind], len(trials) - reasons.total(), dict(reasons.most_common()))
    return Flaws(
        kinds,
        tuple(FlawedClip(r.sample.id, r.sample.audio, r.judgement.flaws) for r in trials if is_flawed(r)),
        sum(is_flawed(result) is None for result in trials),
        dict(Counter(why for result in trials if (why := result.judgement.lacking)).most_common()),
    )


def spreads(measured: Iterable[tuple[str, Mapping[str, Any]]]) -> dict[str, Spread]:
    """Summarise each measure, given each sample's id and measures. Only numbers are counted."""
    columns: dict[str, dict[str, float]] = defaultdict(dict)
    for sample, measures in measured:
        for name, value in measures.items():
            if isinstance(value, float | int):
                columns[name][sample] = value
    return {name: _spread(name, values) for name, values in columns.items()}


def _spread(name: str, values: Mapping[str, float]) -> Spread:
    middle = median(values.values())

    def badness(sample: str) -> float:
        above = values[sample] - middle
        return abs(above) if name in EITHER_IS_BAD else -above if name in LOW_IS_BAD else above

    worst = max(values, key=badness)
    return Spread(len(values), round(middle, 4), values[worst], worst)
