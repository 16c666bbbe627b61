"""Detect the moments at which two voices sound at once.

A second voice puts its own harmonics between the first one's, and fills its quiet moments. So does a room.
A small convolutional network, fitted by tools/fit_two_voices.py, tells the two apart.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from evalkit.audio.frames import Frames

WEIGHTS = Path(__file__).parent / "data" / "two-voices.safetensors"
STRIDE = 2
"""The network sees every second frame."""
BINS = slice(4, 164)
"""From 60 to 2,560 Hz, where harmonics are distinct."""
FLOOR = 1e-6
"""Power below this is not heard, so that faint noise and digital silence are alike."""
CONTEXT = 15
"""How many of the network's frames on each side affect a result."""
BLOCK = 1000
"""So many frames are computed at a time, so that a long clip needs little memory."""


def spectrogram(frames: Frames) -> np.ndarray:
    """Return the network's input: log power by time and frequency, scaled to lie around zero."""
    return (np.log10(frames.power[::STRIDE, BINS] / FLOOR + 1) / 1.5 - 1).astype(np.float32)


def overlap_nats(frames: Frames) -> np.ndarray:
    """Return for each frame the log odds that two voices sound in it."""
    padded = np.pad(spectrogram(frames), ((CONTEXT, CONTEXT), (0, 0)), constant_values=-1)
    starts = range(0, len(padded) - 2 * CONTEXT, BLOCK)
    nats = np.concatenate([_network(padded[start : start + BLOCK + 2 * CONTEXT]) for start in starts])
    return nats.repeat(STRIDE)[: len(frames.power)]


def _network(block: np.ndarray) -> np.ndarray:
    """Apply each convolution to values by time, frequency and channel. Each halves the frequencies."""
    values = block[..., None]
    *hidden, last = _layers()
    for weight, bias in hidden:
        values = np.maximum(_convolve(values, weight) + bias, 0)
    return (_convolve(values, last[0]) + last[1]).ravel()


def _convolve(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    patches = sliding_window_view(values, weight.shape[2:], (0, 1))[:, ::2]
    return np.tensordot(patches, weight, ((3, 4, 2), (2, 3, 1)))


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    stored = {name: values.astype(np.float32) for name, values in load_file(WEIGHTS).items()}
    return [(stored[f"{n}.weight"], stored[f"{n}.bias"]) for n in range(len(stored) // 2)]
