"""A comparison of runs as one page."""

from collections import Counter
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from evalkit.links import EVERY_RUN, links_in
from evalkit.records import JudgedRun, Rate
from evalkit.reporting.html.charts import axis, rate_axis
from evalkit.reporting.html.counted_clips import Slices, counted_clips
from evalkit.reporting.html.rendering import render
from evalkit.reporting.html.side_by_side import differing_pairs
from evalkit.reporting.results.comparison import comparison_document, sample_counts
from evalkit.stats.compare import Comparison
from evalkit.stats.difference import ALPHA
from evalkit.stats.means import ColumnComparison
from evalkit.stats.trials import by_rate, select_trials
from evalkit.wording import counted_by


def comparison_page(
    comparison: Comparison | ColumnComparison,
    runs: Mapping[str, JudgedRun],
    page: Path,
    slices: Slices,
) -> str:
    """Render the page. It plays the pairs that differ between the `runs`, and the clips that it counts.

    The runs have the sides' names. `page` is where it will be saved, and `slices` are by `comparison.by`.
    """
    listening, clips, kind, case_failures = [], None, "", {}
    links = links_in(comparison.notes)
    if isinstance(comparison, ColumnComparison):
        ends = [end for arm in comparison.arms for end in (arm.low, arm.mean, arm.high) if end is not None]
        side_axis = axis(ends)
        gap_axis = axis(end for pair in comparison.pairs for end in (pair.low, pair.high))
        links += links_in(text for arm in comparison.arms for text in sample_counts(arm, comparison.on))
        clips = counted_clips(runs, kind, page, None, slices, links)
    else:
        gaps = [gap for pair in comparison.pairs for gap in (pair, *pair.cases)]
        side_axis = rate_axis(arm.high or arm.rate for arm in comparison.arms)
        gap_axis = axis((end for gap in gaps for end in (gap.low, gap.high)), lambda gap: f"{gap * 100:g}")
        if on := comparison.on:
            first_number = sum(len(run.results) for run in runs.values())
            listening, kind = differing_pairs(runs, on, count(first_number)), counted_by(on)
            clips = counted_clips(runs, kind, page, comparison.by, slices, links)
            case_failures = {name: _case_failures(run, on) for name, run in runs.items()}
    return render(
        "comparison",
        document=comparison_document(comparison),
        sides_clips=clips,
        listed_runs=[*runs, EVERY_RUN] if clips else [],
        kind=kind,
        case_failures=case_failures,
        comparison=comparison,
        listening=listening,
        alpha=ALPHA,
        side_axis=side_axis,
        gap_axis=gap_axis,
    )


def _case_failures(run: JudgedRun, on: Rate) -> Counter[str | None]:
    failed = by_rate(on)
    return Counter(result.sample.case for result in select_trials(run.results).results if failed(result))
