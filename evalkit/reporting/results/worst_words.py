"""The words and sounds that fail most: the document of `evalkit words`, and a section of a run's summary."""

from collections.abc import Sequence

from evalkit.reporting.document import (
    Abridged,
    Blank,
    ClipIds,
    Details,
    Document,
    Fact,
    InLanguage,
    Paragraph,
    Phrase,
    Section,
    Table,
)
from evalkit.stats.words.worst import SoundTally, WordTally, Worst
from evalkit.wording import commonest, percent, span

TITLE = "The worst words and sounds"
RANKING = "Ranked by the low end of the interval. Whatever failed only once comes last."
NO_WORD = "No word failed. Extra speech between words, and broken clips, count against no word."
ADVICE = (
    "A word's trials are the clips whose text has it. "
    "To write these words as a suite, run: evalkit words RUN --out closer.yaml"
)
OPEN_ROWS = 6
NAMED_ON_A_LINE = 3

Tallies = Sequence[WordTally | SoundTally]


def words_document(worst: Worst) -> Document:
    blocks: Document = []
    for table in _tables(worst, open_rows=None):
        blocks += [table, Blank()] if table.rows else []
    return [Section(TITLE, [*blocks, Paragraph(RANKING if worst.words else NO_WORD)])]


def worst_section(worst: Worst) -> Section:
    """Tabulate the worst words and sounds for a summary. The terminal has a line of each."""
    note = Paragraph(f"{RANKING} {ADVICE}" if worst.words else NO_WORD)
    kinds: dict[str, Tallies] = {"Words": worst.words, "Sounds": worst.sounds}
    lines = [_line(label, tallies) for label, tallies in kinds.items() if tallies]
    return Section(TITLE, [Details([note, *_tables(worst, OPEN_ROWS)], lines)], "words", folded=True)


def _tables(worst: Worst, open_rows: int | None) -> list[Table]:
    def table(noun: str, tallies: Tallies, failing: int, last_column: str) -> Table:
        first_column = f"{noun}: worst {len(tallies)} of {failing:,}" if len(tallies) < failing else noun
        rows = [_row(name, tally) for name, tally in zip(_names(tallies), tallies, strict=True)]
        header = [first_column, "fails", "rate", "95% interval", last_column]
        return Table(header, rows, if_too_wide="crop", open_rows=open_rows)

    return [
        table("word", worst.words, worst.failing_words, "in clips"),
        table("sound", worst.sounds, worst.failing_sounds, "became (in words)"),
    ]


def _row(name: str, tally: WordTally | SoundTally) -> list[Phrase]:
    counts = [f"{tally.failures}/{tally.trials}", percent(tally.rate), span(tally.low, tally.high)]
    if isinstance(tally, WordTally):
        return [InLanguage(name, tally.language), *counts, ClipIds(tally.clips)]
    became = f"{commonest(tally.became)} ({', '.join(tally.words)})"
    return [name, *counts, InLanguage(became, tally.language)]


def _line(label: str, tallies: Tallies) -> Fact:
    versions = [_phrase(tallies[:count]) for count in range(NAMED_ON_A_LINE, 0, -1)]
    return Fact(label, Abridged(versions[0], versions), max_lines=1)


def _phrase(tallies: Tallies) -> str:
    """Word each tally as in `London 8/30 (14.2% to 44.4%)`."""
    return ", ".join(
        f"{name} {tally.failures}/{tally.trials} ({span(tally.low, tally.high)})"
        for name, tally in zip(_names(tallies), tallies, strict=True)
    )


def _names(tallies: Tallies) -> list[str]:
    """Name each word or sound, with its language if there are several."""
    names = [tally.word if isinstance(tally, WordTally) else tally.sound for tally in tallies]
    if len({tally.language for tally in tallies}) <= 1:
        return names
    return [f"{name} [{tally.language}]" for name, tally in zip(names, tallies, strict=True)]
