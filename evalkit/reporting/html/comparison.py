"""A comparison of runs as one page."""

from collections.abc import Mapping

from evalkit.records import JudgedRun
from evalkit.reporting.html.charts import axis, rate_axis
from evalkit.reporting.html.rendering import render
from evalkit.reporting.html.side_by_side import differing_pairs
from evalkit.reporting.results.comparison import comparison_document
from evalkit.stats.compare import Comparison
from evalkit.stats.difference import ALPHA
from evalkit.stats.means import ColumnComparison


def comparison_page(comparison: Comparison | ColumnComparison, runs: Mapping[str, JudgedRun]) -> str:
    """Render the page. It plays the pairs that differ between the `runs`, which have the sides' names."""
    listening = []
    if isinstance(comparison, ColumnComparison):
        ends = [end for arm in comparison.arms for end in (arm.low, arm.mean, arm.high) if end is not None]
        side_axis = axis(ends)
        gap_axis = axis(end for pair in comparison.pairs for end in (pair.low, pair.high))
    else:
        gaps = [gap for pair in comparison.pairs for gap in (pair, *pair.cases)]
        side_axis = rate_axis(arm.high or arm.rate for arm in comparison.arms)
        gap_axis = axis((end for gap in gaps for end in (gap.low, gap.high)), lambda gap: f"{gap * 100:g}")
        listening = differing_pairs(runs, comparison.on) if comparison.on else []
    return render(
        "comparison",
        document=comparison_document(comparison),
        comparison=comparison,
        listening=listening,
        alpha=ALPHA,
        side_axis=side_axis,
        gap_axis=gap_axis,
    )
