"""Find the pairs in which only one of two runs fails, and encode as many as a page has room for."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path

from evalkit.records import JudgedRun, Rate, Result
from evalkit.reporting.html.clip import Origin
from evalkit.reporting.html.media import Media, media_of
from evalkit.stats.trials import by_rate, select_trials

MOST_PAIRS = 50
MOST_SAMPLES = 8_000_000
"""Of audio in one page, which is about 15 MB at the worst."""


@dataclass(frozen=True)
class PairedClip:
    result: Result
    failed: bool
    media: Media | str
    """The clip, or a sentence on why there is none."""


@dataclass(frozen=True)
class DifferingPairs:
    a: str
    b: str
    worse: int
    """The number of pairs in which only B fails. In `better`, only A does."""
    better: int
    shown: list[tuple[PairedClip, PairedClip]]


def differing_pairs(runs: Mapping[str, JudgedRun], on: Rate) -> list[DifferingPairs]:
    """Set the first run beside each other one. They share the room equally."""
    names = list(runs)
    found = (_between(runs, names[0], other, on, len(names) - 1) for other in names[1:])
    return [pairs for pairs in found if pairs.worse or pairs.better]


def _between(runs: Mapping[str, JudgedRun], a: str, b: str, on: Rate, shares: int) -> DifferingPairs:
    failed, origins = by_rate(on), [Origin.at(Path(runs[name].path)) for name in (a, b)]
    in_a, in_b = ({_key(one): one for one in select_trials(runs[name].results).results} for name in (a, b))
    pairs = [(one, in_b[key]) for key, one in in_a.items() if key in in_b]
    worse, better = (
        [pair for pair in pairs if tuple(map(failed, pair)) == outcomes]
        for outcomes in ((False, True), (True, False))
    )
    in_turn = [pair for pair in chain.from_iterable(zip_longest(worse, better)) if pair]
    shown, room = [], MOST_SAMPLES // shares
    for pair in in_turn[: MOST_PAIRS // shares]:
        audio = [origin.audio(one.sample) for origin, one in zip(origins, pair, strict=True)]
        if (size := sum(len(one.samples) for one in audio if not isinstance(one, str))) <= room:
            room -= size
            media = (one if isinstance(one, str) else media_of(one, lossless=True) for one in audio)
            first, second = map(PairedClip, pair, (bool(failed(one)) for one in pair), media)
            shown.append((first, second))
    shown.sort(key=lambda clips: clips[0].failed)
    return DifferingPairs(a, b, len(worse), len(better), shown)


def _key(result: Result) -> Hashable:
    """Pair by case and seed. Samples without those are paired if they have the same id and text."""
    sample = result.sample
    if sample.case is None or sample.seed is None:
        return sample.id, result.judgement.text
    return sample.case, sample.seed
