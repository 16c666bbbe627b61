"""Retry odds and gate plans, for people and as JSON."""

from collections.abc import Callable, Sequence
from typing import Any

from rich.text import Text

from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.layout import labelled, paragraph, plain, table, wrapped
from evalkit.stats.gates.planned import FixedGate, PlannedGate, Rating
from evalkit.stats.retry import Odds, Outlook, QuotaOdds, RetryReport
from evalkit.stats.trials import RATES
from evalkit.wording import count_of, percent, span

FACT_WIDTH = 21


def retry_data(report: RetryReport) -> dict[str, Any]:
    """The headline outlook's keys stand at the top level."""
    rest = {"on": report.on, "judges": report.judges, "notes": report.notes}
    return dict(to_data(vars(report.outlook) | vars(report.test) | rest))


def retry_lines(report: RetryReport, width: int) -> list[Text]:
    test, outlook, reused = report.test, report.outlook, report.outlook.same_seeds
    rate = f"a failure rate of {percent(outlook.rate)}"
    if report.on:
        interval = f"95% interval {span(*outlook.rate_interval)}" if outlook.rate_interval else "no interval"
        count = f"{outlook.failures}/{outlook.trials} = {percent(outlook.rate)}"
        rate = f"the {report.on} rate, {count} ({interval})"
    facts = {
        "An attempt passes": _ranged(outlook, lambda odds: odds.attempt_pass, _chance),
        "The test passes": _ranged(outlook, lambda odds: odds.test_pass, _chance),
        "Attempts per night": _ranged(outlook, lambda odds: odds.expected_attempts, "{:.2f}".format),
        "Red nights per year": _ranged(outlook, lambda odds: odds.red_nights_per_year, "{:.1f}".format),
        "With reused seeds": f"passes {_chance(reused.test_pass)}, "
        f"{reused.red_nights_per_year:.1f} red nights per year",
    }
    lines = wrapped(
        plain(f"A {test.concurrent}-concurrent, {test.attempts}-attempt test at {rate}", "bold"), width
    )
    lines += _facts(facts)
    rows = [
        [str(k), percent(outlook.pass_at_k[k]), percent(outlook.pass_hat_k[k])] for k in outlook.pass_at_k
    ]
    lines += table(["k", "pass@k (any of k good)", "pass^k (all k good)"], rows)
    lines += [*_judges(report), *_bursts(report), *_quota(report, width)]
    notes = [line for note in report.notes for line in paragraph("Note", note, width)]
    return [*lines, Text(), *notes] if notes else lines


def _facts(facts: dict[str, str]) -> list[Text]:
    return [Text(), *(plain(name.ljust(FACT_WIDTH) + fact) for name, fact in facts.items()), Text()]


def _quota(report: RetryReport, width: int) -> list[Text]:
    quota = report.outlook.quota
    title = f"A test without retries, in which {quota.min_passes} of {quota.requests} must pass"
    facts = {
        "The test passes": _quota_pass(quota, _chance),
        "Red nights per year": f"{quota.red_nights_per_year:.1f}",
    }
    rows = [
        [_judge(name), _quota_pass(o.quota, percent), f"{o.quota.red_nights_per_year:.1f}"]
        for name, o in report.judges.items()
    ]
    lines = [Text(), *wrapped(plain(title, "bold"), width), *_facts(facts)]
    return lines + table(["judged by", "test passes (95%)", "red nights"], rows) if rows else lines[:-1]


def _quota_pass(quota: QuotaOdds, written: Callable[[float], str]) -> str:
    return _with_ends(quota.test_pass, quota.interval or (), written)


def _with_ends(value: float, ends: Sequence[float], written: Callable[[float], str]) -> str:
    return written(value) + (f"  ({' to '.join(map(written, ends))})" if ends else "")


def _chance(chance: float) -> str:
    return f"{chance:.5f}"


def _ranged(outlook: Outlook, figure: Callable[[Odds], float], written: Callable[[float], str]) -> str:
    ends = sorted(figure(odds) for odds in (outlook.at_low_rate, outlook.at_high_rate) if odds)
    return _with_ends(figure(outlook), ends, written)


def _judges(report: RetryReport) -> list[Text]:
    rows = [
        [
            _judge(name),
            f"{o.failures}/{o.trials}",
            percent(o.attempt_pass),
            _ranged(o, lambda odds: odds.test_pass, percent),
            f"{o.red_nights_per_year:.1f}",
        ]
        for name, o in report.judges.items()
    ]
    header = ["judged by", "fails", "attempt", "test passes (95%)", "red nights"]
    return [Text(), *table(header, rows)] if rows else []


def _bursts(report: RetryReport) -> list[Text]:
    seen = {name: outlook.bursts for name, outlook in report.judges.items() if outlook.bursts}
    rows = [
        [
            _judge(name),
            str(b.size),
            f"{b.passed}/{b.bursts} = {percent(b.observed)}",
            span(b.low, b.high),
            percent(b.predicted),
        ]
        for name, b in seen.items()
    ]
    return (
        [Text(), *table(["real bursts", "size", "passed", "95% interval", "predicted"], rows)] if rows else []
    )


def _judge(name: str) -> str:
    return f"panel, {name}" if name in RATES else f"{name} alone"


def fixed_gate_lines(gate: FixedGate, ratings: Sequence[Rating], width: int) -> list[Text]:
    text = (
        f"{count_of(gate.samples, 'sample')}, at most {count_of(gate.max_failures, 'failure')} "
        f"({gate.samples - gate.max_failures:,} of {gate.samples:,} must pass)"
    )
    rows = [_rating_cells(rating) for rating in ratings]
    return [*paragraph("Gate", text, width), *labelled("", table(["true rate", "passes", "fails"], rows))]


def sequential_gate_lines(
    gate: PlannedGate, fixed: FixedGate, ratings: Sequence[Rating], width: int
) -> list[Text]:
    text = f"sequential: it stops once the evidence is in, after {count_of(gate.samples, 'sample')} at most"
    rows = [
        [*_rating_cells(r), f"{r.expected_samples:,.1f}", f"{r.expected_samples / fixed.samples - 1:+.0%}"]
        for r in ratings
    ]
    header = ["true rate", "passes", "fails", "mean samples", "against fixed"]
    return [Text(), *paragraph("Or", text, width), *labelled("", table(header, rows))]


def _rating_cells(rating: Rating) -> list[str]:
    return [
        f"{rating.rate * 100:.4g}%",
        percent(rating.pass_probability),
        percent(1 - rating.pass_probability),
    ]
