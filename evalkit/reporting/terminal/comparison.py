"""A comparison as one table, and a plain sentence for each pair."""

from typing import Any

from rich.text import Text

from evalkit.reporting.blocks import Description, Statement, Table
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.layout import labelled, paragraph, plain, table, wrapped
from evalkit.stats.compare import CaseDifference, Comparison, Pair
from evalkit.stats.difference import ALPHA, Difference
from evalkit.wording import NOTHING, count_of, percent, span

LISTED_CASES = 5
LISTED_PAIRS = 10
"""Those of five sides. With more, only pairs with the base and pairs that differ are spelt out."""
UNTESTED = Statement("Nothing here can be tested.")
TEST_NAMES = {
    "fisher": "Fisher's exact test",
    "mcnemar": "McNemar's exact test, paired by case and seed",
    "stratified": "an exact stratified test, paired by case and seed where possible",
}


def sentence(pair: Pair) -> str:
    """What the pair shows, in words."""
    if pair.different:
        return f"{pair.b} fails {'more' if pair.difference > 0 else 'less'} often than {pair.a}."
    opening = f"{pair.a} and {pair.b} cannot be told apart"
    if changed := [case for case in pair.cases if case.adjusted_p_value < ALPHA]:
        return f"{opening} overall, but they differ in {count_of(len(changed), 'case')}."
    if pair.samples_needed is None:
        has_rest = pair.paired and any(pair.unpaired + pair.left_out)
        return f"{opening}; their rates are equal{' on the trials that can be compared' * bool(has_rest)}."
    return f"{opening}; a gap this size needs about {pair.samples_needed:,} samples each."


def comparison_data(comparison: Comparison) -> dict[str, Any]:
    pairs = [
        to_data(pair) | {"different": pair.different, "sentence": sentence(pair)} for pair in comparison.pairs
    ]
    return dict(to_data(comparison), pairs=pairs)


def describe_rates(comparison: Comparison) -> Description:
    """The table, each row against the first testable one, and then the pairs."""
    first, pairs = _first_tested(comparison), comparison.pairs
    shown = [pair for pair in pairs if len(pairs) <= LISTED_PAIRS or pair.a == first or _differs(pair)]
    statements = [_pair(pair, len(pairs)) for pair in shown]
    if rest := len(pairs) - len(shown):
        statements.append(
            Statement("", [f"{count_of(rest, 'more pair')} cannot be told apart: --json lists all."])
        )
    return Description(_arms(comparison), statements or [UNTESTED], comparison.notes)


def comparison_lines(comparison: Comparison, width: int) -> list[Text]:
    return description_lines(describe_rates(comparison), width)


def description_lines(described: Description, width: int) -> list[Text]:
    lines = _sides(described.table, width)
    for statement in described.statements:
        lines += [Text(), *(wrapped(plain(statement.sentence, "bold"), width) if statement.sentence else [])]
        for detail in statement.details:
            if isinstance(detail, Table):
                footnote = [plain(detail.footnote, "dim")] * bool(detail.footnote)
                lines += labelled(detail.label, [*table(detail.header, detail.rows), *footnote])
            else:
                lines += wrapped(plain(detail), width)
    noted = [line for note in described.notes for line in paragraph("Note", note, width)]
    return [*lines, Text(), *noted] if noted else lines


def _sides(sides: Table, width: int) -> list[Text]:
    """Names that are too long for the table are listed under it."""
    lines = table(sides.header, sides.rows)
    if all(line.cell_len <= width for line in lines):
        return lines
    rows = [[f"#{number}", *row[1:]] for number, row in enumerate(sides.rows, start=1)]
    key = [plain(f"{short[0]} is {row[0]}", "dim") for short, row in zip(rows, sides.rows, strict=True)]
    return [*table(sides.header, rows), *key]


def _differs(pair: Pair) -> bool:
    return pair.different or any(case.adjusted_p_value < ALPHA for case in pair.cases)


def _first_tested(comparison: Comparison) -> str | None:
    return comparison.pairs[0].a if comparison.pairs else None


def _arms(comparison: Comparison) -> Table:
    arms, first = comparison.arms, _first_tested(comparison)
    against_first = {pair.b: pair for pair in comparison.pairs if pair.a == first}
    rows = []
    for arm in arms:
        pair = against_first.get(arm.name)
        row = [arm.name, f"{arm.failures}/{arm.trials}", percent(arm.rate)]
        row += [span(arm.low, arm.high), str(arm.errors)]
        untested = ["base" if arm.name == first else NOTHING, NOTHING]
        rows.append(row + ([_points(pair.difference), p_text(pair.adjusted_p_value)] if pair else untested))
    header = ["", comparison.on or "fails", "rate", "95% interval", "errors", "vs base", "p"]
    return Table(header, rows)


def _pair(pair: Pair, pairs: int) -> Statement:
    detail = f"Difference {_gap(pair)}; p {p_equals(pair.p_value)} by {TEST_NAMES[pair.test]}"
    detail += f" ({p_text(pair.adjusted_p_value)} corrected for {pairs} pairs)." if pairs > 1 else "."
    details: list[str | Table] = [detail]
    changed = sorted(
        (case for case in pair.cases if case.adjusted_p_value < ALPHA), key=lambda case: case.p_value
    )
    if changed:
        header = [f"{len(changed)} of {len(pair.cases)} differ", "from", "to", "difference", "corrected p"]
        rows = [_case_cells(case) for case in changed[:LISTED_CASES]]
        details.append(
            Table(header, rows, "Cases", "The rest are in --json." * (len(changed) > LISTED_CASES))
        )
    elif pair.cases:
        details.append(f"None of the {len(pair.cases)} cases differs, after correcting for multiple tests.")
    return Statement(sentence(pair), details)


def _case_cells(case: CaseDifference) -> list[str]:
    counts = [f"{failures}/{trials}" for failures, trials in (case.a, case.b)]
    return [case.case, *counts, _points(case.difference), p_text(case.adjusted_p_value)]


def _gap(found: Difference) -> str:
    return f"{_points(found.difference)} points (95% interval {_points(found.low)} to {_points(found.high)})"


def _points(difference: float) -> str:
    return f"{difference * 100:+.1f}"


def p_text(p_value: float) -> str:
    return "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"


def p_equals(p_value: float) -> str:
    written = p_text(p_value)
    return written if written.startswith("<") else f"= {written}"
