"""The texts that Whisper is asked to score, so that only what was *said* counts against a clip.

A likelihood also pays for spelling, letter case and punctuation. So the expected text is written the way
Whisper wrote it wherever the two sound alike, and is tried in several spellings where they do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from evalkit.readings import WordLikelihood
from evalkit.text.align import Span
from evalkit.text.tokenized import TokenizedText
from evalkit.text.transcripts import written_text

SHORT_TEXT_WORDS = 3
"""Without a sentence around them, Whisper is unsure of these words' case even when it hears them."""
SPOKEN_FORMS = 2


@dataclass(frozen=True)
class Phrase:
    """A text to score, and the character at which each of its parts starts and ends."""

    text: str
    parts: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class _Piece:
    words: range
    separator: str
    spellings: tuple[str, ...]


class Question:
    """The phrases to score for some of a text's words, and how their scores give one for each word."""

    def __init__(self, tokenized: TokenizedText, heard: TokenizedText, spans: Sequence[Span]) -> None:
        self._spans = spans
        self._pieces = _pieces(tokenized, heard, spans)
        self._rows = max((len(piece.spellings) for piece in self._pieces), default=0)
        self.phrases = [
            _phrase([(piece.separator, _spelling(piece, row)) for piece in self._pieces])
            for row in range(self._rows)
        ]
        self._disputed = [span for span in spans if span.kind != "same"]
        self._heard = [index for span in spans for index in span.heard]
        if self._pieces and self._disputed and self._heard:
            self.phrases.append(
                _phrase([(_separator(heard, i), heard.words[i].written) for i in self._heard])
            )

    def answer(self, scores: Sequence[np.ndarray]) -> dict[int, WordLikelihood]:
        """Combine the scores of `phrases` into the likelihood of each word, by its index in the text."""
        logp: dict[int, float] = {}
        for column, piece in enumerate(self._pieces):
            spelled: dict[str, list[float]] = {}
            for row in range(self._rows):
                spelled.setdefault(_spelling(piece, row), []).append(scores[row][column])
            total = min(float(reduce(np.logaddexp, map(max, spelled.values()))), 0.0)
            logp |= dict.fromkeys(piece.words, total)
        heard = dict(zip(self._heard, scores[-1], strict=True)) if len(scores) > self._rows else {}
        rivals: dict[int, float] = {}
        for span in self._disputed if logp else ():
            # Extra words make the word after them unlikely, or else the end of the text.
            for index in span.expected or [min(span.expected.start, max(logp))]:
                rivals[index] = rivals.get(index, 0.0) + float(sum(heard[i] for i in span.heard))
        return {index: WordLikelihood(value, rivals.get(index)) for index, value in logp.items()}


def _pieces(tokenized: TokenizedText, heard: TokenizedText, spans: Sequence[Span]) -> list[_Piece]:
    pieces = []
    in_step = True
    for span in spans:
        if span.kind == "same":
            separator = _separator(heard, span.heard.start) if span.heard else " "
            if not in_step and not separator.endswith(" "):
                separator = _separator(tokenized, span.expected.start)
            spellings = [written_text(heard, span.heard)]
            if len(tokenized.words) <= SHORT_TEXT_WORDS:
                spellings += _cases(spellings[0], written_text(tokenized, span.expected))
            if span.expected:
                pieces.append(_Piece(span.expected, separator, tuple(dict.fromkeys(spellings))))
        else:
            pieces += [_disputed_piece(tokenized, heard, span, index) for index in span.expected]
        in_step = span.kind == "same"
    return pieces


def _disputed_piece(tokenized: TokenizedText, heard: TokenizedText, span: Span, index: int) -> _Piece:
    word = tokenized.words[index]
    separator = _separator(tokenized, index)
    if span.heard and index == span.expected.start and _separator(heard, span.heard.start).endswith(" "):
        separator = _separator(heard, span.heard.start)
    spoken = [form for form in word.forms[:SPOKEN_FORMS] if form]
    return _Piece(range(index, index + 1), separator, tuple(dict.fromkeys(_cases(word.written, *spoken))))


def _cases(*spellings: str) -> list[str]:
    return [cased for text in spellings for cased in (text, text[:1].upper() + text[1:], text.lower())]


def _spelling(piece: _Piece, row: int) -> str:
    return piece.spellings[row if row < len(piece.spellings) else 0]


def _separator(tokenized: TokenizedText, index: int) -> str:
    """Return the spaces and punctuation before a word."""
    if 0 < index < len(tokenized.words):
        return tokenized.text[tokenized.words[index - 1].end : tokenized.words[index].start]
    return " "


def _phrase(pieces: Sequence[tuple[str, str]]) -> Phrase:
    text, parts = "", []
    for separator, spelling in pieces:
        # Whisper starts with a space, except in scripts that have none.
        text += separator if text else " " * (spelling[:1] < "\u2e80" or spelling[:1] >= "\uac00")
        parts.append((len(text), len(text) + len(spelling)))
        text += spelling
    return Phrase(text, tuple(parts))
