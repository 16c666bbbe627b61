"""What each class of spoken form may be read as, and what it may not, in the ten languages."""

from pathlib import Path

import pytest
import regex

from evalkit.text.align import align_words
from evalkit.text.tokenized import tokenize

TABLE = Path(__file__).with_name("readings_by_class.txt").read_text(encoding="utf-8")
ROWS = [row.split(" | ") for row in TABLE.splitlines() if not row.startswith("#")]


def cases(column):
    return [(row[0], row[1], reading) for row in ROWS for reading in row[column].split("; ")]


def matches(language, marked, reading):
    text, transcript = regex.sub("[⟨⟩]", "", marked), regex.sub("⟨.*⟩", reading, marked)
    spans = align_words(tokenize(text, language), tokenize(transcript, language, heard=True))
    return all(span.kind == "same" for span in spans)


@pytest.mark.parametrize(("language", "text", "reading"), cases(2))
def test_a_right_reading_matches(language, text, reading):
    assert matches(language, text, reading)


@pytest.mark.parametrize(("language", "text", "reading"), cases(3))
def test_a_wrong_reading_differs(language, text, reading):
    assert not matches(language, text, reading)
