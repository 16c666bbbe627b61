"""Helpers for the tests of one language's words."""

from evalkit.text.align import align_words
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import tokenize


def pairs(table):
    return [tuple(row.strip().split("|")) for row in table.strip().split(";")]


def matches(text, transcript, language, pronunciations=None):
    """Return whether a transcript has no difference from the text."""
    expected = tokenize(text, language, pronunciations or {})
    heard = tokenize(transcript, language, pronunciations or {}, heard=True)
    return all(span.kind == "same" for span in align_words(expected, heard))


def usual_phones(text, language):
    return " ".join(phone for word in tokenize(text, language).words for phone in word.pronunciations[0])


def accepts(text, phones, language):
    """Return whether the phones are a reading of the text, within the language's tolerances."""
    phone_set = find_language(language).phone_set
    words = phone_set.variants([word.pronunciations for word in tokenize(text, language).words])

    def rests(said, way):
        fits = len(said) >= len(way) and all(said[i] in phone_set.accepted(way, i) for i in range(len(way)))
        return [said[len(way) :]] if fits else []

    remaining = {tuple(phones.split())}
    for ways in words:
        remaining = {rest for said in remaining for way in ways for rest in rests(said, way)}
    return () in remaining
