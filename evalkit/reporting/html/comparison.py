"""A comparison of runs as one page."""

from evalkit.reporting.html.charts import axis, rate_axis
from evalkit.reporting.html.rendering import render
from evalkit.reporting.terminal import means
from evalkit.reporting.terminal.comparison import TEST_NAMES, sentence
from evalkit.stats.compare import Comparison
from evalkit.stats.difference import ALPHA
from evalkit.stats.means import ColumnComparison


def comparison_page(comparison: Comparison | ColumnComparison) -> str:
    if isinstance(comparison, ColumnComparison):
        return _column_page(comparison)
    gaps = [gap for pair in comparison.pairs for gap in (pair, *pair.cases)]
    return render(
        "comparison",
        comparison=comparison,
        sentence=sentence,
        test_names=TEST_NAMES,
        alpha=ALPHA,
        rate_axis=rate_axis(arm.high or arm.rate for arm in comparison.arms),
        gap_axis=axis((end for gap in gaps for end in (gap.low, gap.high)), lambda gap: f"{gap * 100:g}"),
    )


def _column_page(comparison: ColumnComparison) -> str:
    ends = (end for arm in comparison.arms for end in (arm.low, arm.mean, arm.high) if end is not None)
    return render(
        "means",
        comparison=comparison,
        means=means,
        mean_axis=axis(ends),
        gap_axis=axis(end for pair in comparison.pairs for end in (pair.low, pair.high)),
    )
