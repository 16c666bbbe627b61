"""The part of a run's summary that says what other judges, and tests that retry, would make of the run."""

from collections.abc import Iterator, Mapping, Sequence

from evalkit.reporting.clip_readings import excerpt, heard_phrase
from evalkit.reporting.document import (
    LISTED_ROWS,
    Blocks,
    ClipFilter,
    Drawing,
    Fact,
    IfRoom,
    Paragraph,
    Phrase,
    Section,
    Table,
)
from evalkit.stats.listeners import CI_JUDGE, CiAlarm, ListenerRecord
from evalkit.stats.retry import Outlook
from evalkit.stats.summary import FailingClip, Summary
from evalkit.stats.trials import RunTally
from evalkit.wording import commonest, count_of, percent, some_of, span

HEARD_WIDTH = 40
MISTAKE_LINES = 2
TERMS = (
    "A false alarm is a good clip that a listener fails, and a miss is a garbled clip that it passes. "
    "Both are counted against the panel's verdicts, and not against a person's labels."
)


def rate_phrase(tally: RunTally) -> str:
    return f"{tally.failures}/{tally.trials} = {percent(tally.rate)}"


def ci_mistakes(summary: Summary) -> Iterator[IfRoom]:
    """Name the clips that the CI judge gets wrong, each with what it heard."""
    missed = [
        c for c in summary.failing if any(call.listener == CI_JUDGE and call.passed for call in c.calls)
    ]
    kinds = [
        ("false alarm", "good, but failed", summary.ci_false_alarms),
        ("miss", "garbled, but passed", missed),
    ]
    for term, meaning, clips in kinds:
        if clips:
            count = f"{count_of(len(clips), term)} ({meaning})"
            yield IfRoom(
                [Fact("CI judge", f"{count}: {_heard_by_ci(clips, LISTED_ROWS)}", max_lines=MISTAKE_LINES)],
                [Fact("CI judge", f"{count}: {_heard_by_ci(clips, 1)}", max_lines=1)],
            )


def _heard_by_ci(clips: Sequence[FailingClip], listed: int) -> str:
    """List the first clips, as in `a heard as "Longan"; b, c heard as "Lunden"`."""
    ids_by_reading: dict[str, list[str]] = {}
    for clip in clips[:listed]:
        call = next(call for call in clip.calls if call.listener == CI_JUDGE)
        heard = excerpt(clip, heard_phrase(call), HEARD_WIDTH)
        heard = heard if len(heard) <= HEARD_WIDTH else f"{heard[:HEARD_WIDTH]}…"
        ids_by_reading.setdefault(f'"{heard}"' if call.heard.strip() else "nothing", []).append(clip.id)
    phrases = [f"{', '.join(ids)} heard as {heard}" for heard, ids in ids_by_reading.items()]
    rest = len(clips) - listed
    return "; ".join(phrases) + f"; and {rest:,} more" * (rest > 0)


def ci_judge_facts(summary: Summary) -> Iterator[Fact]:
    record = summary.listeners.get(CI_JUDGE)
    if record is None or not record.reported.trials:
        return
    wrong, degraded, correct = record.failures_by_verdict
    text = f"would fail {rate_phrase(record.reported)} by the {summary.panel.ci_rule} rule"
    if not summary.panel.ci_exact:
        text += " (an estimate)"
    if record.reported.failures:
        text += f": {wrong} wrong or broken, {degraded} degraded, {count_of(correct, 'false alarm')}"
    yield Fact("CI judge", text)
    forced, detected = percent(summary.ci_judge["forced"].rate), percent(summary.ci_judge["detected"].rate)
    yield Fact(
        "",
        f"It would fail {forced} with Whisper's language forced, as in vllm-omni's one-word test, "
        f"and {detected} with the language detected, as in its other tests.",
    )


def ci_alarm_facts(alarms: Mapping[str, CiAlarm | None]) -> Blocks:
    """Say for each group of clips how many of the CI judge's failures are the talker's fault."""
    facts: Blocks = []
    for name, alarm in alarms.items():
        if alarm:
            text = f"would fail {alarm.failures} of {count_of(alarm.trials, 'clip')} in {name}"
            if alarm.failures:
                garbled = alarm.failures - alarm.judge_errors
                text += f": {garbled} garbled, and {count_of(alarm.judge_errors, 'false alarm')}"
            facts.append(Fact("CI judge", text))
    return facts


def listener_sections(summary: Summary) -> Iterator[Section]:
    if not summary.listeners:
        return
    table = Table(
        ["listener", "fails", "wrong or broken", "degraded", "false alarms", "misses"],
        [_listener_row(name, record) for name, record in summary.listeners.items()],
        footnote=TERMS,
    )
    blocks: Blocks = [*ci_judge_facts(summary), Drawing("listeners"), table]
    if abstentions := _abstentions(summary):
        blocks.append(Fact("Abstains", abstentions))
    yield Section("What each listener would say alone", blocks, "listeners")


def _listener_row(name: str, record: ListenerRecord) -> list[Phrase]:
    def failed(text: str, count: int, kind: str) -> Phrase:
        return ClipFilter(text, kind, f"failed by: {name}") if count else text

    wrong, degraded, correct = record.failures_by_verdict
    false_alarms, misses = (
        f"{kind.count}" + f" ({commonest(kind.causes)})" * bool(kind.count)
        for kind in (record.false_alarms["garbled"], record.misses["garbled"])
    )
    return [
        name,
        failed(f"{record.reported.failures}/{record.reported.trials}", record.reported.failures, ""),
        failed(str(wrong), wrong, "wrong or broken"),
        failed(str(degraded), degraded, "degraded"),
        failed(false_alarms, correct, "correct"),
        misses,
    ]


def _abstentions(summary: Summary) -> str:
    return "; ".join(
        f"{name} on {count_of(sum(causes.values()), 'clip')} ({some_of(list(causes))})"
        for name, record in summary.listeners.items()
        if (causes := record.abstained)
    )


def retry_sections(summary: Summary) -> Iterator[Section]:
    on, test = summary.default_rate, summary.retry_test
    outlook = summary.retry.get(on)
    if outlook is None or outlook.rate_interval is None:
        return
    quota = outlook.quota
    retrying = f"At this {on} rate, a test that has {test.attempts} attempts to get {test.concurrent} good "
    retrying += f"clips at once passes on {_odds(outlook)} of nights"
    single = f"A test without retries, in which {quota.min_passes} of {quota.requests} clips must be good,"
    single += f" passes on {percent(quota.test_pass)}"
    if quota.interval:
        single += f" ({span(*quota.interval)})"
    if ci := summary.retry.get(CI_JUDGE):
        retrying += f", or on {_odds(ci)} under the CI judge"
        single += f", or on {percent(ci.quota.test_pass)} under the CI judge"
    blocks: Blocks = [Paragraph(f"{retrying}."), Paragraph(f"{single}."), Drawing("retries", [outlook, on])]
    yield Section("What a retrying test sees", blocks, "retries")


def _odds(outlook: Outlook) -> str:
    worst, best = outlook.at_high_rate, outlook.at_low_rate
    interval = f" ({span(worst.test_pass, best.test_pass)})" if worst and best else ""
    return percent(outlook.test_pass) + interval
