"""The list of clips that the counts link to, on a page about several runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit.links import Link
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
    runs: Sequence[str]
    unlisted: int


def counted_clips(
    runs: Mapping[str, JudgedRun],
    kind: str,
    page: Path,
    by: str | None,
    slices: Slices,
    links: Sequence[Link],
) -> CountedClips | None:
    """Make cards of each side's clips of one `kind`, its errors and the clips that the CI judge fails.

    The clips that the `links` lead to get cards too. Return None if there are no clips at all.
    """
    packs, kinds, menu, numbered = [], Counter[str](), list[str](), 0
    for name, run in runs.items():
        index = ClipIndex(run.results, by, slices.get(name, {}), run=name)
        wanted = {kind, "error", "CI judge fails", *(link.kind for link in links if link.run == name)}
        named = {sample for link in links if link.run == name for sample in link.ids}
        counted = [
            r for r in run.results if r.sample.id in named or wanted.intersection(index.kinds[r.sample.id])
        ]
        packs.append(
            pack(counted, index, Origin.at(Path(run.path)), page, LIST_BYTES // len(runs), 0, numbered)
        )
        kinds.update(one for card in packs[-1].cards for one in index.kinds[card.result.sample.id])
        menu, numbered = index.menu, numbered + len(counted)
    if not numbered:
        return None
    counts = {one: kinds[one] for one in KINDS if kinds[one]}
    return CountedClips(
        packs, counts, menu, list(runs), numbered - sum(len(packed.cards) for packed in packs)
    )
