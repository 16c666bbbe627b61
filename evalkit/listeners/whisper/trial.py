"""Comparing one text with a clip's transcript: the phrases to score, and the reading that results."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from evalkit.listeners.whisper.phrases import Question
from evalkit.readings import WhisperReading, WordLikelihood
from evalkit.text.align import Span, align_words
from evalkit.text.language_table import find_language
from evalkit.text.tokenized import TokenizedText, tokenize
from evalkit.text.transcripts import compare
from evalkit.workers import spread

if TYPE_CHECKING:  # Workers need not import Whisper.
    from evalkit.listeners.whisper.decoding import Transcript

CACHED_COMPARISONS = 500
WORD_S = 0.4
_SAID_AGAIN = re.compile(r"\b(\w+(?: \w+){0,7}) \1\b")

_Compared = tuple[WhisperReading, list[Question]]


@dataclass(frozen=True)
class Window:
    """Up to 30 s of a clip, as Whisper wrote it with the language forced, and with it detected."""

    forced: "Transcript"
    unforced: "Transcript"


class Trial:
    def __init__(self, text: TokenizedText, windows: Sequence[Window], compared: _Compared) -> None:
        self.text = text
        self._windows = windows
        self._compared, self.questions = compared
        """One for each window."""
        self._likelihoods: dict[int, WordLikelihood] = {}

    def answer(self, window: int, scores: Sequence[np.ndarray]) -> None:
        self._likelihoods |= self.questions[window].answer(scores)

    def reading(self) -> WhisperReading:
        """Return the reading. Every question that has phrases must have been answered."""
        text, windows = self.text, self._windows
        forced_code = find_language(text.language).code
        languages = (window.forced.detected_language for window in windows)
        transcripts = (transcript for window in windows for transcript in (window.forced, window.unforced))
        return replace(
            self._compared,
            transcript="".join(window.forced.text for window in windows),
            detected_language=next((code for code in languages if code != forced_code), forced_code),
            language_logp=min(window.forced.language_logp for window in windows),
            detected_transcript="".join(window.unforced.text for window in windows),
            likelihoods=tuple(self._likelihoods[index] for index in range(len(text.words))),
            loops=any(loops(transcript, text.text) for transcript in transcripts),
        )


def trials_of(requests: Sequence[tuple[TokenizedText, Sequence[Window]]], workers: int) -> list[Trial]:
    """Compare each text with the transcripts of its windows. Equal pairs are compared only once."""
    places: dict[tuple[TokenizedText, tuple[str, ...]], int] = {}
    pairs = ((text, tuple(window.forced.text for window in windows)) for text, windows in requests)
    request_places = [places.setdefault(pair, len(places)) for pair in pairs]
    sized = ((pair, WORD_S * len(pair[0].words) or WORD_S) for pair in places)
    compared = list(spread(_compare if workers else _compare_cached, sized, workers))
    return [Trial(*request, compared[place]) for request, place in zip(requests, request_places, strict=True)]


def _compare(pair: tuple[TokenizedText, tuple[str, ...]]) -> _Compared:
    text, transcripts = pair
    parts = [tokenize(transcript, text.language, heard=True) for transcript in transcripts]
    heard = _join(parts)
    spans = align_words(text, heard)
    questions = [Question(text, heard, in_window) for in_window in _spans_by_window(spans, parts)]
    return compare(text, heard, spans), questions


_compare_cached = lru_cache(maxsize=CACHED_COMPARISONS)(_compare)
"""The two Whisper models mostly write the same transcript, and so do many samples of one text."""


def loops(transcript: "Transcript", text: str) -> bool:
    """Return whether a transcript never ends, or repeats a word or phrase that the text does not."""
    repeats = _repeats(transcript.text)
    return not transcript.finished or bool(repeats and repeats - _repeats(text))


@lru_cache(maxsize=CACHED_COMPARISONS)
def _repeats(text: str) -> frozenset[str]:
    return frozenset(_SAID_AGAIN.findall(" ".join(re.findall(r"\w+", text.casefold()))))


def _join(parts: Sequence[TokenizedText]) -> TokenizedText:
    text, words = f"{parts[0].text} ", list(parts[0].words)
    for part in parts[1:]:
        words += [
            replace(word, start=word.start + len(text), end=word.end + len(text)) for word in part.words
        ]
        text += f"{part.text} "
    return TokenizedText(text, parts[0].language, tuple(words))


def _spans_by_window(spans: Sequence[Span], parts: Sequence[TokenizedText]) -> list[list[Span]]:
    """Give each span to the window in which it was heard, and a missing word to the window after it."""
    ends = list(accumulate(len(part.words) for part in parts))
    shares: list[list[Span]] = [[] for _ in parts]
    for span in spans:
        shares[min(bisect_right(ends, span.heard.start), len(parts) - 1)].append(span)
    return shares
