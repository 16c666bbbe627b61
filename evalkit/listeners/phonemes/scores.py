"""Each word of a text, scored against the phones that were heard."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from evalkit.listeners.phonemes.ctc import Placement, Spelling, likelihoods, place_words
from evalkit.listeners.phonemes.frames import COLUMNS, PhoneFrames
from evalkit.readings import PhoneScores, WordPhones
from evalkit.text.english.tolerance import accepted, may_drop, shortenings, ways_to_say
from evalkit.text.phones import ENGLISH_PHONES, Phones
from evalkit.text.tokenized import Word

STRAY_BEYOND_ROWS = 8
"""A phone further than this from every word is part of none."""


def score_words(
    frames: PhoneFrames,
    words: Sequence[Word],
    letters: Sequence[float] | None,
    offset_s: float,
    frame_s: float,
) -> tuple[WordPhones, ...]:
    """`letters` holds a second opinion on each word, from a head that spells."""
    ways = ways_to_say([word.pronunciations for word in words])
    placements = place_words(frames.logp, [[_spelling(phones) for phones in own] for own in ways])
    heard, strays = _share_out(frames.greedy(), placements)
    edges = (*frames.frame_of_row, frames.frame_of_row[-1] + 1)
    clock = [round(max(offset_s + frame * frame_s, 0.0), 2) for frame in edges]
    return tuple(
        WordPhones(
            expected=_in_full(own[place.choice], own),
            heard=tuple(phone for _, phone in heard[index]),
            heard_at_s=tuple(clock[row] for row, _ in heard[index]),
            start_s=clock[place.frames.start],
            end_s=clock[place.frames.stop],
            scores=_scores(frames.logp, own, place, letters[index] if letters else None),
            stray_before=tuple(strays[index]),
            stray_after=tuple(strays[-1]) if index == len(words) - 1 else (),
        )
        for index, (own, place) in enumerate(zip(ways, placements, strict=True))
    )


def _in_full(chosen: Phones, ways: Sequence[Phones]) -> Phones:
    return next((phones for phones in ways if chosen in shortenings(phones)), chosen)


def _scores(logp: Tensor, ways: Sequence[Phones], place: Placement, letters: float | None) -> PhoneScores:
    best = ways[place.choice]
    rivals = {phones: spelling for phones, spelling in _one_edit_away(best) if phones not in ways}
    scores = likelihoods(logp[place.window.start : place.window.stop], list(rivals.values()))
    own = min(float(torch.tensor(place.logps).logsumexp(0)), 0.0)
    margin = own - float(scores.logsumexp(0))
    return PhoneScores(round(own, 3), round(margin, 3), list(rivals)[int(scores.argmax())], letters)


@lru_cache(maxsize=10_000)
def _spelling(phones: Phones) -> Spelling:
    return tuple(frozenset(COLUMNS[phone] for phone in accepted(phones, i)) for i in range(len(phones)))


def _one_edit_away(phones: Phones) -> Iterator[tuple[Phones, Spelling]]:
    """Every change, loss and addition of one phone that good speech does not make."""
    spelling = _spelling(phones)
    for i in range(len(phones) + 1):
        beside = frozenset().union(*spelling[max(i - 1, 0) : i + 1])
        for phone in ENGLISH_PHONES:
            label = frozenset([COLUMNS[phone]])
            if not label & beside:
                yield (*phones[:i], phone, *phones[i:]), (*spelling[:i], label, *spelling[i:])
            if i < len(phones) and not label & spelling[i]:
                yield (*phones[:i], phone, *phones[i + 1 :]), (*spelling[:i], label, *spelling[i + 1 :])
        if i < len(phones) and not may_drop(phones, i):
            yield (*phones[:i], *phones[i + 1 :]), (*spelling[:i], *spelling[i + 1 :])


def _share_out(
    greedy: Sequence[tuple[int, str]], placements: Sequence[Placement]
) -> tuple[list[list[tuple[int, str]]], list[list[str]]]:
    """The phones of each word with their rows, and the stray ones before each word and after the last."""
    heard: list[list[tuple[int, str]]] = [[] for _ in placements]
    strays: list[list[str]] = [[] for _ in range(len(placements) + 1)]
    spans = [(index, place.frames) for index, place in enumerate(placements) if place.frames]
    for row, phone in greedy:
        distance, index, after = min(
            (
                (max(span.start - row, row - span.stop + 1, 0), index, row >= span.stop)
                for index, span in spans
            ),
            default=(0, 0, False),
        )
        if distance <= STRAY_BEYOND_ROWS:
            heard[index].append((row, phone))
        else:
            strays[index + after].append(phone)
    return heard, strays
