"""The document and the JSON of a comparison: a table of the sides, and a plain sentence for each pair."""

from typing import Any

from evalkit.gates import Status, conclude
from evalkit.reporting.document import (
    Blank,
    Details,
    Document,
    Drawing,
    Fact,
    Paragraph,
    Section,
    Statement,
    Table,
    after_blank,
)
from evalkit.reporting.json_text import to_data
from evalkit.reporting.results.judges import ci_alarm_facts
from evalkit.reporting.results.slice_tables import compared_slices
from evalkit.reporting.results.summary import gate_fact
from evalkit.stats.best_setting import RankedComparison
from evalkit.stats.compare import CaseDifference, Comparison, Pair
from evalkit.stats.difference import ALPHA
from evalkit.stats.means import ColumnComparison, MeanPair
from evalkit.wording import NOTHING, count_of, p_text, percent, some_of, span

LISTED_CASES = 5
LISTED_PAIRS = 10
"""The pairs of five sides. With more, only pairs with the base and pairs that differ are spelt out."""
TEST_NAMES = {
    "fisher": "Fisher's exact test",
    "mcnemar": "McNemar's exact test, paired by case and seed",
    "stratified": "an exact stratified test, paired by case and seed where possible",
}


def comparison_document(comparison: Comparison | ColumnComparison) -> Document:
    values: list[float | None]
    lead: Document = []
    ending: Document = []
    if isinstance(comparison, ColumnComparison):
        sides, pairs = _means_table(comparison), _mean_pairs(comparison)
        values, subject = [arm.mean for arm in comparison.arms], f"{comparison.on} differs"
    else:
        sides, pairs = rates_table(comparison), _rate_pairs(comparison)
        values, subject = [arm.rate for arm in comparison.arms], "the rates differ"
        lead, ending = _lead(comparison), list(map(gate_fact, comparison.gates))
    differing = sum(pair.different for pair in comparison.pairs)
    overall = Statement(f"Of {len(comparison.pairs)} pairs, {subject} in {differing or 'none'}.")
    return [
        *lead,
        Details([overall] if len(comparison.pairs) > 1 else []),
        Drawing("sides", [sides, values], otherwise=[sides]),
        *(pairs or [Blank(), Statement("Nothing here can be tested.")]),
        *(_breakdowns(comparison) if isinstance(comparison, Comparison) else []),
        *after_blank([Fact("Note", note) for note in comparison.notes]),
        Details([], brief=after_blank(ending)),
    ]


def best_sentence(sweep: RankedComparison) -> str:
    """Name the setting with the lowest rate, and say whether it is told apart from the rest."""
    if (best := sweep.best) is None:
        return "No setting is best: fewer than two could be ranked."
    arm = next(arm for arm in sweep.arms if arm.name == best.name)
    rate = f"{arm.failures}/{arm.trials} {sweep.on}"
    if best.told_apart:
        return f"The best setting is {best.name} ({rate}), and it is told apart from all the others."
    sentences = [f"The best setting so far is {best.name} ({rate})."]
    if best.better_than:
        sentences.append(f"It is better than {_settings(best.better_than)}.")
    if best.not_told_from:
        needed = f"; that needs about {best.samples_needed:,} samples each" if best.samples_needed else ""
        sentences.append(f"It cannot be told apart from {_settings(best.not_told_from)}{needed}.")
    if best.unranked:
        sentences.append(f"Not ranked, for missing or identical clips: {_settings(best.unranked)}.")
    return " ".join(sentences)


def _settings(names: tuple[str, ...]) -> str:
    """List settings, in brackets if their names have commas of their own."""
    return some_of([f"[{name}]" if "," in name else name for name in names])


def _lead(comparison: Comparison) -> Document:
    """Open with the best setting or with the gates. A terminal has the gates last, as for a run."""
    if isinstance(comparison, RankedComparison):
        return [Statement(best_sentence(comparison)), Blank()]
    if not comparison.gates:
        return []
    a, b = (arm.name for arm in comparison.arms)
    headline = {
        Status.PASSED: f"{b} is no worse than {a}.",
        Status.FAILED: f"{b} is worse than {a}.",
        Status.UNDECIDED: f"It is undecided whether {b} is no worse than {a}.",
    }[conclude(comparison.gates).status]
    return [Statement(headline), Details(list(map(gate_fact, comparison.gates))), Blank()]


def _breakdowns(comparison: Comparison) -> Document:
    alarms = {} if comparison.on == "flawed" else {arm.name: arm.ci_judge for arm in comparison.arms}
    return [*compared_slices(comparison), Details([Section("Talker or judge", ci_alarm_facts(alarms))])]


def comparison_data(comparison: Comparison | ColumnComparison) -> dict[str, Any]:
    if isinstance(comparison, ColumnComparison):
        findings = [(pair.different, _mean_sentence(pair, comparison.on)) for pair in comparison.pairs]
    else:
        findings = [(pair.different, rate_sentence(pair)) for pair in comparison.pairs]
    data: dict[str, Any] = to_data(comparison)
    for entry, (different, sentence) in zip(data["pairs"], findings, strict=True):
        entry.update(different=different, sentence=sentence)
    if isinstance(comparison, Comparison):
        data["slices"] = {value: comparison_data(one) for value, one in comparison.slices.items()}
    return data


def rate_sentence(pair: Pair) -> str:
    """Say what the comparison of two rates shows."""
    if pair.different:
        return f"{pair.b} fails {'more' if pair.difference > 0 else 'less'} often than {pair.a}."
    opening = f"{pair.a} and {pair.b} cannot be told apart"
    if changed := _changed_cases(pair):
        return f"{opening} overall, but they differ in {count_of(len(changed), 'case')}."
    if pair.samples_needed is None:
        has_rest = pair.paired and any(pair.unpaired + pair.left_out)
        return f"{opening}; their rates are equal{' on the trials that can be compared' if has_rest else ''}."
    return f"{opening}; a gap this size needs about {pair.samples_needed:,} samples each."


def rates_table(comparison: Comparison) -> Table:
    """Give each side a row, against the base, which is the first side that can be tested."""
    base = comparison.pairs[0].a if comparison.pairs else None
    against_base = {pair.b: pair for pair in comparison.pairs if pair.a == base}
    rows = []
    for arm in comparison.arms:
        row = [arm.name, f"{arm.failures}/{arm.trials}", percent(arm.rate)]
        row += [span(arm.low, arm.high), str(arm.errors)]
        if pair := against_base.get(arm.name):
            rows.append([*row, _points(pair.difference), p_text(pair.adjusted_p_value)])
        else:
            rows.append([*row, "base" if arm.name == base else NOTHING, NOTHING])
    header = ["", comparison.on or "fails", "rate", "95% interval", "errors", "vs base", "p"]
    return Table(header, rows, if_too_wide="number the rows")


def _rate_pairs(comparison: Comparison) -> Document:
    pairs = comparison.pairs
    listed: Document = []
    others: list[Document] = []
    for pair in pairs:
        if len(pairs) <= LISTED_PAIRS or pair.a == pairs[0].a or pair.different or _changed_cases(pair):
            listed += _rate_pair(pair, len(pairs), is_gated=bool(comparison.gates))
        else:
            others.append(_rate_pair(pair, len(pairs)))
    if others:
        title = f"{count_of(len(others), 'more pair')} cannot be told apart"
        section = Section(title, [block for blocks in others for block in blocks], folded=True)
        listed.append(Details([section], brief=[Blank(), Paragraph(f"{title}: --json lists all.")]))
    return listed


def _rate_pair(pair: Pair, pair_count: int, *, is_gated: bool = False) -> Document:
    """Describe a pair. If it is gated, the gate draws the conclusion, and this gives only the figures."""
    gap = f"{_points(pair.difference)} points (95% interval {_points(pair.low)} to {_points(pair.high)})"
    cases: Document = []
    if changed := _changed_cases(pair):
        header = [f"{len(changed)} of {len(pair.cases)} differ", "from", "to", "difference", "corrected p"]
        footnote = "The rest are in --json." if len(changed) > LISTED_CASES else ""
        cases = [Table(header, [_case_cells(case) for case in changed[:LISTED_CASES]], "Cases", footnote)]
    elif pair.cases:
        cases = [
            Paragraph(f"None of the {len(pair.cases)} cases differs, after correcting for multiple tests.")
        ]
    return [
        Blank(),
        *([] if is_gated else [Statement(rate_sentence(pair))]),
        _difference(pair, gap, TEST_NAMES[pair.test], pair_count),
        Drawing("rate_gaps", [pair], otherwise=cases),
    ]


def _changed_cases(pair: Pair) -> list[CaseDifference]:
    changed = [case for case in pair.cases if case.adjusted_p_value < ALPHA]
    return sorted(changed, key=lambda case: case.p_value)


def _case_cells(case: CaseDifference) -> list[str]:
    counts = [f"{failures}/{trials}" for failures, trials in (case.a, case.b)]
    return [case.case, *counts, _points(case.difference), p_text(case.adjusted_p_value)]


def _means_table(comparison: ColumnComparison) -> Table:
    rows = []
    for arm in comparison.arms:
        interval = "no interval" if arm.low is None else f"{arm.low:.4g} to {arm.high:.4g}"
        counts = [f"{arm.samples:,}", f"{arm.missing:,}"]
        rows.append([arm.name, f"{arm.mean:.4g}", interval, f"{arm.median:.4g}", *counts])
    header = [comparison.on, "mean", "95% interval", "median", "samples", "no value"]
    return Table(header, rows, if_too_wide="number the rows")


def _mean_pairs(comparison: ColumnComparison) -> Document:
    blocks: Document = []
    for pair in comparison.pairs:
        gap = f"{pair.difference:+.4g} (95% interval {pair.low:+.4g} to {pair.high:+.4g})"
        blocks += [Blank(), Statement(_mean_sentence(pair, comparison.on))]
        blocks += [
            _difference(pair, gap, _mean_test(pair), len(comparison.pairs)),
            Drawing("mean_gap", [pair]),
        ]
    return blocks


def _mean_sentence(pair: MeanPair, on: str) -> str:
    if pair.different:
        return f"{pair.b} has a {'higher' if pair.difference > 0 else 'lower'} mean {on} than {pair.a}."
    return f"{pair.a} and {pair.b} cannot be told apart on {on}."


def _mean_test(pair: MeanPair) -> str:
    if not pair.paired_by:
        return "Welch's t-test, unpaired"
    rest = f", and on {sum(pair.unpaired):,} samples without a partner" if any(pair.unpaired) else ""
    return f"a t-test on {count_of(pair.paired, 'pair')}, paired by {pair.paired_by}{rest}"


def _difference(pair: Pair | MeanPair, gap: str, test: str, pair_count: int) -> Paragraph:
    p_value = p_text(pair.p_value)
    text = f"Difference {gap}; p {p_value if p_value.startswith('<') else f'= {p_value}'} by {test}"
    if pair_count > 1:
        text += f" ({p_text(pair.adjusted_p_value)} corrected for {pair_count} pairs)"
    return Paragraph(f"{text}.")


def _points(difference: float) -> str:
    return f"{difference * 100:+.1f}"
