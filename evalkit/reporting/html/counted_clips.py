"""The list of clips that the counts link to, on a page about several runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit.records import JudgedRun
from evalkit.reporting.html.clip_kinds import KINDS, ClipIndex
from evalkit.reporting.html.origin import Origin
from evalkit.reporting.html.packing import Packed, pack

LIST_BYTES = 5_000_000
"""The room that the sides share for the clips that their counts link to."""

Slices = Mapping[str, Mapping[str, str]]
"""For each run, the slice of each sample, by its id."""


@dataclass(frozen=True)
class CountedClips:
    packs: Sequence[Packed]
    counts: Mapping[str, int]
    """The number of listed clips of each kind."""
    menu: Sequence[str]
    unlisted: int


def counted_clips(
    runs: Mapping[str, JudgedRun], kind: str, page: Path, by: str | None, slices: Slices
) -> CountedClips | None:
    """Make cards of each side's failures, its errors and the clips that the CI judge fails, if any."""
    wanted = {kind, "error", "CI judge fails"}
    packs, kinds, menu, numbered = [], Counter[str](), list[str](), 0
    for name, run in runs.items():
        index = ClipIndex(run.results, by, slices.get(name, {}), run=name)
        counted = [result for result in run.results if wanted.intersection(index.kinds[result.sample.id])]
        packs.append(
            pack(counted, index, Origin.at(Path(run.path)), page, LIST_BYTES // len(runs), 0, numbered)
        )
        kinds.update(one for card in packs[-1].cards for one in index.kinds[card.result.sample.id])
        menu, numbered = index.menu, numbered + len(counted)
    if not numbered:
        return None
    counts = {one: kinds[one] for one in KINDS if kinds[one]}
    return CountedClips(packs, counts, menu, numbered - sum(len(packed.cards) for packed in packs))
