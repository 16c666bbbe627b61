"""The part of a run's summary that says what other judges, and tests that retry, would make of the run."""

from collections.abc import Iterator, Sequence
from functools import partial

from evalkit.links import counted, joined, separated
from evalkit.reporting import clip_groups
from evalkit.reporting.clip_readings import excerpt, heard_phrase
from evalkit.reporting.document import (
    LISTED_ROWS,
    Blocks,
    Cell,
    Drawing,
    Fact,
    IfRoom,
    Paragraph,
    Section,
    Table,
    commonest_counted,
)
from evalkit.stats.listeners import CI_JUDGE, CiAlarm, Disagreement, ListenerRecord
from evalkit.stats.retry import Outlook
from evalkit.stats.summary import FailingClip, Summary
from evalkit.stats.trials import RunTally
from evalkit.wording import count_of, percent, some_of, span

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
    failed = partial(counted, among=clip_groups.failed_by(CI_JUDGE))
    rule = f" by the {summary.panel.ci_rule} rule" + " (an estimate)" * (not summary.panel.ci_exact)
    text = joined("would fail ", failed(record.reported.failures, rate_phrase(record.reported)), rule)
    if record.reported.failures:
        verdicts = [
            failed(wrong, f"{wrong} wrong or broken", "wrong or broken"),
            failed(degraded, f"{degraded} degraded", "degraded"),
            failed(correct, count_of(correct, "false alarm"), "correct"),
        ]
        text = joined(text, ": ", separated(", ", verdicts))
    yield Fact("CI judge", text)
    forced, detected = percent(summary.ci_judge["forced"].rate), percent(summary.ci_judge["detected"].rate)
    yield Fact(
        "",
        f"It would fail {forced} with Whisper's language forced, as in vllm-omni's one-word test, "
        f"and {detected} with the language detected, as in its other tests.",
    )


def ci_alarm_facts(name: str, alarm: CiAlarm | None, run: str, among: str = "") -> Iterator[Fact]:
    """Say how many of the CI judge's failures in a group of clips are the talker's fault."""
    if alarm is None:
        return
    failed = partial(counted, among=among, run=run)
    share = failed(alarm.failures, f"{alarm.failures} of {count_of(alarm.trials, 'clip')}", "CI judge fails")
    text = joined("would fail ", share, f" in {name}")
    if alarm.failures:
        garbled, good = alarm.failures - alarm.judge_errors, alarm.judge_errors
        text = joined(text, ": ", failed(garbled, f"{garbled} garbled", "CI judge catches"))
        text = joined(text, ", and ", failed(good, count_of(good, "false alarm"), "false alarm"))
    yield Fact("CI judge", text)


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
        blocks.append(Fact("Abstains", separated("; ", abstentions)))
    yield Section("What each listener would say alone", blocks, "listeners")


def _listener_row(name: str, record: ListenerRecord) -> list[Cell]:
    def overruled(calls: Disagreement, kind: str, group: str) -> str:
        if not calls.count:
            return "0"
        causes = commonest_counted(calls.causes, kind, partial(clip_groups.overruled, name))
        return joined(counted(calls.count, str(calls.count), kind, group), " (", causes, ")")

    wrong, degraded, _ = record.failures_by_verdict
    fails, failed = record.reported, clip_groups.failed_by(name)
    return [
        name,
        counted(fails.failures, f"{fails.failures}/{fails.trials}", "", failed),
        counted(wrong, str(wrong), "wrong or broken", failed),
        counted(degraded, str(degraded), "degraded", failed),
        overruled(record.false_alarms["garbled"], "correct", failed),
        overruled(record.misses["garbled"], "garbled", clip_groups.missed_by(name)),
    ]


def _abstentions(summary: Summary) -> list[str]:
    phrases = []
    for name, record in summary.listeners.items():
        if count := sum(record.abstained.values()):
            clips = counted(count, count_of(count, "clip"), among=clip_groups.abstained(name))
            phrases.append(joined(f"{name} on ", clips, f" ({some_of(list(record.abstained))})"))
    return phrases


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
