"""Find which trials of two runs can be compared, where the runs overlap in whole or in part."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from evalkit.links import joined, naming, separated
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
Ids = tuple[list[str], list[str]]
"""The ids of some trials of A, and of some of B."""


@dataclass(frozen=True)
class Overlap:
    """The values of two runs, sorted by what they can be compared with. A is first throughout."""

    pairs: list[tuple[float, float]]
    groups: list[tuple[list[float], list[float]]]
    """The trials without a partner, grouped by case, for the cases in which both runs have some."""
    unpaired_ids: Ids
    """The trials that are in the groups."""
    left_out_ids: Ids
    """The trials that have neither a partner nor such a group."""

    @property
    def unpaired(self) -> tuple[int, int]:
        return len(self.unpaired_ids[0]), len(self.unpaired_ids[1])

    @property
    def left_out(self) -> tuple[int, int]:
        return len(self.left_out_ids[0]), len(self.left_out_ids[1])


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
    rest: dict[str | None, tuple[list[Observation], list[Observation]]] = defaultdict(lambda: ([], []))
    for side, observations in enumerate((first, second)):
        for trial in observations:
            if key(trial) not in pairs:
                rest[trial.case][side].append(trial)
    overlap = Overlap(list(pairs.values()), [], ([], []), ([], []))
    for a, b in rest.values():
        if a and b:
            overlap.groups.append(([trial.value for trial in a], [trial.value for trial in b]))
        of_a, of_b = overlap.unpaired_ids if a and b else overlap.left_out_ids
        of_a += [trial.id for trial in a]
        of_b += [trial.id for trial in b]
    return overlap


def unpaired_group(a: str, b: str) -> str:
    """Name the clips of two runs that are compared without a partner."""
    return f"no partner: {a} and {b}"


def overlap_notes(a: str, b: str, overlap: Overlap) -> list[str]:
    """Say what became of the trials without a partner, if the runs overlap only in part."""
    if not overlap.pairs or not any(overlap.unpaired + overlap.left_out):
        return []

    def of_each(sides: Ids, group: str) -> str:
        counts = [
            joined(naming(ids, count_of(len(ids), "trial"), group, name), f" of {name}")
            for name, ids in zip((a, b), sides, strict=True)
            if ids
        ]
        return separated(" and ", counts)

    note = [f"The difference between {a} and {b} rests on {count_of(len(overlap.pairs), 'pair')}"]
    if unpaired := of_each(overlap.unpaired_ids, unpaired_group(a, b)):
        note += [", and on ", unpaired, " that have no partner and are compared within their cases"]
    if left_out := of_each(overlap.left_out_ids, f"left out: {a} and {b}"):
        note += [". It leaves out ", left_out, ", for which the other run has no counterpart"]
    return [joined(*note, ". The table counts every trial.")]


def _by_unique_key(observations: Sequence[Observation], key: Key) -> dict[Hashable, Observation]:
    uses = Counter(map(key, observations))
    return {name: trial for trial in observations if (name := key(trial)) is not None and uses[name] == 1}
