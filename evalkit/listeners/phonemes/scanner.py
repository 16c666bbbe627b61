"""A quick pass of the phoneme head over a long recording, by which its sentences are found."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.phonemes.columns import BLANK, BROKEN_OFF, COLUMNS
from evalkit.listeners.phonemes.listener import PhonemeListener
from evalkit.listeners.roles import Asked
from evalkit.listeners.whisper.folding import SAMPLES_PER_FRAME
from evalkit.readings import TimedPhones

ANY_LANGUAGE = ""
"""The head then reads Whisper's encoder alone, which saves the pass of wav2vec2 in English."""
SPEED = 1.6
"""The head still hears about nine sounds in ten at this speed, and the pass costs that much less."""
PAUSE_BELOW_DB = 35.0
KEPT_AROUND_FRAMES = 5


class PhoneScanner:
    """A `Listener` on the phoneme listener's models. It ignores the texts, and may hear any phone."""

    builds_on = PhonemeListener.builds_on

    def __init__(self, listener: PhonemeListener) -> None:
        self._listener = listener

    @property
    def identity(self) -> dict[str, Any]:
        return {**self._listener.identity, "use": "scan"}

    def gpu_bytes(self) -> int:
        return 0

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        """Do nothing, since the phoneme listener moves the models."""

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> list[list[TimedPhones]]:
        shortened = [_shortened(speech) for speech, _ in clips]
        logits = self._listener.logits([(Speech(samples), ANY_LANGUAGE) for samples, _ in shortened])
        return [
            [_decode(own, times_s)] * len(texts)
            for (_, texts), (_, times_s), own in zip(clips, shortened, logits, strict=True)
        ]


def _shortened(speech: Speech) -> tuple[np.ndarray, np.ndarray]:
    """Speed speech up at its own pitch, and shorten its pauses. Also return each new frame's original time.

    The new frames are overlapping windows of the speech, taken from further apart than they are laid down.
    """
    width = 2 * SAMPLES_PER_FRAME
    windows = sliding_window_view(np.pad(speech.samples, (0, width)), width)
    starts = np.arange(0, len(windows), round(SPEED * SAMPLES_PER_FRAME))
    power = np.pad(windows[starts].var(axis=1), KEPT_AROUND_FRAMES // 2)
    power = sliding_window_view(power, KEPT_AROUND_FRAMES).max(1)
    starts = starts[power >= power.max() * 10 ** (-PAUSE_BELOW_DB / 10)]
    rising, falling = np.hsplit(windows[starts] * np.hanning(width), 2)
    samples = np.pad(rising, ((0, 1), (0, 0))) + np.pad(falling, ((1, 0), (0, 0)))
    return samples.ravel().astype(np.float32), speech.offset_s + (starts + SAMPLES_PER_FRAME) / RATE


def _decode(logits: np.ndarray, times_s: np.ndarray) -> TimedPhones:
    best, tokens = logits[: len(times_s)].argmax(1), list(COLUMNS)
    is_phone = ~np.isin(best, [COLUMNS[BLANK], COLUMNS[BROKEN_OFF]])
    frames = np.flatnonzero(is_phone & (np.diff(best, prepend=-1) != 0))
    at_s = times_s[frames].round(2).tolist()
    return TimedPhones(tuple(tokens[column] for column in best[frames]), tuple(at_s))
