"""List how the judge expects the words of a suite to be said. No model is loaded."""

from dataclasses import dataclass
from typing import Literal

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.text.language_table import find_language, whole_tag
from evalkit.text.tokenized import tokenize
from evalkit.text.tokens import Word

Source = Literal["guessed", "given", "dictionary"]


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
