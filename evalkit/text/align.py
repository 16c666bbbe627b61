"""Word-by-word alignment of a transcript with the text that should have been said."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz, process

from evalkit.text.matching import Matches, find_matches
from evalkit.text.tokenized import TokenizedText

Kind = Literal["same", "changed", "missing", "extra"]

# The fewest edits always win. The small costs choose among equals: more words the same, then similar words
# paired, then short matches, then symbols spoken.
_EDIT = 10**9
_CHANGE = 1000
_UNLIKENESS = 10
_RUN_WORD = 2
_UNSPOKEN = 5


@dataclass(frozen=True)
class Span:
    """Words of the text and the words heard in their place, as indices into each text's words.

    A word that may go unspoken, and did, is "same" with nothing on the other side.
    """

    kind: Kind
    expected: range
    heard: range

    def joined(self, following: "Span", kind: Kind) -> "Span":
        """Return one span that covers this one and the next."""
        expected = range(self.expected.start, following.expected.stop)
        return Span(kind, expected, range(self.heard.start, following.heard.stop))


def align_words(expected: TokenizedText, heard: TokenizedText) -> tuple[Span, ...]:
    """Align two texts with the fewest changed, missing or extra words. The spans cover both, in order."""
    table = _Table(expected, heard, find_matches(expected, heard))
    return _widen_changes(list(table.path())[::-1], expected, heard)


class _Table:
    """The least cost of aligning each prefix of the text with each prefix of the transcript."""

    def __init__(self, expected: TokenizedText, heard: TokenizedText, matches: Matches) -> None:
        self.matches = matches
        self.drop, self.add = _skip_costs(expected), _skip_costs(heard)
        forms = ([word.forms[0] for word in side.words] for side in (expected, heard))
        self.likeness = process.cdist(*forms, scorer=fuzz.ratio, dtype=np.uint8)
        self.aside_starts = {end: start for start, end in expected.asides}
        added = np.concatenate(([0], np.cumsum(self.add)))
        self.cost = np.empty((len(self.drop) + 1, len(added)), dtype=np.int64)
        self.cost[0] = added
        for i in range(1, len(self.cost)):
            row = self.cost[i - 1] + self.drop[i - 1]
            row[1:] = np.minimum(row[1:], self.cost[i - 1, :-1] + self._pair_costs(i - 1))
            for start, heard_start, j in matches.runs.get(i, ()):
                row[j] = min(row[j], self._after_run(start, i, heard_start, j))
            if i in self.aside_starts:
                row = np.minimum(row, self.cost[self.aside_starts[i]] + _UNSPOKEN)
            self.cost[i] = np.minimum.accumulate(row - added) + added

    def path(self) -> Iterator[Span]:
        """Yield the spans of the cheapest alignment, last first."""
        i, j = len(self.drop), len(self.add)
        while i or j:
            span = self._last_span(i, j)
            yield span
            i, j = span.expected.start, span.heard.start

    def _pair_costs(self, i: int) -> NDArray[np.int64]:
        changed = _EDIT + _CHANGE + _UNLIKENESS * (100 - self.likeness[i].astype(np.int64))
        return np.where(self.matches.single[i], 0, changed)

    def _after_run(self, start: int, i: int, heard_start: int, j: int) -> int:
        return int(self.cost[start, heard_start]) + _RUN_WORD * (i - start + j - heard_start - 2)

    def _last_span(self, i: int, j: int) -> Span:
        # Skips come first, so that of two equal readings the later is the repeat.
        cost = self.cost[i, j]
        if j and cost == self.cost[i, j - 1] + self.add[j - 1]:
            return Span("extra" if self.add[j - 1] == _EDIT else "same", range(i, i), range(j - 1, j))
        if i and cost == self.cost[i - 1, j] + self.drop[i - 1]:
            return Span("missing" if self.drop[i - 1] == _EDIT else "same", range(i - 1, i), range(j, j))
        if i in self.aside_starts and cost == self.cost[self.aside_starts[i], j] + _UNSPOKEN:
            return Span("same", range(self.aside_starts[i], i), range(j, j))
        for start, heard_start, end in sorted(self.matches.runs.get(i, ())):
            if end == j and cost == self._after_run(start, i, heard_start, j):
                return Span("same", range(start, i), range(heard_start, j))
        return Span(
            "same" if self.matches.single[i - 1, j - 1] else "changed", range(i - 1, i), range(j - 1, j)
        )


def _skip_costs(tokenized: TokenizedText) -> NDArray[np.int64]:
    """Return the cost of skipping each word. An aside is optional only as a whole."""
    in_asides = {index for start, end in tokenized.asides for index in range(start, end)}
    optional = [
        "" in word.forms and not (index in in_asides and word.written[-1].isalnum())
        for index, word in enumerate(tokenized.words)
    ]
    return np.where(optional, _UNSPOKEN, _EDIT).astype(np.int64)


def _widen_changes(spans: list[Span], expected: TokenizedText, heard: TokenizedText) -> tuple[Span, ...]:
    """Merge a changed word with a missing or extra neighbour that is part of it: London as "Long din"."""

    widened: list[Span] = []
    for span in spans:
        while widened and {widened[-1].kind, span.kind} in ({"changed", "missing"}, {"changed", "extra"}):
            last = widened[-1]
            both = last.joined(span, "changed")
            if not _fits_better(both, last if last.kind == "changed" else span, expected, heard):
                break
            span = both
            widened.pop()
        widened.append(span)
    return tuple(widened)


def _fits_better(wide: Span, narrow: Span, expected: TokenizedText, heard: TokenizedText) -> bool:
    """Return whether the two sides of `wide` are closer, in their letters or their count of spoken words."""

    def fit(span: Span) -> tuple[float, int]:
        said, got = _spoken(expected, span.expected), _spoken(heard, span.heard)
        return fuzz.ratio("".join(said), "".join(got)), -abs(len(said) - len(got))

    return any(new > old for new, old in zip(fit(wide), fit(narrow), strict=True))


def _spoken(tokenized: TokenizedText, words: range) -> list[str]:
    return [part for index in words for part in tokenized.words[index].forms[0].split()]
