"""The words and sounds that fail most: the document of `evalkit words`, and a section of a run's summary."""

from collections.abc import Sequence

from evalkit.reporting.document import (
    Cell,
    ClipIds,
    Document,
    InLanguage,
    Paragraph,
    Section,
    Table,
    clip_count,
)
from evalkit.stats.words.worst import SoundTally, WordTally, Worst
from evalkit.wording import commonest, count_of, likely, percent, span

TITLE = "The worst words and sounds"
RANKING = "Ranked by the low end of the interval. Whatever failed only once comes last."
NO_WORD = "Extra speech between words, and broken clips, count against no word."
ADVICE = (
    "A word's rate is over the clips whose text has it. `evalkit words` can write these words as a suite."
)
OPEN_ROWS = 6

Tallies = Sequence[WordTally | SoundTally]


def words_document(worst: Worst, clips: int) -> Document:
    """Build the document of `evalkit words`, for a run with this many judged clips."""
    note = Paragraph(RANKING if worst.words else NO_WORD)
    return Document(_conclusion(worst, clips), [*_tables(worst, open_rows=None), note])


def _conclusion(worst: Worst, clips: int) -> str:
    if not clips:
        return "No word could be checked, because the run has no judged clip."
    if not worst.words:
        return f"No word failed in {count_of(clips, 'clip')}."
    word = worst.words[0]
    figures = (
        f"{word.failures:,} of {count_of(word.trials, 'clip')} ({likely(word.rate, word.low, word.high)})"
    )
    if worst.failing_words == 1:
        return f'One word failed: "{word.word}", in {figures}.'
    return f'{worst.failing_words:,} words failed. The worst is "{word.word}", which failed in {figures}.'


def worst_section(worst: Worst) -> Section:
    """Tabulate the worst words and sounds for a summary."""
    return Section(TITLE, [*_tables(worst, OPEN_ROWS), Paragraph(f"{RANKING} {ADVICE}")], "words")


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


def _row(name: str, tally: WordTally | SoundTally) -> list[Cell]:
    among = f"word: {tally.word}" if isinstance(tally, WordTally) else f"sound: {tally.sound}"
    counts = [
        clip_count(tally.failures, tally.trials, "", among),
        percent(tally.rate),
        span(tally.low, tally.high),
    ]
    if isinstance(tally, WordTally):
        return [InLanguage(name, tally.language), *counts, ClipIds(tally.clips)]
    became = f"{commonest(tally.became)} ({', '.join(tally.words)})"
    return [name, *counts, InLanguage(became, tally.language)]


def _names(tallies: Tallies) -> list[str]:
    """Name each word or sound, with its language if there are several."""
    names = [tally.word if isinstance(tally, WordTally) else tally.sound for tally in tallies]
    if len({tally.language for tally in tallies}) <= 1:
        return names
    return [f"{name} [{tally.language}]" for name, tally in zip(names, tallies, strict=True)]
