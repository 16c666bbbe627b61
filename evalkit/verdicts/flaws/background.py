"""The flaw `background`: hum, music or noise under the speech, or a long sound with no voice in it."""

from typing import Any

import numpy as np

from evalkit.audio.activity import ABOVE_NOISE_DB, SHORTEST_SOUND_FRAMES, Activity, runs_of
from evalkit.audio.sliding import moving_mean, padded, window_minima
from evalkit.readings import Stretch
from evalkit.records import Flaw, FlawKind
from evalkit.verdicts.flaws import overlap, pace
from evalkit.verdicts.flaws.evidence import TOO_SHORT, Check, Clip, Outcome, Unchecked

HIGHEST_FLOOR_DB = -22.0
SHORTEST_FLOOR_S = 1.2
"""The shortest steady sound that counts as a background. A word or two may sound without a break."""
FLOOR_FRAMES = 300
"""Speech falls quiet within this many frames, at a stop consonant if nowhere else."""
THROUGHOUT = 0.9
"""A floor that lasts this share of the speech's length is a background, even if it sounds like a voice."""
HIGHEST_NOISE_DB, FAINTEST_NOISE_DB = -20.0, -30.0
SHORTEST_NOISE_S = 0.9
"""Noise that lasts this long above the lower level, and reaches the higher, is no consonant or sigh."""
NOISE_BANDS, NOISE_FRAMES = 32, 50
STEADY_WITHIN_DB = 7.0
"""How far noise stays above its quietest moment, on average. A room's echoes rise and fall more."""
LONGEST_VOICELESS_S = 2.2
AUDIBLE_DB, SILENCE_DB = -40.0, -60.0
AUDIBLE_SHARE = 0.3
"""A stretch with no voice counts as a sound when more than this share of its frames is audible."""


def measure(activity: Activity) -> dict[str, Any]:
    voiceless = None if activity.whispered else _longest_voiceless_sound(activity)
    return {"floor": _highest_floor(activity), "noise": _loudest_noise(activity), "voiceless": voiceless}


def _highest_floor(activity: Activity) -> Stretch | None:
    """Find the few seconds whose quietest frame is loudest. Silent padding at either end is left out."""
    level_db = activity.frames.level_db
    sound = np.flatnonzero(level_db > SILENCE_DB)
    first, last = sound[0] + SHORTEST_SOUND_FRAMES, sound[-1] - SHORTEST_SOUND_FRAMES
    if last <= first:
        return None
    width = min(FLOOR_FRAMES, last - first)
    floors = window_minima(level_db[first:last], width)
    highest = int(floors.argmax())
    nearly_as_high = runs_of(floors > floors[highest] - ABOVE_NOISE_DB)
    start, end = next((start, end) for start, end in nearly_as_high if start <= highest < end)
    return activity.stretch(first + start, first + end + width - 1, floors[highest])


def _loudest_noise(activity: Activity) -> Stretch | None:
    """Find noise that comes or goes. Half a second shows it, since speech always leaves some bands quiet."""
    power, reach = activity.frames.power[:, 1:], NOISE_FRAMES // 2
    bands = np.einsum("fbi->fb", power.reshape(len(power), NOISE_BANDS, -1)) * NOISE_BANDS
    bands_db = 10 * np.log10(moving_mean(bands, SHORTEST_SOUND_FRAMES).clip(1e-10), dtype=np.float32)
    floors = window_minima(padded(bands_db, reach, reach - 1, -100), NOISE_FRAMES).mean(1)
    is_steady = moving_mean(bands_db.mean(1), NOISE_FRAMES) < floors + STEADY_WITHIN_DB
    noises = [
        activity.stretch(start - reach, end + reach - 1, floors[start:end][is_steady[start:end]].max())
        for start, end in runs_of(floors > FAINTEST_NOISE_DB)
        if is_steady[start:end].any()
    ]
    lasting = (noise for noise in noises if noise.length_s >= SHORTEST_NOISE_S)
    return max(lasting, key=lambda noise: noise.level_db, default=None)


def _longest_voiceless_sound(activity: Activity) -> Stretch | None:
    is_audible, sounds = activity.louder_than(AUDIBLE_DB), []
    for start, end in runs_of(~activity.voiced):
        audible = start + np.flatnonzero(is_audible[start:end])
        if len(audible) and len(audible) > AUDIBLE_SHARE * (audible[-1] - audible[0]):
            sounds.append((audible[0], audible[-1] + 1))
    return activity.longest(sounds)


def find(clip: Clip) -> Outcome:
    floor, noise, voiceless = clip.signal.floor, clip.signal.noise, clip.signal.voiceless
    is_noisy = noise is not None and noise.level_db > HIGHEST_NOISE_DB
    if floor and floor.length_s >= SHORTEST_FLOOR_S and floor.level_db > HIGHEST_FLOOR_DB:
        where = floor
        reason = (
            f"hum, music or noise from {floor.start_s:.1f} to {floor.end_s:.1f} s, "
            f"about {-floor.level_db:.0f} dB below the speech"
        )
    elif noise and is_noisy:
        where = noise
        reason = f"loud noise from {noise.start_s:.1f} to {noise.end_s:.1f} s"
    elif voiceless and voiceless.length_s > LONGEST_VOICELESS_S:
        where = voiceless
        reason = f"{where.length_s:.1f} s of breath or noise with no voice, from {where.start_s:.1f} s"
    else:
        # A short clip that falls quiet has nothing under it. One that does not may be a single sound.
        return None if floor and floor.level_db <= HIGHEST_FLOOR_DB else TOO_SHORT
    if pace.is_clearly_slowed(clip):  # Drawn-out vowels can pass for a hum.
        return Unchecked(pace.CHECK.hiding_reason)
    is_partial = where is floor and where.length_s < THROUGHOUT * clip.signal.speech_s
    if is_partial and not is_noisy and isinstance(clip.outcome_of(overlap.CHECK), Flaw):
        return Unchecked(overlap.CHECK.hiding_reason)  # Two voices fill each other's quiet moments.
    return Flaw(FlawKind.BACKGROUND, where.start_s, where.end_s, reason)


CHECK = Check(FlawKind.BACKGROUND, find, measure, hiding_reason="the background hides it")
