"""Tell a recording with a talker on each channel, such as a call, from ordinary stereo."""

from typing import IO, NamedTuple

import numpy as np

from evalkit.audio.activity import find_activity
from evalkit.audio.frames import HZ, STEP_S, decibels
from evalkit.audio.sliding import moving_mean
from evalkit.audio.wav import Audio, Decoder, open_decoder

QUIETEST_CHANNEL_DB = -35.0
"""A channel this far below the loudest is too faint to disturb it."""
BAND = (HZ > 100) & (HZ < 2500)
FLOOR_DB = -32.0
"""Sound in one bin below this level is ignored, since it is mostly noise."""
SYLLABLE_FRAMES, FORMANT_BINS = 31, 25
LONGEST_DELAY_S = 1.0
SAME_SPEECH = 0.2
"""The least correlation of two channels' details if they hold the same speech, even in different rooms."""
LOUD_DB = -8.0
LEAD_DB, BOTH_LEADS_DB = 6.0, 24.0
"""In a call, each channel is at times this much louder than the other, and the two leads add up to this."""
PARTS, BLOCK_S = 12, 5
"""A recording is divided into this many parts, and each channel's loudest block in each part is compared."""


class Spoken(NamedTuple):
    level_db: np.ndarray
    details: np.ndarray
    """The spectrogram at unit length, without what changes slowly in time or in frequency.

    Any two voices share much of that.
    """


def is_call(wav: IO[bytes]) -> bool:
    """Return whether two channels of a WAV file both hold speech, and not the same."""
    with open_decoder(wav) as file:
        return (
            file.channels > 1 and file.frames > 0 and _hold_different_speech(_excerpt(file), file.samplerate)
        )


def _excerpt(file: Decoder) -> np.ndarray:
    """Return the blocks to compare, by channel. They hold the whole of a clip of up to a minute."""
    size = BLOCK_S * file.samplerate
    starts = range(0, file.frames, size)
    chosen = []
    for part in np.array_split(starts, min(PARTS, len(starts))):
        loudest: dict[int, tuple[float, int, np.ndarray]] = {}
        for start in part:
            block = file.read(min(size, file.frames - start), "float32", always_2d=True).T.copy()
            for channel, power in enumerate(block.var(axis=1)):
                if channel not in loudest or power > loudest[channel][0]:
                    loudest[channel] = power, start, block
        blocks = {start: block for _, start, block in loudest.values()}
        chosen += [blocks[start] for start in sorted(blocks)]
    return np.hstack(chosen)


def _hold_different_speech(channels: np.ndarray, rate: int) -> bool:
    if not np.isfinite(channels).all():
        return False
    sizes = channels.std(axis=1)
    audible = np.flatnonzero(sizes > sizes.max() * 10 ** (QUIETEST_CHANNEL_DB / 20))
    if len(audible) < 2:
        return False
    spoken = filter(None, (_speech_in(Audio(channels[channel], rate)) for channel in audible))
    first = next(spoken, None)
    return first is not None and any(_differ(first, other) for other in spoken)


def _speech_in(audio: Audio) -> Spoken | None:
    activity = find_activity(audio)
    if activity is None or not activity.is_speech:
        return None
    details = decibels(activity.frames.power[:, BAND] + 10 ** (FLOOR_DB / 10))
    details -= moving_mean(details, SYLLABLE_FRAMES)
    details -= moving_mean(details.T, FORMANT_BINS).T
    return Spoken(activity.frames.level_db, np.ascontiguousarray(details / np.linalg.norm(details)))


def _differ(first: Spoken, second: Spoken) -> bool:
    """Compare two channels at the delay that suits them best."""
    count = len(first.level_db)
    longest = min(round(LONGEST_DELAY_S / STEP_S), count - 1)
    overlaps = [
        (slice(max(delay, 0), count + min(delay, 0)), slice(max(-delay, 0), count - max(delay, 0)))
        for delay in range(-longest, longest + 1)
    ]
    correlations = [np.vdot(first.details[a], second.details[b]) for a, b in overlaps]
    if max(correlations) < SAME_SPEECH:
        return True
    # Each side of a call may hold the other's echo, which correlates too.
    a, b = overlaps[int(np.argmax(correlations))]
    levels = first.level_db[a], second.level_db[b]
    leads = _lead_db(*levels), _lead_db(*levels[::-1])
    return min(leads) > LEAD_DB and sum(leads) > BOTH_LEADS_DB


def _lead_db(level_db: np.ndarray, other_db: np.ndarray) -> float:
    """Return how much louder a channel is than the other, in at least a third of its loud frames."""
    leads = (level_db - other_db)[level_db > LOUD_DB]
    return float(np.quantile(leads, 2 / 3)) if len(leads) else 0.0
