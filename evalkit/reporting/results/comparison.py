"""The document and the JSON of a comparison: a table of the sides, and a plain sentence for each pair."""

from typing import Any

from evalkit.gates import Status, conclude
from evalkit.links import EVERY_RUN, Link, counted, joined, linked, naming, separated
from evalkit.reporting.document import (
    Blank,
    Blocks,
    Details,
    Document,
    Drawing,
    Fact,
    Paragraph,
    Section,
    Statement,
    Table,
)
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.json_text import to_data
from evalkit.reporting.results.judges import ci_alarm_facts
from evalkit.reporting.results.slice_tables import compared_slices
from evalkit.stats.best_setting import RankedComparison
from evalkit.stats.compare import ArmRow, CaseDifference, Comparison, Pair
from evalkit.stats.difference import ALPHA
from evalkit.stats.means import ColumnComparison, MeanPair, MeanRow
from evalkit.stats.pairing import unpaired_group
from evalkit.wording import NOTHING, count_of, counted_by, p_text, percent, some_of, span

LISTED_CASES = 5
TEST_NAMES = {
    "fisher": "Fisher's exact test",
    "mcnemar": "McNemar's exact test, paired by case and seed",
    "stratified": "an exact stratified test, paired by case and seed where possible",
}


def comparison_document(comparison: Comparison | ColumnComparison) -> Document:
    values: list[float | None]
    gates: Blocks = []
    if isinstance(comparison, ColumnComparison):
        sides, pairs = _means_table(comparison), _mean_pairs(comparison)
        values = [arm.mean for arm in comparison.arms]
    else:
        sides, pairs = rates_table(comparison), _rate_pairs(comparison)
        values, gates = [arm.rate for arm in comparison.arms], list(map(gate_fact, comparison.gates))
    blocks: Blocks = [
        *gates,
        *(Fact("Note", note) for note in comparison.notes),
        Blank(),
        Drawing("sides", [sides, values], otherwise=[sides]),
        *pairs,
        *(_breakdowns(comparison) if isinstance(comparison, Comparison) else []),
    ]
    return Document(_conclusion(comparison), blocks)


def _conclusion(comparison: Comparison | ColumnComparison) -> str:
    if isinstance(comparison, RankedComparison):
        return best_sentence(comparison)
    if isinstance(comparison, Comparison) and comparison.gates:
        return _gate_sentence(comparison)
    findings = _findings(comparison)
    if not findings:
        return "Nothing can be compared, because fewer than two sides have clips that count."
    if len(findings) == 1:
        return findings[0][1]
    differing = sum(is_different for is_different, _ in findings)
    if not differing:
        return f"None of the {len(findings)} pairs of sides can be told apart overall."
    p_values = [pair.p_value for pair in comparison.pairs]
    _, clearest = findings[p_values.index(min(p_values))]
    return f"{differing} of the {len(findings)} pairs of sides can be told apart. Most clearly, {clearest}"


def _findings(comparison: Comparison | ColumnComparison) -> list[tuple[bool, str]]:
    """Return for each pair whether its sides differ, and a sentence that says so."""
    if isinstance(comparison, ColumnComparison):
        return [(pair.different, _mean_sentence(pair, comparison.on)) for pair in comparison.pairs]
    return [(pair.different, rate_sentence(pair)) for pair in comparison.pairs]


def best_sentence(sweep: RankedComparison) -> str:
    """Name the setting with the lowest rate, and say whether it is told apart from the rest."""
    if (best := sweep.best) is None:
        return "No setting is best, because fewer than two could be ranked."
    arm = next(arm for arm in sweep.arms if arm.name == best.name)
    named = joined(f"{best.name} (", _share(arm, sweep), f" {counted_by(sweep.on or 'failed')})")
    if best.told_apart:
        return joined("The best setting is ", named, ", and it is shown to be better than all the others.")
    sentences = [joined("The best setting so far is ", named, ".")]
    if best.better_than:
        sentences.append(f"It is better than {_settings(best.better_than)}.")
    if best.not_told_from:
        needed = f"; that needs about {best.samples_needed:,} samples each" if best.samples_needed else ""
        sentences.append(f"It cannot be told apart from {_settings(best.not_told_from)}{needed}.")
    if best.unranked:
        sentences.append(f"Missing or identical clips leave {_settings(best.unranked)} unranked.")
    return separated(" ", sentences)


def _share(arm: ArmRow, comparison: Comparison) -> str:
    return counted(
        arm.failures, f"{arm.failures:,} of {arm.trials:,}", counted_by(comparison.on or ""), run=arm.name
    )


def _settings(names: tuple[str, ...]) -> str:
    """List settings, in brackets if their names have commas of their own."""
    return some_of([f"[{name}]" if "," in name else name for name in names])


def _gate_sentence(comparison: Comparison) -> str:
    a, b = comparison.arms
    finding = {
        Status.PASSED: f"{b.name} is no worse than {a.name}, within the allowed increase",
        Status.FAILED: f"{b.name} is worse than {a.name}",
        Status.UNDECIDED: f"It is undecided whether {b.name} is no worse than {a.name}",
    }[conclude(comparison.gates).status]
    against = f" {counted_by(comparison.on or 'failed')}, against "
    return joined(f"{finding} (", _share(b, comparison), against, _share(a, comparison), ").")


def _breakdowns(comparison: Comparison) -> Blocks:
    """Give the slices and the CI judge's counts. Those stay in view if it has false alarms."""
    alarms = {} if comparison.on == "flawed" else {arm.name: arm.ci_judge for arm in comparison.arms}
    facts = [fact for name, alarm in alarms.items() for fact in ci_alarm_facts(name, alarm, run=name)]
    section = Section("Talker or judge", facts)
    has_false_alarms = any(alarm and alarm.judge_errors for alarm in alarms.values())
    return [*compared_slices(comparison), Blank(), section if has_false_alarms else Details([section])]


def comparison_data(comparison: Comparison | ColumnComparison) -> dict[str, Any]:
    data: dict[str, Any] = to_data(comparison)
    for entry, (different, sentence) in zip(data["pairs"], _findings(comparison), strict=True):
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
        return f"{opening}: their rates are equal{' on the clips that can be compared' if has_rest else ''}."
    return f"{opening}. A gap of this size needs about {pair.samples_needed:,} samples each."


def rates_table(comparison: Comparison) -> Table:
    """Give each side a row, against the base, which is the first side that can be tested."""
    base = comparison.pairs[0].a if comparison.pairs else None
    against_base = {pair.b: pair for pair in comparison.pairs if pair.a == base}
    rows = []
    for arm in comparison.arms:
        fails = counted(
            arm.failures, f"{arm.failures}/{arm.trials}", counted_by(comparison.on or ""), run=arm.name
        )
        errors = counted(arm.errors, str(arm.errors), "error", run=arm.name)
        row = [arm.name, fails, percent(arm.rate), span(arm.low, arm.high), errors]
        if pair := against_base.get(arm.name):
            rows.append([*row, _points(pair.difference), p_text(pair.adjusted_p_value)])
        else:
            rows.append([*row, "base" if arm.name == base else NOTHING, NOTHING])
    header = ["", counted_by(comparison.on or "fails"), "rate", "95% interval", "errors", "vs base", "p"]
    return Table(header, rows, if_too_wide="number the rows")


def _rate_pairs(comparison: Comparison) -> Blocks:
    """Describe each pair. Of several, those that cannot be told apart are among the details."""
    pairs = comparison.pairs
    notable: Blocks = []
    others: Blocks = []
    for pair in pairs:
        is_notable = len(pairs) == 1 or pair.different or _changed_cases(pair)
        (notable if is_notable else others).extend(_rate_pair(pair, len(pairs)))
    return [*notable, Details([Section("The pairs that cannot be told apart", others)])]


def _rate_pair(pair: Pair, pair_count: int) -> Blocks:
    """Describe a pair. If it is the only one, the conclusion has said what it shows."""
    gap = f"{_points(pair.difference)} points (95% interval {_points(pair.low)} to {_points(pair.high)})"
    cases: Blocks = []
    if changed := _changed_cases(pair):
        header = [f"{len(changed)} of {len(pair.cases)} differ", "from", "to", "difference", "corrected p"]
        footnote = "The rest are in --json." if len(changed) > LISTED_CASES else ""
        cases = [Table(header, [_case_cells(case) for case in changed[:LISTED_CASES]], "Cases", footnote)]
    elif pair.cases:
        text = f"None of the {len(pair.cases)} cases differs, after correcting for multiple tests."
        cases = [Details([Paragraph(text)])]
    difference = _difference(pair, gap, TEST_NAMES[pair.test], pair_count)
    chart = Drawing("rate_gaps", [pair], otherwise=cases)
    if pair_count == 1:
        return [difference, chart]
    return [Statement(rate_sentence(pair)), Details([difference, Blank()]), chart]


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
        rows.append(
            [arm.name, f"{arm.mean:.4g}", interval, f"{arm.median:.4g}", *sample_counts(arm, comparison.on)]
        )
    header = [comparison.on, "mean", "95% interval", "median", "samples", "no value"]
    return Table(header, rows, if_too_wide="number the rows")


def sample_counts(arm: MeanRow, on: str) -> list[str]:
    """Count a side's samples with a value, and those with none."""
    groups = {"a value": arm.sample_ids, "no value": arm.missing_ids}
    return [naming(ids, f"{len(ids):,}", f"{has}: {on}", arm.name) for has, ids in groups.items()]


def _mean_pairs(comparison: ColumnComparison) -> Blocks:
    blocks: Blocks = []
    for pair in comparison.pairs:
        gap = f"{pair.difference:+.4g} (95% interval {pair.low:+.4g} to {pair.high:+.4g})"
        blocks.append(Blank())
        if len(comparison.pairs) > 1:
            blocks.append(Statement(_mean_sentence(pair, comparison.on)))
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
    test = f"a t-test on {count_of(pair.paired, 'pair')}, paired by {pair.paired_by}"
    if not any(pair.unpaired):
        return test
    # The comparison's note on the pairing names the members of this group.
    rest = linked(f"{sum(pair.unpaired):,} samples", Link("", unpaired_group(pair.a, pair.b), EVERY_RUN))
    return joined(test, ", and on ", rest, " without a partner")


def _difference(pair: Pair | MeanPair, gap: str, test: str, pair_count: int) -> Paragraph:
    p_value = p_text(pair.p_value)
    result = f"The difference is {gap}, with p {p_value if p_value.startswith('<') else f'= {p_value}'} by "
    corrected = f" ({p_text(pair.adjusted_p_value)} corrected for {pair_count} pairs)" * (pair_count > 1)
    return Paragraph(joined(result, test, corrected, "."))


def _points(difference: float) -> str:
    return f"{difference * 100:+.1f}"
