"""List how the judge expects the words of a suite to be said. No model is loaded."""

from dataclasses import dataclass
from typing import Literal, get_args

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.reporting.document import Cell, Document, InLanguage, Paragraph, Table
from evalkit.text.language_table import find_language, whole_tag
from evalkit.text.tokenized import tokenize
from evalkit.text.tokens import Word
from evalkit.wording import count_of, some_of

Source = Literal["dictionary", "given", "guessed"]
SOURCES = get_args(Source)
"""In the table's order. The guessed words come last, where they stay on the screen."""
LISTED = 3
ADVICE = (
    "A guess comes from spelling rules, so a pass on such a word shows little. To have it checked in full, "
    "give its pronunciation, as in Niamh=/niːv/ or Xarelto=za-REL-toe."
)


@dataclass(frozen=True)
class PronouncedWord:
    """A word, or a unit such as "$5". These field names are keys of `--json`."""

    word: str
    ipa: str
    """Its usual phones, with no stress or length. Empty if the judge has none for it."""
    source: Source
    language: str
    also: tuple[str, ...]
    """The other pronunciations that pass."""
    readings: tuple[str, ...]
    """The words that it may be read as. An empty one means that it may go unspoken."""


@dataclass(frozen=True)
class Pronounced:
    words: tuple[PronouncedWord, ...]
    """In the order of the texts. A word comes again only where its sentence changes how it is said."""

    @property
    def guessed(self) -> list[str]:
        return list(dict.fromkeys(word.word for word in self.words if word.source == "guessed"))


def pronounce(suite: Suite) -> Pronounced:
    """Pronounce each case's accepted answers, or its prompt if it has none."""
    if not any(find_language(case.language).has_pronunciations for case in suite.cases):
        raise InputError(
            f"The judge has no pronunciations in {suite.cases[0].language}, where it compares transcripts as "
            "they are written. If that is not the language, name the right one."
        )
    words: dict[tuple[str, ...], PronouncedWord] = {}
    for case in suite.cases:
        for text in case.expect or [case.prompt]:
            for word in tokenize(text, whole_tag(case), case.pronunciations).words:
                entry = _entry(word, case.language)
                words.setdefault((entry.word.casefold(), entry.ipa, entry.source, entry.language), entry)
    return Pronounced(tuple(words.values()))


def _entry(word: Word, language: str) -> PronouncedWord:
    usual, *also = dict.fromkeys("".join(phones) for phones in word.pronunciations if phones) or [""]
    source: Source = "given" if word.given else "guessed" if word.guessed or not usual else "dictionary"
    return PronouncedWord(word.written, usual, source, language, tuple(also), word.forms)


def pronounced_document(pronounced: Pronounced) -> Document:
    words = sorted(pronounced.words, key=lambda word: SOURCES.index(word.source))
    table, total = (
        Table(["word", "source", "said as"], list(map(_row, words))),
        count_of(len(words), "pronunciation"),
    )
    if guessed := sum(word.source == "guessed" for word in words):
        conclusion = f"The judge guessed {guessed:,} of {total}: {some_of(pronounced.guessed, LISTED)}."
        return Document(conclusion, [table, Paragraph(ADVICE)])
    return Document(f"The judge knows how to say every word: it guessed none of {total}.", [table])


def _row(word: PronouncedWord) -> list[Cell]:
    """Show the words that a number or a code may be read as, and the phones of any other word."""
    is_read_out = word.source != "given" and word.readings[0] != word.word.lower()
    ways = [word.ipa or "none", *word.also]
    if is_read_out and any(" " in reading for reading in word.readings):
        ways = [f'"{reading}"' if reading else "nothing" for reading in word.readings]
    return [InLanguage(word.word, word.language), word.source, some_of(ways, LISTED)]
