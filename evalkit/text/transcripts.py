"""The comparison of a transcript with the text, in the form that a run folder stores."""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import Indel

from evalkit.readings import Difference, WhisperReading
from evalkit.text.align import Kind, Span
from evalkit.text.edits import character_edits, word_edits
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText

_JOINED: dict[tuple[Kind, Kind], Kind] = {
    ("missing", "missing"): "missing",
    ("extra", "extra"): "extra",
    ("changed", "extra"): "changed",
    ("extra", "changed"): "changed",
}


def compare(text: TokenizedText, heard: TokenizedText, spans: Sequence[Span]) -> WhisperReading:
    """Build a reading without its likelihoods. A run of lost or extra words is one difference."""
    joined: list[Span] = []
    for span in spans:
        if joined and (kind := _JOINED.get((joined[-1].kind, span.kind))):
            span = joined.pop().joined(span, kind)
        joined.append(span)
    differences = tuple(
        Difference(
            span.kind,
            span.expected.start,
            len(span.expected),
            written_text(heard, span.heard),
            round(Indel.normalized_similarity(_sounds(text, span.expected), _sounds(heard, span.heard)), 2),
        )
        for span in joined
        if span.kind != "same"
    )
    edits = word_edits(text, heard, spans), character_edits(text, heard, spans)
    tones = tuple(_tone_differences(text, heard, spans))
    code = find_language(text.language).code
    return WhisperReading(heard.text, code, heard.text, differences, *edits, tone_differences=tones)


def _sounds(tokenized: TokenizedText, words: range) -> list[str]:
    """Return the usual phones of these words, with letters in place of those that are unknown."""
    ways = (tokenized.words[index].pronunciations or tokenized.words[index].forms for index in words)
    return [sound for options in ways for sound in options[0]]


def _tone_differences(
    text: TokenizedText, heard: TokenizedText, spans: Sequence[Span]
) -> Iterator[Difference]:
    language = find_language(text.language)
    for span in spans:
        if span.kind == "same" and len(span.expected) == len(span.heard) == 1:
            index = span.expected.start
            word, other = text.words[index], heard.words[span.heard.start]
            following = text.words[index + 1] if index + 1 < len(text.words) else None
            if word.forms[0] != other.forms[0] and language.tones_differ(word, other, following):
                yield Difference("changed", index, 1, other.written)


def written_text(tokenized: TokenizedText, words: range) -> str:
    """Return these words as they are written, with whatever stands between them."""
    return tokenized.text[tokenized.words[words[0]].start : tokenized.words[words[-1]].end] if words else ""
