"""Each word of a text, scored against the phones that were heard."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from evalkit.listeners.phonemes.ctc import (
    ANYTHING,
    Placement,
    gain_of_a_start,
    gains_without,
    gaps_between,
    likelihoods,
    place_words,
)
from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.listeners.phonemes.gaps import measure_gaps
from evalkit.listeners.phonemes.other_readings import fit_other_reading
from evalkit.listeners.phonemes.rivals import weigh_rivals
from evalkit.listeners.phonemes.sounds import SoundMeter
from evalkit.readings import PhonemeReading, PhoneScores, WordPhones
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones
from evalkit.text.tokens import Word

STRAY_BEYOND_ROWS = 8
"""A phone further than this from every word is part of none."""
LOST_PART_PHONES = range(2, 6)
"""The lengths of the digit, letter or syllable that may be lost from a unit such as a telephone number."""
MAX_RIVALLED_PHONES = 80
"""A longer unit, such as a web address, gets no rivals, because their cost grows with its length cubed."""


def score_words(
    frames: PhoneFrames, words: Sequence[Word], meter: SoundMeter | None = None
) -> PhonemeReading:
    """Align the words with the frames, and score each word, each gap and the ending.

    A word with no pronunciation gets no scores. Without a `meter`, the signal is not measured.
    """
    phone_set = frames.phone_set
    ways = phone_set.variants([word.pronunciations or ((),) for word in words])
    spellings = [
        [phone_set.accepted_columns(phones) for phones in variants] if word.pronunciations else [ANYTHING]
        for word, variants in zip(words, ways, strict=True)
    ]
    placements = place_words(frames.logp, spellings)
    heard, strays = _assign_to_words(frames.greedy(), placements)
    chosen = [variants[place.choice] for variants, place in zip(spellings, placements, strict=True)]
    lost = gains_without(frames.logp, chosen, placements)
    scored = []
    for index, (word, variants, place) in enumerate(zip(words, ways, placements, strict=True)):
        logp = frames.logp[place.window.start : place.window.stop]
        placed = WordPhones(
            expected=_in_full(phone_set, variants[place.choice], variants),
            heard=tuple(phone for _, phone in heard[index]),
            heard_at_s=tuple(frames.clip_time_s(row) for row, _ in heard[index]),
            start_s=frames.clip_time_s(place.frames.start),
            end_s=frames.clip_time_s(place.frames.stop),
            stray_before=tuple(strays[index]),
            stray_after=tuple(strays[-1]) if index == len(words) - 1 else (),
            guessed=word.guessed,
            given=word.given,
        )
        if word.pronunciations:
            scores = _scores(frames, word, variants, place, lost[index])
            other = fit_other_reading(phone_set, logp, word, placed.expected)
            scored.append(replace(placed, scores=scores, other_reading=other))
        else:
            scored.append(replace(placed, expected=placed.heard))
    gap_rows = gaps_between(placements, len(frames.logp))
    gaps = measure_gaps(frames, gap_rows, chosen)
    if meter:
        scored = [
            replace(word, sound=meter.measure(frames, place.frames))
            for word, place in zip(scored, placements, strict=True)
        ]
        gaps = [
            replace(gap, sound=meter.measure(frames, rows)) for gap, rows in zip(gaps, gap_rows, strict=True)
        ]
    ending = meter.ending if meter else None
    return PhonemeReading(frames.tokens, False, tuple(scored), gaps=tuple(gaps), ending=ending)


def _in_full(phone_set: PhoneSet, chosen: Phones, ways: Sequence[Phones]) -> Phones:
    """Return the pronunciation that `chosen` was shortened from, or else `chosen` itself."""
    return next((phones for phones in ways if chosen in phone_set.shortenings(phones)), chosen)


def _scores(
    frames: PhoneFrames, word: Word, ways: Sequence[Phones], place: Placement, lost: float
) -> PhoneScores:
    phone_set, best = frames.phone_set, ways[place.choice]
    logp, inside = (frames.logp[rows.start : rows.stop] for rows in (place.window, place.frames))
    word_logp = min(float(torch.tensor(place.logps).logsumexp(0)), 0.0)
    is_short = len(best) <= MAX_RIVALLED_PHONES
    any_rival, rival = weigh_rivals(phone_set, logp, best * is_short, ways)
    has_parts = " " in word.forms[0] and is_short
    if has_parts and (shorter := [way for way in _lost_parts(phone_set, best) if way not in ways]):
        shorter_logps = likelihoods(logp, list(map(phone_set.accepted_columns, shorter)))
        lost = max(lost, round(float(shorter_logps.max()) - word_logp, 2))
    misfit = float(inside.amax(1).sum() - likelihoods(inside, [phone_set.accepted_columns(best)])[0])
    return PhoneScores(
        logp=round(word_logp, 3),
        margin=round(word_logp - any_rival, 3),
        rival=rival,
        lost_nats=lost,
        misfit_nats=round(max(misfit, 0.0), 2),
        cut_nats=gain_of_a_start(logp, phone_set.accepted_columns(best)),
    )


def _lost_parts(phone_set: PhoneSet, phones: Phones) -> Iterator[Phones]:
    """Yield the phones without each stretch that could be one spoken word."""
    for size in LOST_PART_PHONES:
        for start in range(len(phones) - size + 1):
            if set(phones[start : start + size]) & set(phone_set.vowels):
                yield phones[:start] + phones[start + size :]


def _assign_to_words(
    greedy: Sequence[tuple[int, str]], placements: Sequence[Placement]
) -> tuple[list[list[tuple[int, str]]], list[list[str]]]:
    """Assign each heard phone, with its row, to the nearest word.

    The second result holds the stray phones before each word and after the last.
    """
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
