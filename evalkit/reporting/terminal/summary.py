"""A run's summary, on one screen however many samples it has."""

import shlex
from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from evalkit.records import VerdictRate
from evalkit.reporting.flaws import measures_phrase
from evalkit.reporting.summary import (
    NO_RATE,
    PASSED,
    ci_languages_phrase,
    gate_phrases,
    interval_phrase,
    rate_phrase,
    samples_phrase,
)
from evalkit.reporting.terminal.clips import clip_lines
from evalkit.reporting.terminal.flaws import flaw_lines
from evalkit.reporting.terminal.layout import (
    GAP,
    LABEL_WIDTH,
    at_most,
    cropped,
    labelled,
    paragraph,
    plain,
    table,
    wrapped,
)
from evalkit.reporting.words import benchmark_paragraphs, worst_phrase
from evalkit.stats.listeners import CI_JUDGE, ListenerRecord
from evalkit.stats.retry import Outlook
from evalkit.stats.summary import Remark, Summary
from evalkit.wording import commonest, count_of, panel_phrase, percent, reread_phrase, some_of, span

SCREEN_LINES = 40
LISTED = 2
WORST = 3


def summary_lines(summary: Summary, width: int) -> list[Text]:
    """The summary. The failing clips take the lines that the rest leaves."""
    top = [*_heading(summary, width), Text(), *_rates(summary, width), *flaw_lines(summary, width)]
    top += [*_benchmark(summary, width), *_cases(summary, width), *_worst(summary, width)]
    top += [*_remarked_samples(summary, width), *_corpus(summary, width)]
    if judges := [*_ci_judge(summary, width), *_listeners(summary, width), *_retry(summary, width)]:
        top += [Text(), *judges]
    gates = _gates(summary, width)
    room = SCREEN_LINES - len(top) - len(gates) - 3
    clips, shown = clip_lines(summary.failing, width, room) if summary.failing else ([], 0)
    if clips:
        clips = [
            Text(),
            *labelled("Failing", [plain(f"{shown} of {count_of(len(summary.failing), 'clip')}")]),
            *clips,
        ]
    rest = labelled("All rows", [plain(f"evalkit export {shlex.quote(summary.run)} --format csv")])
    return [*top, *clips, *rest, *gates]


def _heading(summary: Summary, width: int) -> list[Text]:
    reread = f"; {reread_phrase(summary.reread)}" if summary.reread else ""
    lines = labelled("Run", [plain(summary.run)])
    lines += paragraph("Panel", f"{panel_phrase(summary.panel)}{reread}", width)
    lines += paragraph("Samples", samples_phrase(summary), width)
    for warning in summary.warnings:
        lines += paragraph("Warning", warning, width, "bold yellow")
    return lines


def _rates(summary: Summary, width: int) -> list[Text]:
    if not summary.wrong.trials:
        return paragraph("Rates", NO_RATE, width)
    counts = {rate.capitalize(): count for rate, count in summary.rates.items() if count.trials}
    figures = {name: rate_phrase(c) for name, c in counts.items()}
    lines = []
    for name, count in counts.items():
        text = Text.assemble(
            (figures[name].ljust(max(map(len, figures.values()))), "bold"), GAP, interval_phrase(count)
        )
        lines += labelled(name, wrapped(text, width - LABEL_WIDTH))
    return lines


def _benchmark(summary: Summary, width: int) -> list[Text]:
    paragraphs = benchmark_paragraphs(summary.benchmark) if summary.benchmark else ()
    return [line for label, text in paragraphs for line in paragraph(label, text, width)]


def _worst(summary: Summary, width: int) -> list[Text]:
    """A line of each, with as many as fit."""
    lines, room = [], width - LABEL_WIDTH
    for label, tallies in (("Words", summary.worst.words), ("Sounds", summary.worst.sounds)):
        forms = [plain(worst_phrase(tallies[:count])) for count in range(min(WORST, len(tallies)), 0, -1)]
        fitting = [form for form in forms if form.cell_len <= room] or forms[-1:]
        lines += labelled(label, [cropped(form, room) for form in fitting[:1]])
    return lines


def _cases(summary: Summary, width: int) -> list[Text]:
    lines = []
    dead = {c.case: rate for rate, count in reversed(summary.rates.items()) for c in count.cases if c.dead}
    if dead:
        named = some_of([f"{case} (always {rate})" for case, rate in dead.items()])
        lines += paragraph("Dead", named, width, "bold red")
    cases = summary.rates[summary.default_rate].cases
    worst = sorted(
        (case for case in cases if case.failures), key=lambda case: (-(case.rate or 0), -case.trials)
    )
    if len(cases) > 1 and worst:
        rows = [[c.case, f"{c.failures}/{c.trials}", span(c.low, c.high)] for c in worst[:WORST]]
        header = [
            f"worst {len(rows)} of {len(cases)}",
            summary.default_rate,
            "95% interval (every case is in --json)",
        ]
        lines += labelled("Cases", table(header, rows))
    return lines


def _remarked_samples(summary: Summary, width: int) -> list[Text]:
    faults, errors, review = summary.thinker_faults, summary.errors, summary.review
    lines = []
    if faults or summary.wrong.cases:
        lines += _remarks("Thinker", count_of(len(faults), "fault"), faults, width)
    lines += _remarks("Errors", f"{len(errors):,}, excluded from rates" if errors else "none", errors, width)
    if warned := summary.sample_warnings:
        lines += _remarks("Warned", count_of(len(warned), "sample"), warned, width)
    if review:
        named = some_of([remark.id for remark in review])
        text = plain(f"{len(review):,} worth a listen: {named}")
        lines += labelled("Review", at_most(LISTED, text, width - LABEL_WIDTH))
    return lines


def _remarks(label: str, count: str, remarks: Sequence[Remark], width: int) -> list[Text]:
    """A count with the first few ids, then the commonest reasons."""
    if not remarks:
        return paragraph(label, count, width)
    room = width - LABEL_WIDTH
    head = f"{count}: {some_of([remark.id for remark in remarks])}"
    reasons = Counter(remark.reason for remark in remarks).most_common(LISTED)
    if len(reasons) == 1:
        return labelled(label, at_most(1 + LISTED, plain(f"{head}: {reasons[0][0]}"), room))
    details = [f"{some_of([r.id for r in remarks if r.reason == why], 1)}: {why}" for why, _ in reasons]
    return labelled(label, [cropped(plain(line), room) for line in (head, *details)])


def _corpus(summary: Summary, width: int) -> list[Text]:
    rates = {"WER": summary.wer, "CER": summary.cer, "phoneme error": summary.phoneme_error}
    lines = []
    if any(edits.length for edits in rates.values()):
        named = [
            f"{name} {'not measured' if e.rate is None else percent(e.rate)}" for name, e in rates.items()
        ]
        lines += paragraph("Pooled", ", ".join(named), width)
    if summary.measures:
        lines += paragraph("Measures", measures_phrase(summary.measures), width)
    drift = summary.drift.items()
    languages = [
        f"{verdict} {sum(d.other_languages.values())}/{d.detected}"
        + (f" ({commonest(d.other_languages, LISTED)})" if d.other_languages else "")
        for verdict, d in drift
        if d.detected
    ]
    tones = [f"{verdict} {d.tone_tagged}/{d.tone_measured}" for verdict, d in drift if d.tone_measured]
    if languages or tones:
        lines += paragraph("Drift", f"other language: {', '.join(languages) or 'not measurable'}", width)
        lines += paragraph(
            "", f"tone tags: {', '.join(tones) or 'not measurable with this phoneme model'}", width
        )
    return lines


def _ci_judge(summary: Summary, width: int) -> list[Text]:
    record = summary.listeners.get(CI_JUDGE)
    if record is None or not record.reported.trials:
        return []
    count = record.reported
    text = f"would report {rate_phrase(count)}"
    text += f" by the {summary.panel.ci_rule} rule" + " (an estimate)" * (not summary.panel.ci_exact)
    if count.failures:
        wrong, degraded, correct = record.failures_by_verdict
        text += f": {wrong} wrong, {degraded} degraded, {correct} judge error"
    return paragraph("CI judge", text, width) + paragraph("", ci_languages_phrase(summary), width)


def _listeners(summary: Summary, width: int) -> list[Text]:
    if not summary.listeners:
        return []
    room, records = width - LABEL_WIDTH, summary.listeners.values()
    header = ["listener", "fails", "against wrong", "against garbled"]
    rows = [
        [name, f"{r.reported.failures}/{r.reported.trials}", _judge_errors(r, "wrong", 0)]
        for name, r in summary.listeners.items()
    ]
    left = room - max(line.cell_len for line in table(header[:-1], rows)) - len(GAP)
    for row, record in zip(rows, records, strict=True):
        forms = [_judge_errors(record, "garbled", causes) for causes in (LISTED, 1, 0)]
        row.append(next((form for form in forms if len(form) <= left), forms[-1]))
    note = plain("Without a person's labels, judge error is disagreement with the panel.", "dim")
    return labelled("Alone", [*table(header, rows), *wrapped(note, room)]) + _abstentions(summary, width)


def _judge_errors(record: ListenerRecord, on: VerdictRate, causes: int) -> str:
    found = {"false alarm": record.false_alarms[on], "miss": record.misses[on]}
    parts = [
        count_of(errors.count, kind) + (f" ({commonest(errors.causes, causes)})" if causes else "")
        for kind, errors in found.items()
        if errors.count
    ]
    return ", ".join(parts) or ("agrees" if record.reported.trials else "abstains")


def _abstentions(summary: Summary, width: int) -> list[Text]:
    named = [
        f"{name} on {count_of(sum(r.abstained.values()), 'clip')} ({some_of(list(r.abstained), 1)})"
        for name, r in summary.listeners.items()
        if r.abstained
    ]
    return paragraph("Abstains", "; ".join(named), width) if named else []


def _retry(summary: Summary, width: int) -> list[Text]:
    on, test = summary.default_rate, summary.retry_test
    if on not in summary.retry or summary.retry[on].rate_interval is None:
        return []
    text = f"a {test.concurrent}-concurrent, {test.attempts}-attempt test passes "
    text += f"{_odds(summary.retry[on])} of nights at the {on} rate"
    quota = summary.retry[on].quota
    newer = f"{quota.min_passes} of {quota.requests} without retries passes {percent(quota.test_pass)}"
    newer += f" ({span(*quota.interval)})" if quota.interval else ""
    if ci := summary.retry.get(CI_JUDGE):
        text += f", and {_odds(ci)} under the CI judge"
        newer += f", and {percent(ci.quota.test_pass)} under the CI judge"
    return paragraph("Retries", text, width) + paragraph("", newer, width)


def _odds(outlook: Outlook) -> str:
    worst, best = outlook.at_high_rate, outlook.at_low_rate
    return percent(outlook.test_pass) + (
        f" ({span(worst.test_pass, best.test_pass)})" if worst and best else ""
    )


def _gates(summary: Summary, width: int) -> list[Text]:
    return [
        line
        for label, text in gate_phrases(summary)
        for line in paragraph(label, text, width, "bold green" if label == PASSED else "bold red")
    ]
