"""Find the sentences of a text, and take some of its words out as a text of their own."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from evalkit.text.markup import plain

if TYPE_CHECKING:
    from evalkit.text.tokenized import TokenizedText

_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…]")
_MAYBE_SHORTENED = regex.compile(r"\p{Lu}\p{Ll}{0,2}\.")
"""The full stop of an initial, or of a title such as "Dr.", ends no sentence."""


def word_spans(text: str, words: Iterable[str]) -> list[tuple[int, int]]:
    """Return the characters at which each word of a text starts and ends. An absent word has no width."""
    spans, end = [], 0
    for word in words:
        found = text.find(word, end)
        start, end = (end, end) if found < 0 else (found, found + len(word))
        spans.append((start, end))
    return spans


def sentences_of(text: "TokenizedText", written: str = "") -> list[range]:
    """Return the indices of each sentence's words.

    `written` is the text with its markup, in which a line break ends a sentence too, as after a heading.
    """
    lines = word_spans(text.text, map(plain, written.splitlines()))
    line_starts = {start for start, end in lines if start < end}
    inside_asides = {index for first, after in text.asides for index in range(first + 1, after)}
    starts = [0]
    for index, (before, word) in enumerate(pairwise(text.words), 1):
        between = range(before.end, word.start + 1)
        has_mark = _SENTENCE_END.search(text.text, before.end, word.start)
        is_shortened = _MAYBE_SHORTENED.fullmatch(text.text, before.start, before.end + 1)
        is_marked = (has_mark and not is_shortened) or line_starts.intersection(between)
        if is_marked and not word.written.islower() and index not in inside_asides:
            starts.append(index)
    return [range(*pair) for pair in pairwise([*starts, len(text.words)])]


def excerpt(text: "TokenizedText", words: range) -> "TokenizedText":
    """Return these words with their punctuation. They keep the readings that they have in the whole text."""
    start, end = _edge_before(text, words.start), _edge_before(text, words.stop)
    return replace(
        text,
        text=text.text[start:end].rstrip(),
        words=tuple(
            replace(word, start=word.start - start, end=word.end - start)
            for word in text.words[words.start : words.stop]
        ),
        asides=tuple(
            (max(first, words.start) - words.start, min(after, words.stop) - words.start)
            for first, after in text.asides
            if first < words.stop and after > words.start
        ),
    )


def _edge_before(text: "TokenizedText", index: int) -> int:
    """Return the character at which a word starts, together with any opening punctuation."""
    if not 0 < index < len(text.words):
        return len(text.text) if index else 0
    start = text.words[index].start
    space = text.text.rfind(" ", text.words[index - 1].end, start)
    return start if space < 0 else space + 1
