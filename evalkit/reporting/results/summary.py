"""The document of a judged run. The terminal fits it on one screen, however many samples the run has."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from evalkit.gates import Gate, Status
from evalkit.reporting.commands import command
from evalkit.reporting.document import (
    Abridged,
    Blank,
    Block,
    ClipFilter,
    Clips,
    Command,
    Details,
    Document,
    Drawing,
    Fact,
    Paragraph,
    Section,
    Statement,
    Table,
    after_blank,
    listing,
)
from evalkit.reporting.results.benchmark import benchmark_paragraphs
from evalkit.reporting.results.flaw_summary import flaw_facts, flawed_clips, flaws_section
from evalkit.reporting.results.judges import judge_blocks, rate_phrase
from evalkit.reporting.results.retakes import retake_sections
from evalkit.reporting.results.slice_tables import run_slices
from evalkit.reporting.results.turns import turn_sections
from evalkit.reporting.results.worst_words import worst_section
from evalkit.stats.summary import Remark, Summary
from evalkit.stats.trials import RunTally, worst_first
from evalkit.wording import commonest, count_of, panel_phrase, percent, some_of, span

LISTED = 2
WORST_CASES = 3
GUESSED_NAMED = 30
GATE_LABELS = {Status.PASSED: "PASSED", Status.FAILED: "FAILED", Status.UNDECIDED: "NO PASS"}


def summary_document(summary: Summary) -> Document:
    """Build a run's summary. The order here is the order in every form."""
    failing = after_blank([Clips("Failing clips", summary.failing)] if summary.failing else [])
    return [
        Details([Statement(_headline(summary))]),
        Drawing("rates"),
        *_heading(summary),
        Blank(),
        *rate_facts(summary),
        *run_slices(summary),
        *_benchmark(summary),
        *_cases(summary),
        *retake_sections(summary.retakes),
        *turn_sections(summary.by_turn),
        worst_section(summary.worst),
        *_guessed_words(summary),
        *_remarked_samples(summary),
        *_pooled_errors(summary),
        flaws_section(summary),
        *_languages(summary),
        *after_blank(judge_blocks(summary)),
        Drawing("player_notice", otherwise=[Section("", failing), Details(sample_listings(summary))]),
        Command(command("evalkit", "export", Path(summary.run), "--format", "csv"), label="All rows"),
        *map(gate_fact, summary.gates),
    ]


def sample_listings(summary: Summary) -> Document:
    """List the first flawed clips, thinker faults, errors and samples with warnings."""

    def remarks_listing(title: str, column: str, remarks: Sequence[Remark]) -> Section:
        return listing(title, ["sample", column], [[remark.id, remark.reason] for remark in remarks])

    return [
        flawed_clips(summary, "Flawed clips"),
        remarks_listing("Thinker faults", "fault", summary.thinker_faults),
        remarks_listing("Errors", "error", summary.errors),
        remarks_listing("Samples with warnings", "warning", summary.sample_warnings),
    ]


def _headline(summary: Summary) -> str:
    gates = [f"{fact.label}: {fact.text}." for fact in map(gate_fact, summary.gates)]
    garbled, flawed = summary.garbled, summary.flawed.failures
    if not garbled.trials:
        why = "every sample is an error" if summary.samples else "the run has no samples"
        return " ".join([*gates, f"There is no rate: {why}."])
    interval = "no interval" if garbled.low is None else f"95% interval {span(garbled.low, garbled.high)}"
    clips = f"{garbled.failures:,} of {count_of(garbled.trials, 'clip')}"
    sentence = f"The talker garbled {clips}, or {percent(garbled.rate)} ({interval})"
    if flawed:
        sentence += f", and {flawed:,} {'is' if flawed == 1 else 'are'} flawed"
    return " ".join([*gates, f"{sentence}."])


def gate_fact(gate: Gate) -> Fact:
    text = f"{gate.name}: {gate.reason}" if gate.reasons else gate.name
    return Fact(GATE_LABELS[gate.status], text, "good" if gate.passed else "bad")


def _heading(summary: Summary) -> Iterator[Fact]:
    yield Fact("Run", summary.run, wrap=False)
    yield panel_fact(summary)
    yield Fact("Samples", _samples_phrase(summary))
    yield from (Fact("Warning", warning, "warning") for warning in summary.warnings)


def panel_fact(summary: Summary) -> Fact:
    text = panel_phrase(summary.panel)
    if summary.reread:
        text += f"; {count_of(summary.reread, 'sample')} read again with the full window"
    return Fact("Panel", text)


def _samples_phrase(summary: Summary) -> str:
    text = f"{summary.samples:,}"
    if summary.completeness.missing:
        text += f" of {summary.completeness.planned:,} planned"
    if cases := summary.wrong.cases:
        text += f" in {count_of(len(cases), 'case')}"
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in summary.verdicts.items() if count)
    return f"{text}: {verdicts}" if verdicts else text


def rate_facts(summary: Summary) -> Document:
    """Give each rate with its interval, and say what makes up the flawed rate."""
    if not summary.wrong.trials:
        return [Fact("Rates", "none: there is nothing to count")]
    tallies = {rate: tally for rate, tally in summary.rates.items() if tally.trials}
    width = max(len(rate_phrase(tally)) for tally in tallies.values())
    rates = [
        Fact(rate.capitalize(), _interval_phrase(tally), figure=rate_phrase(tally).ljust(width))
        for rate, tally in tallies.items()
    ]
    return [*rates, *flaw_facts(summary)]


def _interval_phrase(tally: RunTally) -> str:
    if tally.low is None:
        return "no interval"
    pooled, these = span(tally.low, tally.high), tally.these_cases
    if these is None or (these.low, these.high) == (tally.low, tally.high):
        return f"95% interval {pooled}"
    return f"95%: {span(these.low, these.high)} on these cases, {pooled} on others like them"


def _benchmark(summary: Summary) -> Iterator[Section]:
    if benchmark := summary.benchmark:
        facts = [Fact(label, text) for label, text in benchmark_paragraphs(benchmark)]
        yield Section(benchmark.name, facts, "benchmark")


def _cases(summary: Summary) -> Iterator[Block]:
    dead = {c.case: rate for rate, tally in reversed(summary.rates.items()) for c in tally.cases if c.dead}
    if dead:
        yield Fact("Dead", some_of([f"{case} (always {rate})" for case, rate in dead.items()]), "bad")
    if cases := summary.rates[summary.default_rate].cases:
        failing = [case for case in cases if case.failures] if len(cases) > 1 else []
        worst = sorted(failing, key=worst_first)[:WORST_CASES]
        rows = [[case.case, f"{case.failures}/{case.trials}", span(case.low, case.high)] for case in worst]
        count = f"worst {len(rows)} of {len(cases)}"
        table = Table([count, summary.default_rate, "95% interval (every case is in --json)"], rows, "Cases")
        yield Section("Rates by case", [Drawing("cases", otherwise=[table])], "cases", folded=True)


def _guessed_words(summary: Summary) -> Iterator[Fact]:
    if words := summary.guessed_words:
        lead = f"{count_of(len(words), 'word')} not checked in full, with no known pronunciation"
        text = Abridged(
            f"{lead}: {some_of(words, GUESSED_NAMED)}",
            [f"{lead}: {some_of(words, count)}" for count in (3, 1)],
        )
        yield Fact("Guessed", text, "warning")


def _remarked_samples(summary: Summary) -> Iterator[Fact]:
    faults, errors = summary.thinker_faults, summary.errors
    if faults or summary.wrong.cases:
        yield from _remarks("Thinker", count_of(len(faults), "fault"), faults, "thinker")
    error_count = f"{len(errors):,}, excluded from rates" if errors else "none"
    yield from _remarks("Errors", error_count, errors, "error")
    if warned := summary.sample_warnings:
        yield from _remarks("Warned", count_of(len(warned), "sample"), warned, "warning")
    if review := summary.review:
        text = f"{len(review):,} worth a listen: {some_of([remark.id for remark in review])}"
        yield Fact("Review", ClipFilter(text, "doubtful"), max_lines=LISTED)


def _remarks(label: str, count: str, remarks: Sequence[Remark], kind: str) -> Iterator[Fact]:
    """Give a count with the first few ids, and then the commonest reasons."""
    head = f"{count}: {some_of([remark.id for remark in remarks])}"
    reasons = [reason for reason, _ in Counter(remark.reason for remark in remarks).most_common(LISTED)]
    if not remarks:
        yield Fact(label, count)
    elif len(reasons) == 1:
        yield Fact(label, ClipFilter(f"{head}: {reasons[0]}", kind), max_lines=1 + LISTED)
    else:
        yield Fact(label, ClipFilter(head, kind), max_lines=1)
        for reason in reasons:
            ids = [remark.id for remark in remarks if remark.reason == reason]
            yield Fact("", f"{some_of(ids, 1)}: {reason}", max_lines=1)


def _pooled_errors(summary: Summary) -> Iterator[Fact]:
    pooled = {"WER": summary.wer, "CER": summary.cer, "phoneme error": summary.phoneme_error}
    if any(edits.length for edits in pooled.values()):
        rates = [
            f"{name} {'not measured' if e.rate is None else percent(e.rate)}" for name, e in pooled.items()
        ]
        yield Fact("Pooled", ", ".join(rates))


def _languages(summary: Summary) -> Iterator[Section]:
    by_verdict = summary.drift.items()

    def detected_phrase(named_languages: int) -> str:
        counts = [
            f"{verdict} {sum(heard.other_languages.values())}/{heard.detected}"
            + (f" ({commonest(heard.other_languages, named_languages)})" if heard.other_languages else "")
            for verdict, heard in by_verdict
            if heard.detected
        ]
        return f"other language: {', '.join(counts) or 'not measurable'}"

    tones = [f"{verdict} {h.tone_tagged}/{h.tone_measured}" for verdict, h in by_verdict if h.tone_measured]
    if tones or any(heard.detected for _, heard in by_verdict):
        caveat = "Whisper often misjudges the language of one word, so compare failures with correct clips."
        blocks: Document = [
            Fact("Language", Abridged(detected_phrase(LISTED + 1), [detected_phrase(LISTED)])),
            Fact("", f"tone tags: {', '.join(tones) or 'not measurable with this phoneme model'}"),
            Details([Paragraph(caveat)]),
        ]
        yield Section("Clips heard as another language", blocks, "language", folded=True)
