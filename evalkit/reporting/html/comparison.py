"""A comparison of runs as one page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from evalkit.records import JudgedRun, Rate
from evalkit.reporting.html.charts import axis, rate_axis
from evalkit.reporting.html.clip_kinds import KINDS, ClipIndex
from evalkit.reporting.html.origin import Origin
from evalkit.reporting.html.packing import Packed, pack
from evalkit.reporting.html.rendering import render
from evalkit.reporting.html.side_by_side import differing_pairs
from evalkit.reporting.results.comparison import comparison_document
from evalkit.stats.compare import Comparison
from evalkit.stats.difference import ALPHA
from evalkit.stats.means import ColumnComparison
from evalkit.stats.trials import by_rate, select_trials
from evalkit.wording import counted_by

LIST_BYTES = 5_000_000
"""The room that the sides share for the clips that their counts link to."""

Slices = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class CountedClips:
    """The clips that a comparison's counts link to."""

    packs: Sequence[Packed]
    counts: Mapping[str, int]
    """The number of listed clips of each kind."""
    menu: Sequence[str]
    unlisted: int


def comparison_page(
    comparison: Comparison | ColumnComparison,
    runs: Mapping[str, JudgedRun],
    page: Path | None = None,
    slices: Slices | None = None,
) -> str:
    """Render the page. It plays the pairs that differ between the `runs`, and the clips that it counts.

    The runs have the sides' names. Given the `page` where it will be saved, it links audio that has no room.
    `slices` gives each side's values of `comparison.by`, by sample id, so that the slices' counts are links.
    """
    listening, clips, kind, case_failures = [], None, "", {}
    if isinstance(comparison, ColumnComparison):
        ends = [end for arm in comparison.arms for end in (arm.low, arm.mean, arm.high) if end is not None]
        side_axis = axis(ends)
        gap_axis = axis(end for pair in comparison.pairs for end in (pair.low, pair.high))
    else:
        gaps = [gap for pair in comparison.pairs for gap in (pair, *pair.cases)]
        side_axis = rate_axis(arm.high or arm.rate for arm in comparison.arms)
        gap_axis = axis((end for gap in gaps for end in (gap.low, gap.high)), lambda gap: f"{gap * 100:g}")
        if on := comparison.on:
            first_number = sum(len(run.results) for run in runs.values())
            listening, kind = differing_pairs(runs, on, count(first_number)), counted_by(on)
            clips = _counted_clips(runs, kind, page, comparison.by, slices or {})
            case_failures = {name: _case_failures(run, on) for name, run in runs.items()}
    return render(
        "comparison",
        document=comparison_document(comparison, links_slices=slices is not None),
        sides_clips=clips,
        listed_runs=list(runs) if clips else [],
        kind=kind,
        case_failures=case_failures,
        comparison=comparison,
        listening=listening,
        alpha=ALPHA,
        side_axis=side_axis,
        gap_axis=gap_axis,
    )


def _counted_clips(
    runs: Mapping[str, JudgedRun], kind: str, page: Path | None, by: str | None, slices: Slices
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


def _case_failures(run: JudgedRun, on: Rate) -> Counter[str | None]:
    failed = by_rate(on)
    return Counter(result.sample.case for result in select_trials(run.results).results if failed(result))
