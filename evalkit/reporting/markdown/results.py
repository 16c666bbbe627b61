"""The blocks of a summary, a comparison and findings. The sentences and tables are the terminal's."""

from collections.abc import Iterator

from evalkit.records import Rate
from evalkit.reporting.blocks import Description, Table
from evalkit.reporting.findings import COMMAND, TEXT_WIDTH, Findings
from evalkit.reporting.flaws import reasons_phrase
from evalkit.reporting.markdown.document import remarks, table_blocks
from evalkit.reporting.markdown.text import (
    LONGEST_CELL,
    LONGEST_PROSE,
    SHOWN_ROWS,
    fenced,
    folded,
    listing,
    prose,
    strong,
    table,
)
from evalkit.reporting.summary import NO_RATE, gate_phrases, interval_phrase, rate_phrase, samples_phrase
from evalkit.reporting.terminal.clips import excerpts, heard_phrase, mixed
from evalkit.reporting.terminal.layout import lines_as_text
from evalkit.reporting.terminal.summary import summary_lines
from evalkit.reporting.words import RANKING, benchmark_paragraphs, sounds_table, words_table
from evalkit.stats.summary import Summary
from evalkit.wording import NOTHING

SHOWN_WORDS = 5


def summary_blocks(summary: Summary) -> Iterator[str]:
    yield from (strong(f"{label}: {text}") for label, text in gate_phrases(summary))
    main = summary.rates[summary.default_rate]
    headline = f"{summary.default_rate.capitalize()}: {rate_phrase(main)} ({interval_phrase(main)})."
    yield strong(headline if main.trials else f"Rates: {NO_RATE}.")
    yield prose(f"Samples: {samples_phrase(summary)}.")
    yield remarks(summary.warnings)
    rows = [[on, rate_phrase(own), interval_phrase(own)] for on, own in summary.rates.items() if own.trials]
    yield from table_blocks(Table(["rate", "clips", "interval"], rows))
    if found := summary.benchmark:
        yield table([found.name, ""], list(benchmark_paragraphs(found)), LONGEST_PROSE)
    yield from clip_blocks(summary, "garbled")
    yield from clip_blocks(summary, "flawed")
    for title, noted in (("Thinker faults", summary.thinker_faults), ("Errors", summary.errors)):
        rows = [[one.id, one.reason] for one in noted[:SHOWN_WORDS]]
        yield from listing(title, ["sample", "reason"], rows, len(noted))
    if (worst := summary.worst.first(SHOWN_WORDS)).words:
        yield from ("### The worst words and sounds", RANKING)
        yield from (*table_blocks(words_table(worst)), *table_blocks(sounds_table(worst)))
    yield folded("The whole summary", fenced(lines_as_text(summary_lines(summary, TEXT_WIDTH))))


def clip_blocks(summary: Summary, on: Rate, of: str = "", most: int = SHOWN_ROWS) -> list[str]:
    """The clips that count toward a rate, with what each listener heard. `of` names the run."""
    suffix = f" of {of}" * bool(of)
    if on == "flawed":
        rows = [[clip.id, reasons_phrase(clip.flaws)] for clip in summary.flaws.clips[:most]]
        return listing(f"Flawed clips{suffix}", ["clip", "flaws"], rows, summary.flawed.failures)
    failing = [clip for clip in summary.failing if clip.verdict.counts_as(on)]
    shown = mixed(failing)[:most]
    listeners = list(dict.fromkeys(call.listener for clip in shown for call in clip.calls))
    rows = []
    for clip in shown:
        heard = {call.listener: heard_phrase(call) for call in clip.calls}
        readings = [clip.text or NOTHING, *(heard.get(name, NOTHING) for name in listeners)]
        rows.append([clip.id, clip.verdict, *excerpts(clip, readings, LONGEST_CELL), clip.reason])
    header = ["clip", "verdict", "text", *listeners, "reason"]
    return listing(f"Failing clips{suffix}", header, rows, len(failing))


def comparison_blocks(described: Description) -> Iterator[str]:
    """The first statement is the conclusion, and goes above the table."""
    sides = table_blocks(described.table)
    for statement in described.statements:
        yield strong(statement.sentence) if statement.sentence else ""
        for detail in statement.details:
            yield from table_blocks(detail) if isinstance(detail, Table) else [prose(detail)]
        yield from sides
        sides = []
    yield remarks(described.notes)


def findings_blocks(findings: Findings) -> Iterator[str]:
    yield strong(findings.summary)
    paragraphs = [(label, *text.split(COMMAND)) for label, text in findings._paragraphs()]
    yield table(["", "finding"], [paragraph[:2] for paragraph in paragraphs], LONGEST_PROSE)
    if commands := [command for paragraph in paragraphs for command in paragraph[2:]]:
        yield from ("The commands that these notes mean:", fenced("\n".join(commands), "sh"))
    if pairs := findings._pairs():
        yield from listing(pairs.label, pairs.header, pairs.rows)
