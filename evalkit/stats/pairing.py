"""Find which trials of two runs can be compared, where the runs overlap in whole or in part."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from evalkit.stats.difference import ALPHA, holm
from evalkit.wording import count_of


@dataclass(frozen=True)
class Observation:
    """A trial's value. For a rate it is 1 for a failure, and otherwise 0."""

    id: str
    case: str | None
    seed: int | None
    value: float


Key = Callable[[Observation], Hashable]
"""What two trials must share to be a pair. None for a trial that cannot have a partner."""


@dataclass(frozen=True)
class Overlap:
    """The values of two runs, sorted by what they can be compared with. A is first throughout."""

    pairs: list[tuple[float, float]]
    groups: list[tuple[list[float], list[float]]]
    """The trials without a partner, grouped by case, for the cases in which both runs have some."""
    left_out: tuple[int, int]
    """How many trials have neither a partner nor such a group."""

    @property
    def unpaired(self) -> tuple[int, int]:
        """Count the trials of A and of B that are in the groups."""
        return sum(len(a) for a, _ in self.groups), sum(len(b) for _, b in self.groups)


@dataclass(frozen=True)
class RunPair:
    """The test of a difference between two runs, whether in a rate or in a mean."""

    a: str
    b: str
    p_value: float
    adjusted_p_value: float = field(default=1.0, kw_only=True)
    """The p-value after correcting for the number of pairs of runs."""
    paired: int
    """How many trials have a partner in the other run."""
    unpaired: tuple[int, int]
    """How many trials of A and of B are compared without a partner."""
    left_out: tuple[int, int]
    """How many trials of A and of B have nothing to be compared with."""

    @property
    def different(self) -> bool:
        return self.adjusted_p_value < ALPHA


Tested = TypeVar("Tested", bound=RunPair)


def corrected(pairs: Sequence[Tested]) -> tuple[Tested, ...]:
    """Set each pair's adjusted p-value, by Holm's method."""
    adjusted = holm([pair.p_value for pair in pairs])
    return tuple(replace(pair, adjusted_p_value=p) for pair, p in zip(pairs, adjusted, strict=True))


def case_and_seed(trial: Observation) -> Hashable:
    return None if trial.case is None or trial.seed is None else (trial.case, trial.seed)


def find_overlap(first: Sequence[Observation], second: Sequence[Observation], key: Key) -> Overlap:
    """Pair the trials whose key occurs once in each run, and group the others by their case."""
    in_a, in_b = _by_unique_key(first, key), _by_unique_key(second, key)
    pairs = {name: (trial.value, in_b[name].value) for name, trial in in_a.items() if name in in_b}
    rest: dict[str | None, tuple[list[float], list[float]]] = defaultdict(lambda: ([], []))
    for side, observations in enumerate((first, second)):
        for trial in observations:
            if key(trial) not in pairs:
                rest[trial.case][side].append(trial.value)
    groups = [(a, b) for a, b in rest.values() if a and b]
    left_out = sum(len(a) for a, b in rest.values() if not b), sum(len(b) for a, b in rest.values() if not a)
    return Overlap(list(pairs.values()), groups, left_out)


def overlap_notes(pair: RunPair) -> list[str]:
    """Say what became of the trials without a partner, if the runs overlap only in part."""
    a, b, unpaired, left_out = pair.a, pair.b, pair.unpaired, pair.left_out
    if not pair.paired or not any(unpaired + left_out):
        return []

    def of_each(counts: tuple[int, int]) -> str:
        named = zip((a, b), counts, strict=True)
        return " and ".join(f"{count_of(count, 'trial')} of {name}" for name, count in named if count)

    note = f"The difference between {a} and {b} rests on {count_of(pair.paired, 'pair')}"
    if any(unpaired):
        note += f", and on {of_each(unpaired)} that have no partner and are compared within their cases"
    if any(left_out):
        note += f". It leaves out {of_each(left_out)}, for which the other run has no counterpart"
    return [f"{note}. The table counts every trial."]


def _by_unique_key(observations: Sequence[Observation], key: Key) -> dict[Hashable, Observation]:
    uses = Counter(map(key, observations))
    return {name: trial for trial in observations if (name := key(trial)) is not None and uses[name] == 1}
