"""A comparison as one table, and a plain sentence for each pair."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.layout import labelled, paragraph, plain, table, wrapped
from evalkit.stats.compare import CaseDifference, Comparison, Pair
from evalkit.stats.difference import ALPHA, Difference
from evalkit.wording import NOTHING, count_of, percent, span

LISTED_CASES = 5
LISTED_PAIRS = 10
"""Those of five sides. With more, only pairs with the base and pairs that differ are spelt out."""
TEST_NAMES = {"fisher": "Fisher's exact test", "mcnemar": "McNemar's exact test, paired by case and seed"}


def sentence(pair: Pair) -> str:
    """What the pair shows, in words."""
    if pair.different:
        return f"{pair.b} fails {'more' if pair.difference > 0 else 'less'} often than {pair.a}."
    opening = f"{pair.a} and {pair.b} cannot be told apart"
    if changed := [case for case in pair.cases if case.adjusted_p_value < ALPHA]:
        return f"{opening} overall, but they differ in {count_of(len(changed), 'case')}."
    if pair.samples_needed is None:
        return f"{opening}; their rates are equal."
    return f"{opening}; a gap this size needs about {pair.samples_needed:,} samples each."


def comparison_data(comparison: Comparison) -> dict[str, Any]:
    pairs = [
        to_data(pair) | {"different": pair.different, "sentence": sentence(pair)} for pair in comparison.pairs
    ]
    return dict(to_data(comparison), pairs=pairs)


def comparison_lines(comparison: Comparison, width: int) -> list[Text]:
    """The table, each row against the first testable one, and then the pairs."""
    first, pairs = _first_tested(comparison), comparison.pairs
    lines = _arms(comparison, numbered=False)
    if any(line.cell_len > width for line in lines):
        lines = _arms(comparison, numbered=True)
    shown = [pair for pair in pairs if len(pairs) <= LISTED_PAIRS or pair.a == first or _differs(pair)]
    for pair in shown:
        lines += [Text(), *_pair(pair, len(pairs), width)]
    if rest := len(pairs) - len(shown):
        lines += [Text(), plain(f"{count_of(rest, 'more pair')} cannot be told apart: --json lists all.")]
    return with_notes(lines, comparison.notes, width, tested=bool(pairs))


def with_notes(lines: list[Text], notes: Sequence[str], width: int, *, tested: bool) -> list[Text]:
    if not tested:
        lines = [*lines, Text(), plain("Nothing here can be tested.", "bold")]
    noted = [line for note in notes for line in paragraph("Note", note, width)]
    return [*lines, Text(), *noted] if noted else lines


def _differs(pair: Pair) -> bool:
    return pair.different or any(case.adjusted_p_value < ALPHA for case in pair.cases)


def _first_tested(comparison: Comparison) -> str | None:
    return comparison.pairs[0].a if comparison.pairs else None


def _arms(comparison: Comparison, *, numbered: bool) -> list[Text]:
    """With `numbered`, names that are too long for the table are listed under it."""
    arms, first = comparison.arms, _first_tested(comparison)
    against_first = {pair.b: pair for pair in comparison.pairs if pair.a == first}
    rows = []
    for number, arm in enumerate(arms, start=1):
        pair = against_first.get(arm.name)
        row = [f"#{number}" if numbered else arm.name, f"{arm.failures}/{arm.trials}", percent(arm.rate)]
        row += [span(arm.low, arm.high), str(arm.errors)]
        untested = ["base" if arm.name == first else NOTHING, NOTHING]
        rows.append(row + ([_points(pair.difference), p_text(pair.adjusted_p_value)] if pair else untested))
    header = ["", comparison.on or "fails", "rate", "95% interval", "errors", "vs base", "p"]
    key = [plain(f"#{number} is {arm.name}", "dim") for number, arm in enumerate(arms, start=1) if numbered]
    return [*table(header, rows), *key]


def _pair(pair: Pair, pairs: int, width: int) -> list[Text]:
    detail = f"Difference {_gap(pair)}; p {p_equals(pair.p_value)} by {TEST_NAMES[pair.test]}"
    detail += f" ({p_text(pair.adjusted_p_value)} corrected for {pairs} pairs)." if pairs > 1 else "."
    lines = [*wrapped(plain(sentence(pair), "bold"), width), *wrapped(plain(detail), width)]
    changed = sorted(
        (case for case in pair.cases if case.adjusted_p_value < ALPHA), key=lambda case: case.p_value
    )
    if changed:
        header = [f"{len(changed)} of {len(pair.cases)} differ", "from", "to", "difference", "corrected p"]
        lines += labelled("Cases", table(header, [_case_cells(case) for case in changed[:LISTED_CASES]]))
        lines += labelled("", [plain("The rest are in --json.", "dim")] * (len(changed) > LISTED_CASES))
    elif pair.cases:
        lines += wrapped(
            plain(f"None of the {len(pair.cases)} cases differs, after correcting for multiple tests."), width
        )
    return lines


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
