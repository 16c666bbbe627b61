"""A transcript set against the text, in the form that a run folder keeps."""

from collections.abc import Sequence

from evalkit.readings import Difference, WhisperReading
from evalkit.text.align import Kind, Span
from evalkit.text.edits import character_edits, word_edits
from evalkit.text.tokenized import TokenizedText

_JOINED: dict[tuple[Kind, Kind], Kind] = {
    ("missing", "missing"): "missing",
    ("extra", "extra"): "extra",
    ("changed", "extra"): "changed",
    ("extra", "changed"): "changed",
}


def compare(text: TokenizedText, heard: TokenizedText, spans: Sequence[Span]) -> WhisperReading:
    """What the transcript alone can tell. A run of lost or extra words is one difference."""
    joined: list[Span] = []
    for span in spans:
        if joined and (kind := _JOINED.get((joined[-1].kind, span.kind))):
            last = joined.pop()
            span = Span(
                kind,
                range(last.expected.start, span.expected.stop),
                range(last.heard.start, span.heard.stop),
            )
        joined.append(span)
    differences = tuple(
        Difference(span.kind, span.expected.start, len(span.expected), stretch(heard, span.heard))
        for span in joined
        if span.kind != "same"
    )
    edits = word_edits(text, heard), character_edits(text, heard)
    return WhisperReading(heard.text, text.language, heard.text, differences, *edits)


def stretch(tokenized: TokenizedText, words: range) -> str:
    """These words as they are written, with what stands between them."""
    return tokenized.text[tokenized.words[words[0]].start : tokenized.words[words[-1]].end] if words else ""
