"""The document of `evalkit pronounce`."""

from typing import TYPE_CHECKING

from evalkit.reporting.document import Blank, Document, InLanguage, Paragraph, Phrase, Statement, Table
from evalkit.wording import count_of, some_of

if TYPE_CHECKING:
    from evalkit.workflows.pronounce import Pronounced, PronouncedWord

SOURCES = ("dictionary", "given", "guessed")
"""In the table's order. The guessed words come last, where they stay on the screen."""
LISTED = 3
ADVICE = (
    "A guess comes from spelling rules, so a pass on such a word shows little. To have it checked in full, "
    "give its pronunciation, as in Niamh=/niːv/ or Xarelto=za-REL-toe."
)


def pronounced_document(pronounced: "Pronounced") -> Document:
    words = sorted(pronounced.words, key=lambda word: SOURCES.index(word.source))
    guessed = sum(word.source == "guessed" for word in words)
    return [
        Table(["word", "source", "said as"], list(map(_row, words))),
        Blank(),
        Statement(f"The judge guessed {guessed or 'none'} of {count_of(len(words), 'pronunciation')}."),
        *([Paragraph(ADVICE)] if guessed else []),
    ]


def _row(word: "PronouncedWord") -> list[Phrase]:
    """Show the words that a number or a code may be read as, and the phones of any other word."""
    is_read_out = word.source != "given" and word.readings[0] != word.word.lower()
    ways = [word.ipa or "none", *word.also]
    if is_read_out and any(" " in reading for reading in word.readings):
        ways = [f'"{reading}"' if reading else "nothing" for reading in word.readings]
    return [InLanguage(word.word, word.language), word.source, some_of(ways, LISTED)]
