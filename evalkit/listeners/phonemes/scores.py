"""Each word of a text, scored against the phones that were heard."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from evalkit.listeners.phonemes.ctc import (
    Placement,
    gains_of_starts,
    gains_without,
    gaps_between,
    misfits,
    place_words,
)
from evalkit.listeners.phonemes.forward_sums import ANYTHING, Spelling, likelihoods
from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.listeners.phonemes.gaps import measure_gaps
from evalkit.listeners.phonemes.other_readings import fit_other_reading
from evalkit.listeners.phonemes.rivals import weigh_rivals
from evalkit.listeners.phonemes.sounds import SoundMeter
from evalkit.readings import PhonemeReading, PhoneScores, Sound, WordPhones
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
    scores = _scores(frames, words, ways, chosen, placements)
    scored = []
    for index, (word, variants, place) in enumerate(zip(words, ways, placements, strict=True)):
        logp = frames.logp[place.window.start : place.window.stop]
        phones = tuple(phone for _, phone in heard[index])
        expected = _in_full(phone_set, variants[place.choice], variants) if word.pronunciations else phones
        scored.append(
            WordPhones(
                expected=expected,
                heard=phones,
                heard_at_s=tuple(frames.clip_time_s(row) for row, _ in heard[index]),
                start_s=frames.clip_time_s(place.frames.start),
                end_s=frames.clip_time_s(place.frames.stop),
                scores=scores[index] if word.pronunciations else None,
                stray_before=tuple(strays[index]),
                stray_after=tuple(strays[-1]) if index == len(words) - 1 else (),
                guessed=word.guessed,
                other_reading=fit_other_reading(phone_set, logp, word, expected),
                sound=meter.measure(frames, place.frames) if meter else Sound(),
                given=word.given,
            )
        )
    gaps = measure_gaps(frames, gaps_between(placements, len(frames.logp)), chosen, meter)
    ending = meter.ending if meter else None
    return PhonemeReading(frames.tokens, False, tuple(scored), gaps=tuple(gaps), ending=ending)


def _in_full(phone_set: PhoneSet, chosen: Phones, ways: Sequence[Phones]) -> Phones:
    """Return the pronunciation that `chosen` was shortened from, or else `chosen` itself."""
    longer = (phones for phones in ways if len(phones) == len(chosen) + 1)
    return next((phones for phones in longer if chosen in phone_set.shortenings(phones)), chosen)


def _scores(
    frames: PhoneFrames,
    words: Sequence[Word],
    ways: Sequence[Sequence[Phones]],
    chosen: Sequence[Spelling],
    placements: Sequence[Placement],
) -> list[PhoneScores]:
    """Score the words, given all the ways to say each, and the spelling of the way that fits best."""
    phone_set, logp = frames.phone_set, frames.logp
    rivalled = [
        (place.window, best if len(best := own[place.choice]) <= MAX_RIVALLED_PHONES else (), own)
        for own, place in zip(ways, placements, strict=True)
    ]
    rivals = list(weigh_rivals(phone_set, logp, rivalled))
    lost, misfit, cut = (
        measure(logp, chosen, placements) for measure in (gains_without, misfits, gains_of_starts)
    )
    scores = []
    for index, (window, best, own) in enumerate(rivalled):
        word_logp = min(float(np.logaddexp.reduce(placements[index].logps)), 0.0)
        parts = _lost_parts(phone_set, best) if " " in words[index].forms[0] else ()
        if shorter := [phone_set.accepted_columns(way) for way in parts if way not in own]:
            shorter_logp = float(likelihoods(logp[window.start : window.stop], shorter).max())
            lost[index] = max(lost[index], round(shorter_logp - word_logp, 2))
        any_rival, rival = rivals[index]
        scores.append(
            PhoneScores(
                logp=round(word_logp, 3),
                margin=round(word_logp - any_rival, 3),
                rival=rival,
                lost_nats=lost[index],
                misfit_nats=misfit[index],
                cut_nats=cut[index],
            )
        )
    return scores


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
    stops = [span.stop for _, span in spans]
    for row, phone in greedy:
        following = bisect_right(stops, row)
        distance, index, after = min(
            (
                (max(span.start - row, row - span.stop + 1, 0), index, row >= span.stop)
                for index, span in spans[max(following - 1, 0) : following + 1]
            ),
            default=(0, 0, False),
        )
        if distance <= STRAY_BEYOND_ROWS:
            heard[index].append((row, phone))
        else:
            strays[index + after].append(phone)
    return heard, strays
