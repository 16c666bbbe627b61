"""Find replies with no speech, from the signal alone. Two such replies can be equal and prove nothing."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evalkit.audio.checks import SILENT_DBFS, signal_fault
from evalkit.audio.speech import power_envelope, prepare
from evalkit.audio.wav import read_audio
from evalkit.errors import InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case, Sample
from evalkit.store.run_folder import RunFolder

NO_AUDIO, NO_SPEECH, UNREADABLE = "no audio", "no speech", "unreadable"
FIXED_INPUT = Suite("fixed-input", (Case("fixed-input", "a fixed input"),))
"""The suite that is recorded for a function that takes no text. Such a function need not return speech."""
ANY_SYLLABLE_COUNT = (0, sys.maxsize)
"""The fewest and the most syllables, so that no clip is too short or too long for its words."""


@dataclass(frozen=True)
class Speechless:
    """A sample whose request succeeded, but which has no speech to compare."""

    sample: str
    finding: str
    """`NO_AUDIO` and `NO_SPEECH` are the talker's faults. `UNREADABLE` is a file that was lost or damaged."""
    cause: str


def is_silent(frames: np.ndarray) -> bool:
    """Return whether every channel stays below the level at which the judge calls a clip silent."""
    floor = 10 ** (SILENT_DBFS / 10)
    return all(power_envelope(channel).max(initial=0.0) < floor for channel in frames.T)


def speechless_in(run: RunFolder, samples: Iterable[Sample] | None = None) -> dict[str, Speechless]:
    """Return the samples that hold no speech, by id. By default, check every sample of the run."""
    replies = (sample for sample in (run.samples() if samples is None else samples) if not sample.error)
    expects_speech = run.meta.suite != FIXED_INPUT.name
    return {sample.id: finding for sample in replies if (finding := _examine(run, sample, expects_speech))}


def _examine(run: RunFolder, sample: Sample, expects_speech: bool) -> Speechless | None:
    if sample.audio is None:
        return Speechless(sample.id, NO_AUDIO, sample.talker_fault or "none was recorded")
    try:
        audio = read_audio(run.audio_path(sample))
    except InputError as error:
        return Speechless(sample.id, UNREADABLE, str(error))
    if not np.isfinite(audio.samples).all():
        return Speechless(sample.id, NO_SPEECH, "some samples are NaN or infinite")
    if is_silent(audio.samples[:, None]):
        return Speechless(sample.id, NO_AUDIO, f"{audio.duration_s:.1f} s of silence")
    if not expects_speech:
        return None
    fault = signal_fault(audio, prepare(audio), ANY_SYLLABLE_COUNT)
    if fault is None or fault.startswith("clipping"):  # Clipped speech is still speech.
        return None
    cause = "the sound is too short to be a word" if fault.startswith("cut off") else fault
    return Speechless(sample.id, NO_SPEECH, cause)
