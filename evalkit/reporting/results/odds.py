"""The documents of `evalkit retry` and `evalkit plan`: the odds that a test or a gate passes."""

from collections.abc import Callable, Sequence
from typing import Any

from evalkit.reporting.document import Details, Document, Fact, Section, Statement, Table
from evalkit.stats.gates.planned import FixedGate, PlannedGate, Rating
from evalkit.stats.retry import Odds, Outlook, QuotaOdds, RetryReport
from evalkit.stats.trials import RATES
from evalkit.wording import count_of, likely, percent, span

Format = Callable[[float], str]
USUALLY = 0.9


def retry_data(report: RetryReport) -> dict[str, Any]:
    """Return the keys of `--json`. Those of the main outlook and of the test stand at the top level."""
    rest = {"on": report.on, "judges": report.judges, "notes": report.notes}
    return vars(report.outlook) | vars(report.test) | rest


def retry_document(report: RetryReport) -> Document:
    quota = report.outlook.quota
    quota_facts = [
        ["The test passes", _quota_pass(quota, _chance)],
        ["Red nights per year", f"{quota.red_nights_per_year:.1f}"],
    ]
    without_retries = f"A test without retries, in which {quota.min_passes} of {quota.requests} must pass"
    sections = [
        Section("The chances for k samples", [_pass_at_k_table(report.outlook)]),
        Section(without_retries, [Table([], quota_facts), _quota_table(report)]),
    ]
    notes = [Fact("Note", note) for note in report.notes]
    tables = [_odds_table(report.outlook), _judges_table(report), _bursts_table(report)]
    return Document(_retry_conclusion(report), [*tables, *notes, Details(sections)])


def _retry_conclusion(report: RetryReport) -> str:
    test, outlook, quota = report.test, report.outlook, report.outlook.quota
    rate = f"a failure rate of {percent(outlook.rate)}"
    if report.on:
        figures = likely(outlook.rate, *(outlook.rate_interval or (None, None)))
        rate = f"the run's {report.on} rate, {outlook.failures:,} of {outlook.trials:,} ({figures})"
    attempts, clips = count_of(test.attempts, "attempt"), count_of(test.concurrent, "good clip")
    return (
        f"At {rate}, a test that has {attempts} to get {clips} at once passes on "
        f"{percent(outlook.test_pass)} of nights. A test without retries, in which {quota.min_passes} of "
        f"{quota.requests} clips must be good, passes on {percent(quota.test_pass)}."
    )


def _odds_table(outlook: Outlook) -> Table:
    reused = outlook.same_seeds
    with_reuse = f"passes {_chance(reused.test_pass)}, {reused.red_nights_per_year:.1f} red nights per year"
    rows = [
        ["An attempt passes", _ranged(outlook, lambda odds: odds.attempt_pass, _chance)],
        ["The test passes", _ranged(outlook, lambda odds: odds.test_pass, _chance)],
        ["Attempts per night", _ranged(outlook, lambda odds: odds.expected_attempts, "{:.2f}".format)],
        ["Red nights per year", _ranged(outlook, lambda odds: odds.red_nights_per_year, "{:.1f}".format)],
        ["With reused seeds", with_reuse],
    ]
    return Table([], rows)


def _pass_at_k_table(outlook: Outlook) -> Table:
    rows = [
        [str(k), percent(outlook.pass_at_k[k]), percent(outlook.pass_hat_k[k])] for k in outlook.pass_at_k
    ]
    return Table(["k", "pass@k (any of k good)", "pass^k (all k good)"], rows)


def _judges_table(report: RetryReport) -> Table:
    rows = [
        [
            _judge_name(name),
            f"{outlook.failures}/{outlook.trials}",
            percent(outlook.attempt_pass),
            _ranged(outlook, lambda odds: odds.test_pass, percent),
            f"{outlook.red_nights_per_year:.1f}",
        ]
        for name, outlook in report.judges.items()
    ]
    return Table(["judged by", "fails", "attempt", "test passes (95%)", "red nights"], rows)


def _bursts_table(report: RetryReport) -> Table:
    rows = [
        [
            _judge_name(name),
            str(seen.size),
            f"{seen.passed}/{seen.bursts} = {percent(seen.observed)}",
            span(seen.low, seen.high),
            percent(seen.predicted),
        ]
        for name, outlook in report.judges.items()
        if (seen := outlook.bursts)
    ]
    return Table(["real bursts", "size", "passed", "95% interval", "predicted"], rows)


def _quota_table(report: RetryReport) -> Table:
    rows = [
        [_judge_name(name), _quota_pass(outlook.quota, percent), f"{outlook.quota.red_nights_per_year:.1f}"]
        for name, outlook in report.judges.items()
    ]
    return Table(["judged by", "test passes (95%)", "red nights"], rows)


def _judge_name(name: str) -> str:
    return f"panel, {name}" if name in RATES else f"{name} alone"


def _quota_pass(quota: QuotaOdds, to_text: Format) -> str:
    return _with_interval(quota.test_pass, quota.interval or (), to_text)


def _ranged(outlook: Outlook, figure: Callable[[Odds], float], to_text: Format) -> str:
    """Write a figure, with its values at the two ends of the rate's interval."""
    ends = sorted(figure(odds) for odds in (outlook.at_low_rate, outlook.at_high_rate) if odds)
    return _with_interval(figure(outlook), ends, to_text)


def _with_interval(value: float, ends: Sequence[float], to_text: Format) -> str:
    return to_text(value) + (f"  ({' to '.join(map(to_text, ends))})" if ends else "")


def _chance(chance: float) -> str:
    return f"{chance:.5f}"


def fixed_gate_document(gate: FixedGate, ratings: Sequence[Rating]) -> Document:
    needed = gate.samples - gate.max_failures
    odds = [
        f"{percent(rating.pass_probability)} of the time at a failure rate of {rating.rate * 100:.4g}%"
        for rating in _around_the_limit(ratings)
    ]
    conclusion = (
        f"The gate takes {count_of(gate.samples, 'sample')} and allows at most "
        f"{count_of(gate.max_failures, 'failure')} ({needed:,} of {gate.samples:,} must pass). "
        f"A talker passes it {', and '.join(odds)}."
    )
    rows = [_rating_cells(rating) for rating in ratings]
    return Document(conclusion, [Table(["true rate", "passes", "fails"], rows)])


def _around_the_limit(ratings: Sequence[Rating]) -> list[Rating]:
    """Choose the highest rate that usually passes and the lowest that seldom does, or else the ends."""
    ordered = sorted(ratings, key=lambda rating: rating.rate)
    low = next((rating for rating in reversed(ordered) if rating.pass_probability >= USUALLY), ordered[0])
    high = next((rating for rating in ordered if rating.pass_probability <= 1 - USUALLY), ordered[-1])
    return [low] if low is high else [low, high]


def with_sequential_gate(
    document: Document, gate: PlannedGate, fixed: FixedGate, ratings: Sequence[Rating]
) -> Document:
    """Add a sequential gate to the document of the fixed gate that meets the same requirement."""
    sentence = (
        f"A sequential gate stops once the evidence is in, after {gate.samples:,} samples at most, and "
        f"{ratings[0].expected_samples:,.0f} on average at {ratings[0].rate * 100:.4g}%."
    )
    rows = [
        [*_rating_cells(r), f"{r.expected_samples:,.1f}", f"{r.expected_samples / fixed.samples - 1:+.0%}"]
        for r in ratings
    ]
    header = ["true rate", "passes", "fails", "mean samples", "against fixed"]
    blocks = [*document.blocks, Statement("The sequential gate"), Table(header, rows)]
    return Document(f"{document.conclusion} {sentence}", blocks)


def _rating_cells(rating: Rating) -> list[str]:
    passes = rating.pass_probability
    return [f"{rating.rate * 100:.4g}%", percent(passes), percent(1 - passes)]
