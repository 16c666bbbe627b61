"""Set the clips of two runs side by side, as many as a page has room for."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from markupsafe import Markup

from evalkit.records import JudgedRun, Rate, Result
from evalkit.reporting.commands import run_command
from evalkit.reporting.html.clip import card, evidence
from evalkit.reporting.html.clip_kinds import kinds_of
from evalkit.reporting.html.origin import Origin
from evalkit.stats.trials import by_rate, select_trials
from evalkit.store.run_folder import RunFolder

MOST_PAIRS = 50
MOST_EXAMPLES = 10
OPEN_PAIRS = 1
MOST_BYTES = 15_000_000
LEFT_OUT = "The page had no room for all of this audio. The run's own report plays it."

Pair = tuple[Result, Result]


@dataclass(frozen=True)
class ShownPair:
    a: Result
    b: Result
    cards: Sequence[Markup]


@dataclass(frozen=True)
class SideBySide:
    a: str
    b: str
    worse: int
    """The number of pairs in which only B fails. In `better`, only A does."""
    better: int
    shown_worse: Sequence[ShownPair]
    shown_better: Sequence[ShownPair]
    commands: Sequence[str]
    """For each side, the command that writes a page of all its clips."""


def differing_pairs(runs: Mapping[str, JudgedRun], on: Rate, numbers: Iterator[int]) -> list[SideBySide]:
    """Set the first run beside each other one, where only one of a pair fails. They share the room.

    The cards take their numbers from `numbers`.
    """
    names, failed, found = list(runs), by_rate(on), []
    for other in names[1:]:
        two = {name: runs[name] for name in (names[0], other)}
        in_a, in_b = ({_key(one): one for one in select_trials(run.results).results} for run in two.values())
        pairs = [(one, in_b[key]) for key, one in in_a.items() if key in in_b]
        worse, better = (
            [pair for pair in pairs if tuple(map(failed, pair)) == outcomes]
            for outcomes in ((False, True), (True, False))
        )
        if worse or better:
            shares = len(names) - 1
            found.append(
                _shown(two, worse, better, max(MOST_PAIRS // shares, 1), MOST_BYTES // shares, numbers)
            )
    return found


def new_failures(runs: Mapping[str, JudgedRun], on: Rate, numbers: Iterator[int]) -> SideBySide:
    """Set the second run's failures beside good clips of the same case in the first. Seeds need not match."""
    failed = by_rate(on)
    before, after = (select_trials(run.results).results for run in runs.values())
    good = {one.sample.case: one for one in before if failed(one) is False}
    pairs = [(good[one.sample.case], one) for one in after if failed(one) and one.sample.case in good]
    return _shown(runs, pairs, [], MOST_EXAMPLES, MOST_BYTES, numbers)


def _shown(
    runs: Mapping[str, JudgedRun],
    worse: Sequence[Pair],
    better: Sequence[Pair],
    most: int,
    room: int,
    numbers: Iterator[int],
) -> SideBySide:
    """Make the cards of the worse and the better pairs in turn, up to `most` pairs and `room` bytes."""
    origins = [Origin.at(Path(run.path)) for run in runs.values()]
    shown: tuple[list[ShownPair], list[ShownPair]] = [], []
    in_turn = chain.from_iterable(map(enumerate, zip_longest(worse, better)))
    for which, pair in [(which, pair) for which, pair in in_turn if pair][:most]:
        opened = len(shown[which]) < OPEN_PAIRS
        cards = [
            card(one, next(numbers), _evidence(one, origin, room // 3), kinds_of(one), opened=opened)
            for one, origin in zip(pair, origins, strict=True)
        ]
        if (room := room - sum(map(len, cards))) < 0:
            break
        shown[which].append(ShownPair(pair[0], pair[1], cards))
    commands = [run_command("report", run) for run in runs.values() if RunFolder.exists(run.path)]
    a, b = runs
    return SideBySide(a, b, len(worse), len(better), *shown, commands)


def _evidence(result: Result, origin: Origin, room: int) -> Markup:
    lossless = not result.judgement.sentences
    excerpts = origin.excerpts(result, lossless=lossless, room=room)
    room -= sum(excerpt.size for excerpt in excerpts)
    whole = origin.media(result.sample, lossless=lossless, room=room)
    if whole is None:
        whole, excerpts = LEFT_OUT, [*excerpts, *origin.other_excerpts(result, excerpts, room)]
    return evidence(result, origin, whole, excerpts, in_list=False)


def _key(result: Result) -> Hashable:
    """Pair by case and seed. Samples without those are paired if they have the same id and text."""
    sample = result.sample
    if sample.case is None or sample.seed is None:
        return sample.id, result.judgement.text
    return sample.case, sample.seed
