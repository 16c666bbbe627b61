"""Speech that no word of the text accounts for: between the words, and at both ends."""

from collections.abc import Sequence

import numpy as np

from evalkit.listeners.phonemes.forward_sums import ANYTHING, Spelling, likelihoods
from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.listeners.phonemes.sounds import SoundMeter
from evalkit.readings import Copy, Gap, Sound

WORTH_NAMING_NATS = 2.0
LONGEST_COPY_WORDS = 4
MAX_COPY_PHONES = 24


def measure_gaps(
    frames: PhoneFrames, gaps: Sequence[range], words: Sequence[Spelling], meter: SoundMeter | None
) -> list[Gap]:
    """Measure the speech in each gap. `gaps` holds the rows before each of `words`, and after the last."""
    vowels = [frames.phone_set.columns[phone] for phone in frames.phone_set.vowels]
    no_vowel = np.log(np.maximum(1 - np.exp(frames.logp[:, vowels]).sum(1), 1e-6))
    greedy = frames.greedy()
    measured = []
    for index, rows in enumerate(gaps):
        sound = meter.measure(frames, rows) if meter else Sound()
        if not rows or ANYTHING in words[max(index - 1, 0) : index + 1]:
            measured.append(Gap(sound=sound))
            continue
        logp = frames.logp[rows.start : rows.stop]
        nats = -float(logp[:, 0].sum())
        heard = [(row, phone) for row, phone in greedy if row in rows]
        measured.append(
            Gap(
                phones=tuple(phone for _, phone in heard),
                at_s=frames.clip_time_s(heard[0][0] if heard else rows.start),
                nats=round(nats, 2),
                vowel_nats=round(-float(no_vowel[rows.start : rows.stop].sum()), 2),
                copy=_likeliest_copy(logp, words, index, nats) if nats > WORTH_NAMING_NATS else None,
                length_s=round(frames.time_s(rows.stop) - frames.time_s(rows.start), 2),
                sound=sound,
            )
        )
    return measured


def _likeliest_copy(logp: np.ndarray, words: Sequence[Spelling], index: int, nats: float) -> Copy | None:
    """Find the neighbouring words, or the start of one, that these rows sound most like."""
    runs = [
        (first, count)
        for count in range(1, LONGEST_COPY_WORDS + 1)
        for first in (index - count, index)
        if first >= 0 and first + count <= len(words)
    ]
    candidates = {
        (first, count, True): sum(words[first : first + count], start=ANYTHING[:0]) for first, count in runs
    }
    candidates = {key: spelling for key, spelling in candidates.items() if spelling}
    starts = words[index][:MAX_COPY_PHONES] if index < len(words) else ()
    keys = [*candidates, *[(index, 1, False)] * len(starts[:-1])]
    if not keys:
        return None
    scores = likelihoods(logp, [*candidates.values(), *(starts[:size] for size in range(1, len(starts)))])
    best = int(scores.argmax())
    gain = round(float(scores[best]) + nats, 2)
    return Copy(*keys[best], gain) if gain > 0 else None
