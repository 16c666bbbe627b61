"""Where a clip has speech, voice and background noise, frame by frame. The flaws' measures start from this.

Levels are in dB relative to the speech, so nothing here depends on the clip's gain.
"""

from dataclasses import dataclass

import numpy as np

from evalkit.audio.checks import SILENT_DBFS
from evalkit.audio.frames import STEP_S, Frames, frames_of
from evalkit.audio.sliding import moving_mean, percentile
from evalkit.audio.wav import Audio
from evalkit.readings import Stretch

SPEECH_DB = -25.0
LOUDEST_NOISE_DB = -18.0
ABOVE_NOISE_DB = 6.0
VOICED_PERIODICITY = 0.25
SHORTEST_SOUND_FRAMES = 5
"""Anything shorter is a click."""
WHISPER_VOICED_S = 0.03
"""Speech with less voice than this per syllable is whispered."""
SHORTEST_VOICE_S = 0.15
SPEECH_RANGE_DB = 12.0
"""Speech rises and falls by more than this, and a hum does not."""
LOWEST_RATE = 4000
"""The loudness filter needs at least this sample rate."""


@dataclass(frozen=True, eq=False)
class Activity:
    """A clip's frames. A mask is an array with one boolean for each frame."""

    audio: Audio
    frames: Frames
    noise_db: float
    """Frames below this level cannot be told from the background noise."""
    speech: np.ndarray
    """The mask of the frames that are loud enough to be speech."""
    voiced: np.ndarray
    whispered: bool

    @property
    def speech_s(self) -> float:
        return self.frames.seconds(self.speech.sum())

    @property
    def is_speech(self) -> bool:
        """Whether the sound has a voice that rises and falls, as hum and noise do not."""
        range_db = self.frames.level_db.max() - percentile(self.frames.level_db, 5)
        return bool(self.voiced.sum() * STEP_S >= SHORTEST_VOICE_S and range_db >= SPEECH_RANGE_DB)

    def louder_than(self, level_db: float) -> np.ndarray:
        """Return the mask of the frames that are above both this level and the background noise."""
        return self.frames.level_db > max(level_db, self.noise_db)

    def longest(self, runs: list[tuple[int, int]]) -> Stretch | None:
        """Return the longest of these runs of frames, with its mean level."""
        if not runs:
            return None
        start, end = max(runs, key=lambda run: run[1] - run[0])
        return self.stretch(start, end, self.frames.mean_level_db(start, end))

    def stretch(self, start: int, end: int, level_db: float) -> Stretch:
        """Convert a run of frames to seconds, rounded as it is stored."""
        return Stretch(self.frames.seconds(start), self.frames.seconds(end), round(float(level_db), 1))


def find_activity(audio: Audio, syllables: int = 0) -> Activity | None:
    """Analyse a clip whose text has at least this many syllables. Return None if it has no usable sound."""
    samples = audio.samples
    too_little = audio.duration_s < SHORTEST_SOUND_FRAMES * STEP_S or audio.rate < LOWEST_RATE
    if too_little or not np.isfinite(samples).all() or np.ptp(samples) < 10 ** (SILENT_DBFS / 20):
        return None
    frames = frames_of(audio)
    if frames.level_db.max() < SPEECH_DB:
        return None
    noise_db = min(percentile(frames.level_db, 5), LOUDEST_NOISE_DB) + ABOVE_NOISE_DB
    speech = frames.level_db > max(SPEECH_DB, noise_db)
    periodic = moving_mean(frames.periodicity > VOICED_PERIODICITY, SHORTEST_SOUND_FRAMES) > 0.5
    voiced = without_short_runs(speech & periodic)
    whispered = voiced.sum() * STEP_S < WHISPER_VOICED_S * syllables
    return Activity(audio, frames, noise_db, speech, voiced, whispered)


def without_short_runs(mask: np.ndarray, shortest: int = SHORTEST_SOUND_FRAMES) -> np.ndarray:
    """Return the mask without its runs of fewer than `shortest` true frames."""
    window = np.ones(shortest)
    ends_a_run = np.convolve(mask, window) == shortest
    return np.convolve(ends_a_run, window, "valid") > 0


def runs_of(mask: np.ndarray) -> list[tuple[int, int]]:
    """Return the start and the end of each run of true frames. The end is exclusive."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], mask, [False]]))).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
