"""A comparison of a column as one table, and a plain sentence for each pair."""

from typing import Any

from rich.text import Text

from evalkit.reporting.blocks import Description, Statement, Table
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.comparison import UNTESTED, description_lines, p_equals, p_text
from evalkit.stats.means import ColumnComparison, MeanPair, MeanRow
from evalkit.wording import count_of


def sentence(pair: MeanPair, on: str) -> str:
    if pair.different:
        return f"{pair.b} has a {'higher' if pair.difference > 0 else 'lower'} mean {on} than {pair.a}."
    return f"{pair.a} and {pair.b} cannot be told apart on {on}."


def method(pair: MeanPair) -> str:
    if pair.paired_by:
        rest = f", and on {sum(pair.unpaired):,} samples without a partner" if any(pair.unpaired) else ""
        return f"a t-test on {count_of(pair.paired, 'pair')}, paired by {pair.paired_by}{rest}"
    return "Welch's t-test, unpaired"


def interval(arm: MeanRow) -> str:
    return "no interval" if arm.low is None else f"{arm.low:.4g} to {arm.high:.4g}"


def means_data(comparison: ColumnComparison) -> dict[str, Any]:
    pairs = [
        to_data(pair) | {"different": pair.different, "sentence": sentence(pair, comparison.on)}
        for pair in comparison.pairs
    ]
    return dict(to_data(comparison), pairs=pairs)


def means_lines(comparison: ColumnComparison, width: int) -> list[Text]:
    return description_lines(describe_means(comparison), width)


def describe_means(comparison: ColumnComparison) -> Description:
    rows = [
        [
            arm.name,
            f"{arm.mean:.4g}",
            interval(arm),
            f"{arm.median:.4g}",
            f"{arm.samples:,}",
            f"{arm.missing:,}",
        ]
        for arm in comparison.arms
    ]
    statements = []
    sides = Table([comparison.on, "mean", "95% interval", "median", "samples", "no value"], rows)
    for pair in comparison.pairs:
        detail = f"Difference {pair.difference:+.4g} (95% interval {pair.low:+.4g} to {pair.high:+.4g}); "
        detail += f"p {p_equals(pair.p_value)} by {method(pair)}"
        if (pairs := len(comparison.pairs)) > 1:
            detail += f" ({p_text(pair.adjusted_p_value)} corrected for {pairs} pairs)"
        statements.append(Statement(sentence(pair, comparison.on), [f"{detail}."]))
    return Description(sides, statements or [UNTESTED], comparison.notes)
