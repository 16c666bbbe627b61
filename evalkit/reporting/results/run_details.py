"""The sections of a run's summary that the terminal shows only with `--details`."""

from collections.abc import Iterator, Sequence

from evalkit.links import Link, counted, joined, linked, separated
from evalkit.reporting import clip_groups
from evalkit.reporting.document import (
    Blocks,
    Drawing,
    Fact,
    Paragraph,
    Section,
    Table,
    clip_count,
    commonest_counted,
    listing,
)
from evalkit.reporting.results.flaw_summary import flawed_clips, flaws_section
from evalkit.reporting.results.judges import listener_sections, rate_phrase, retry_sections
from evalkit.reporting.results.worst_words import worst_section
from evalkit.stats.corpus import LanguageSigns
from evalkit.stats.summary import Remark, Summary
from evalkit.stats.trials import RunTally, worst_first
from evalkit.wording import count_of, counted_by, panel_phrase, percent, some_of, span

WORST_CASES = 10
DOUBTFUL_NAMED = 10
RATE_MEANINGS = {
    "garbled": "garbled (degraded, wrong or broken)",
    "wrong": "wrong or broken",
    "flawed": "flawed, whatever the verdict",
}


def detail_sections(summary: Summary) -> Blocks:
    return [
        Section("The run and its rates", [*_run_facts(summary), *rate_facts(summary)], "rates"),
        *_cases(summary),
        *([worst_section(summary.worst)] if summary.worst.words else []),
        *([flaws_section(summary)] if summary.garbled.trials else []),
        *listener_sections(summary),
        *retry_sections(summary),
        *_languages(summary),
    ]


def sample_listings(summary: Summary) -> Blocks:
    """List the first flawed clips, thinker faults, errors and samples with warnings."""

    def remarks_listing(title: str, column: str, remarks: Sequence[Remark]) -> Section:
        return listing(title, ["sample", column], [[remark.id, remark.reason] for remark in remarks])

    return [
        flawed_clips(summary, "Flawed clips"),
        remarks_listing("Thinker faults", "fault", summary.thinker_faults),
        remarks_listing("Errors", "error", summary.errors),
        remarks_listing("Samples with warnings", "warning", summary.sample_warnings),
    ]


def _run_facts(summary: Summary) -> Iterator[Fact]:
    yield Fact("Run", summary.run, wrap=False)
    yield panel_fact(summary)
    yield Fact("Samples", _samples_phrase(summary))
    if doubtful := [remark.id for remark in summary.review]:
        text = f"{count_of(len(doubtful), 'clip')} that the panel is unsure of: "
        yield Fact("Doubtful", linked(text + some_of(doubtful, DOUBTFUL_NAMED), Link("doubtful")))


def panel_fact(summary: Summary) -> Fact:
    text = panel_phrase(summary.panel)
    if summary.reread:
        samples = counted(summary.reread, count_of(summary.reread, "sample"), among=clip_groups.READ_AGAIN)
        text = joined(text, "; ", samples, " read again with the full window")
    return Fact("Panel", text)


def _samples_phrase(summary: Summary) -> str:
    parts = [counted(summary.samples, f"{summary.samples:,}")]
    if summary.completeness.missing:
        parts.append(f" of {summary.completeness.planned:,} planned")
    if cases := summary.wrong.cases:
        parts.append(f" in {count_of(len(cases), 'case')}")
    verdicts = [
        counted(count, f"{count:,} {verdict}", among=clip_groups.with_verdict(verdict))
        for verdict, count in summary.verdicts.items()
        if count
    ]
    return joined(*parts, ": " if verdicts else "", separated(", ", verdicts))


def rate_facts(summary: Summary) -> Iterator[Fact]:
    """Give each rate with what it counts and its interval, and then the pooled error rates."""
    tallies = {rate: tally for rate, tally in summary.rates.items() if tally.trials}
    width = max((len(rate_phrase(tally)) for tally in tallies.values()), default=0)
    for place, (rate, tally) in enumerate(tallies.items()):
        text = f"{RATE_MEANINGS[rate]}; {_interval_phrase(tally)}"
        figure = counted(tally.failures, rate_phrase(tally), counted_by(rate))
        yield Fact("" if place else "Rates", text, figure=joined(figure, " " * (width - len(figure))))
    pooled = {"WER": summary.wer, "CER": summary.cer, "phoneme error rate": summary.phoneme_error}
    if rates := [f"{name} {percent(edits.rate)}" for name, edits in pooled.items() if edits.rate is not None]:
        yield Fact("Pooled", ", ".join(rates))


def _interval_phrase(tally: RunTally) -> str:
    if tally.low is None:
        return "no interval"
    pooled, these = span(tally.low, tally.high), tally.these_cases
    if these is None or (these.low, these.high) == (tally.low, tally.high):
        return f"95% interval {pooled}"
    return f"95% interval {span(these.low, these.high)} for these cases, and {pooled} for others like them"


def _cases(summary: Summary) -> Iterator[Section]:
    if cases := summary.rates[summary.default_rate].cases:
        failing = [case for case in cases if case.failures] if len(cases) > 1 else []
        worst = sorted(failing, key=worst_first)[:WORST_CASES]
        rows = [
            [
                c.case,
                clip_count(c.failures, c.trials, summary.default_rate, f"case: {c.case}"),
                span(c.low, c.high),
            ]
            for c in worst
        ]
        footnote = f"These are the worst {len(rows)} of {len(cases):,} cases. --json has them all."
        table = Table(["case", counted_by(summary.default_rate), "95% interval"], rows, footnote=footnote)
        yield Section("Rates by case", [Drawing("cases", otherwise=[table])], "cases")


def _languages(summary: Summary) -> Iterator[Section]:
    by_verdict = summary.drift.items()
    languages = [_other_languages(verdict, heard) for verdict, heard in by_verdict if heard.detected]
    tones = [
        counted(
            h.tone_tagged or 0, f"{h.tone_tagged} of {h.tone_measured} {verdict}", verdict, clip_groups.TONES
        )
        for verdict, h in by_verdict
        if h.tone_measured
    ]
    blocks: Blocks = []
    if any(heard.other_languages for _, heard in by_verdict):
        caveat = (
            "Whisper often misjudges the language of one word, so compare garbled clips with correct ones."
        )
        text = joined("another one was detected in ", separated(", ", languages))
        blocks += [Fact("Language", text), Paragraph(caveat)]
    if any(heard.tone_tagged for _, heard in by_verdict):
        blocks.append(Fact("Tones", joined("the phoneme model heard tones in ", separated(", ", tones))))
    yield Section("Clips heard as another language", blocks, "language")


def _other_languages(verdict: str, heard: LanguageSigns) -> str:
    count = sum(heard.other_languages.values())
    share = counted(count, f"{count} of {heard.detected} {verdict}", verdict, clip_groups.OTHER_LANGUAGE)
    commonest = commonest_counted(heard.other_languages, verdict, clip_groups.heard_as)
    return joined(share, " (", commonest, ")") if count else share
