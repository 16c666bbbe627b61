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
    """One kind of flaw. Each trial was either checked for it or not."""

    flawed: int
    checked: int
    unchecked: Mapping[str, int]
    """By reason, the commonest first."""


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
    """Trials that lack a check that they should have had, by the reason and its fix."""


@dataclass(frozen=True)
class Spread:
    """One measure, over the clips that have it."""

    clips: int
    median: float
    worst: float
    """The highest. The lowest of a similarity or a score, and the loudness furthest from the median."""
    worst_id: str


def count_flaws(trials: Sequence[Result]) -> Flaws:
    found = Counter(flaw.kind for result in trials for flaw in result.judgement.flaws)
    kinds = {}
    for kind in FlawKind:
        reasons = Counter(why for result in trials if (why := result.judgement.unchecked.get(kind)))
        kinds[kind] = KindCount(found[kind], len(trials) - reasons.total(), dict(reasons.most_common()))
    return Flaws(
        kinds,
        tuple(FlawedClip(r.sample.id, r.sample.audio, r.judgement.flaws) for r in trials if is_flawed(r)),
        sum(is_flawed(result) is None for result in trials),
        dict(Counter(why for result in trials if (why := result.judgement.lacking)).most_common()),
    )


def spreads(measured: Iterable[tuple[str, Mapping[str, Any]]]) -> dict[str, Spread]:
    """From each sample's id and measures. Those that are not numbers are left out."""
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
