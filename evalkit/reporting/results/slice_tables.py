"""The part of a summary or a comparison that gives the rates by a tag or a column."""

from collections.abc import Sequence
from dataclasses import replace

from evalkit.reporting.document import Blank, Blocks, Cell, Details, Fact, IfRoom, Section, Table, clip_count
from evalkit.stats.compare import Comparison
from evalkit.stats.summary import Summary
from evalkit.stats.trials import RATES, Tally
from evalkit.wording import NOTHING, count_of, counted_by, p_text, percent, some_of, span

SCREEN_ROWS = 10
FEWEST_ROWS = 3
PAGE_ROWS = 30


def run_slices(summary: Summary) -> Blocks:
    if summary.by is None or not summary.slices:
        return []
    on, slices = summary.default_rate, summary.slices
    others = [rate for rate in RATES if rate != on and summary.rates[rate].trials]
    rows: list[list[Cell]] = []
    for value, one in slices.items():
        counts: list[tuple[str, Tally]] = [(rate, getattr(one, rate)) for rate in (on, *others)]
        first, *rest = (
            clip_count(c.failures, c.trials, rate, f"{summary.by}: {value}") for rate, c in counts
        )
        _, count = counts[0]
        figures = [percent(count.rate), span(count.low, count.high), p_text(one.adjusted_p_value)]
        rows.append([value, first, *figures, *rest])
    worse = [value for value, one in slices.items() if one.worse]
    if worse:
        finding = f"the {on} rate is higher in {some_of(worse)} than in the rest"
    elif len(slices) == 1:
        finding = f"every sample has the same {summary.by}"
    else:
        finding = f"no {summary.by} is shown to be worse than the rest"
    header = [summary.by, counted_by(on), "rate", "95% interval", "corrected p", *map(counted_by, others)]
    return [_section(summary.by, finding, bool(worse), header, rows, FEWEST_ROWS)]


def compared_slices(comparison: Comparison) -> Blocks:
    if comparison.by is None or not comparison.slices:
        return []
    rows, changes = [], []
    for value, one in comparison.slices.items():
        clearest = min(one.pairs, key=lambda pair: pair.p_value, default=None)
        gap = f"{clearest.difference * 100:+.1f}" if clearest else NOTHING
        group = f"{comparison.by}: {value}"
        counts = [
            clip_count(arm.failures, arm.trials, comparison.on or "", group, arm.name) for arm in one.arms
        ]
        rows.append(
            [
                value,
                *counts,
                *[gap] * (len(one.arms) == 2),
                p_text(one.p_value),
            ]
        )
        if clearest and clearest.different:
            direction = "more" if clearest.difference > 0 else "less"
            changes.append(f"in {value}, {clearest.b} fails {direction} often than {clearest.a}")
    finding = (
        "; ".join(changes[:SCREEN_ROWS]) or f"the rates are not shown to differ in any one {comparison.by}"
    )
    names = [arm.name for arm in comparison.arms]
    header = [comparison.by, *names, *["points"] * (len(names) == 2), "corrected p"]
    return [Blank(), _section(comparison.by, finding, bool(changes), header, rows, SCREEN_ROWS)]


def _section(
    by: str,
    finding: str,
    is_notable: bool,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    fewest: int,
) -> Section:
    """Build the finding and its table, of which a crowded screen keeps the `fewest` first rows."""
    correction = f" (corrected for {count_of(len(rows), 'slice')})" if len(rows) > 1 else ""
    table = Table(header, rows, "", open_rows=PAGE_ROWS)

    def first(count: int) -> Table:
        more = f"--details shows {len(rows) - count:,} more." if len(rows) > count else ""
        return replace(table, rows=rows[:count], footnote=more)

    blocks: Blocks = [
        Fact("Slices", finding + correction, "warning" if is_notable else "plain", essential=True),
        Details([table], brief=[IfRoom([first(SCREEN_ROWS)], [first(fewest)])]),
    ]
    return Section(f"By {by}", blocks, "slices")
