"""The part of a run's summary that says what other judges, and tests that retry, would make of the run."""

from collections.abc import Iterator, Mapping

from evalkit.records import VerdictRate
from evalkit.reporting.document import Abridged, Block, Details, Document, Drawing, Fact, Section, Table
from evalkit.stats.listeners import CI_JUDGE, CiAlarm, ListenerRecord
from evalkit.stats.retry import Outlook
from evalkit.stats.summary import Summary
from evalkit.stats.trials import RunTally
from evalkit.wording import NAMED, commonest, count_of, percent, some_of, span


def judge_blocks(summary: Summary) -> Document:
    return [*ci_judge_facts(summary), *_listeners(summary), *_retries(summary)]


def rate_phrase(tally: RunTally) -> str:
    return f"{tally.failures}/{tally.trials} = {percent(tally.rate)}"


def ci_judge_facts(summary: Summary) -> Iterator[Block]:
    record = summary.listeners.get(CI_JUDGE)
    if record is None or not record.reported.trials:
        return
    failures, (wrong, degraded, correct) = record.reported.failures, record.failures_by_verdict
    text = f"would report {rate_phrase(record.reported)} by the {summary.panel.ci_rule} rule"
    if not summary.panel.ci_exact:
        text += " (an estimate)"
    if failures:
        text += f": {wrong} wrong, {degraded} degraded, {correct} judge error"
    yield Fact("CI judge", text)
    if failures:
        yield Details([Fact("", f"{percent(correct / failures)} of that alarm is its own error")])
    if misses := record.misses["garbled"].count:
        yield Details([Fact("", f"it would miss {count_of(misses, 'garbled clip')}")])
    forced, detected = percent(summary.ci_judge["forced"].rate), percent(summary.ci_judge["detected"].rate)
    full = f"language forced {forced} (upstream's one-word test), detected {detected} (its other tests)"
    short = f"forced {forced} (upstream's one-word test), detected {detected} (its others)"
    yield Fact("", Abridged(full, [full, short]))


def ci_alarm_facts(alarms: Mapping[str, CiAlarm | None]) -> Document:
    """Say for each group of clips how much of the CI judge's alarm is the talker's fault."""
    facts: Document = []
    for name, alarm in alarms.items():
        if alarm:
            text = f"would fail {alarm.failures} of {count_of(alarm.trials, 'clip')} in {name}"
            if alarm.failures:
                faults = count_of(alarm.failures - alarm.judge_errors, "fault")
                text += f": {faults} of the talker, and {count_of(alarm.judge_errors, 'error')} of its own"
            facts.append(Fact("CI judge", text))
    return facts


def _listeners(summary: Summary) -> Iterator[Section]:
    if not summary.listeners:
        return
    table = Table(
        ["listener", "fails", "against wrong", "against garbled"],
        [_listener_row(name, record) for name, record in summary.listeners.items()],
        "Alone",
        footnote="Without a person's labels, judge error is disagreement with the panel.",
    )
    blocks: Document = [Drawing("listeners"), table]
    if brief := _abstentions(summary, 1):
        blocks.append(Fact("Abstains", Abridged(_abstentions(summary, NAMED), [brief])))
    yield Section("Listener against verdict", blocks, "listeners", folded=True)


def _listener_row(name: str, record: ListenerRecord) -> list[str | Abridged]:
    full, *shorter = (_disagreements(record, "garbled", causes) for causes in range(NAMED, -1, -1))
    fails = f"{record.reported.failures}/{record.reported.trials}"
    return [name, fails, _disagreements(record, "wrong", 0), Abridged(full, shorter)]


def _disagreements(record: ListenerRecord, on: VerdictRate, named_causes: int) -> str:
    kinds = {"false alarm": record.false_alarms[on], "miss": record.misses[on]}
    parts = [
        count_of(errors.count, kind)
        + (f" ({commonest(errors.causes, named_causes)})" if named_causes else "")
        for kind, errors in kinds.items()
        if errors.count
    ]
    return ", ".join(parts) or ("agrees" if record.reported.trials else "abstains")


def _abstentions(summary: Summary, named_causes: int) -> str:
    return "; ".join(
        f"{name} on {count_of(sum(causes.values()), 'clip')} ({some_of(list(causes), named_causes)})"
        for name, record in summary.listeners.items()
        if (causes := record.abstained)
    )


def _retries(summary: Summary) -> Iterator[Section]:
    on, test = summary.default_rate, summary.retry_test
    outlook = summary.retry.get(on)
    if outlook is None or outlook.rate_interval is None:
        return
    retrying = f"a {test.concurrent}-concurrent, {test.attempts}-attempt test passes "
    retrying += f"{_odds(outlook)} of nights at the {on} rate"
    quota = outlook.quota
    single = f"{quota.min_passes} of {quota.requests} without retries passes {percent(quota.test_pass)}"
    if quota.interval:
        single += f" ({span(*quota.interval)})"
    if ci := summary.retry.get(CI_JUDGE):
        retrying += f", and {_odds(ci)} under the CI judge"
        single += f", and {percent(ci.quota.test_pass)} under the CI judge"
    blocks: Document = [Fact("Retries", retrying), Fact("", single), Drawing("retries", [outlook, on])]
    yield Section("What a retrying test sees", blocks, "retries", folded=True)


def _odds(outlook: Outlook) -> str:
    worst, best = outlook.at_high_rate, outlook.at_low_rate
    interval = f" ({span(worst.test_pass, best.test_pass)})" if worst and best else ""
    return percent(outlook.test_pass) + interval
