"""A run's counts, rates and gates as phrases, for the terminal and for Markdown."""

from collections.abc import Iterator

from evalkit.gates import Status
from evalkit.stats.summary import Summary
from evalkit.stats.trials import RunTally
from evalkit.wording import count_of, percent, span

NO_RATE = "none: there is nothing to count"
PASSED = "PASSED"
GATE_LABELS = {Status.PASSED: PASSED, Status.FAILED: "FAILED", Status.UNDECIDED: "NO PASS"}


def samples_phrase(summary: Summary) -> str:
    cases = summary.wrong.cases
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in summary.verdicts.items() if count)
    planned = f" of {summary.completeness.planned:,} planned" * bool(summary.completeness.missing)
    samples = f"{summary.samples:,}{planned}" + (f" in {count_of(len(cases), 'case')}" if cases else "")
    return f"{samples}: {verdicts}" if verdicts else samples


def rate_phrase(count: RunTally) -> str:
    return f"{count.failures}/{count.trials} = {percent(count.rate)}"


def interval_phrase(count: RunTally) -> str:
    if count.low is None:
        return "no interval"
    pooled, own = span(count.low, count.high), count.these_cases
    if own is None or (own.low, own.high) == (count.low, count.high):
        return f"95% interval {pooled}"
    return f"95%: {span(own.low, own.high)} on these cases, {pooled} on others like them"


def ci_languages_phrase(summary: Summary) -> str:
    """Give the CI judge's rate under both of upstream's settings, each named for the tests that use it."""
    forced, detected = rate_phrase(summary.ci_judge["forced"]), rate_phrase(summary.ci_judge["detected"])
    return (
        f"{forced} with the language forced, as in upstream's one-word test, "
        f"and {detected} with it detected, as in its other tests"
    )


def gate_phrases(summary: Summary) -> Iterator[tuple[str, str]]:
    """Yield each gate's label, and its name with the reasons."""
    for gate in summary.gates:
        yield GATE_LABELS[gate.status], gate.name + f": {gate.reason}" * bool(gate.reasons)
