"""Detect the moments at which two voices sound at once.

A second voice puts its own harmonics between the first one's, and fills its quiet moments. So does a room.
A small convolutional network, fitted by tools/fit_two_voices.py, tells the two apart.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from evalkit.audio.frames import Frames
from evalkit.audio.sliding import padded, windows

WEIGHTS = Path(__file__).parent / "data" / "two-voices.safetensors"
STRIDE = 2
"""The network sees every second frame."""
BINS = slice(4, 164)
"""From 60 to 2,560 Hz, where harmonics are distinct."""
FLOOR = 1e-6
"""Power below this is not heard, so that faint noise and digital silence are alike."""
CONTEXT = 15
"""How many of the network's frames on each side affect a result."""
BLOCK = 250
"""So many frames are computed at a time, so that they stay in the cache and need little memory."""


def spectrogram(frames: Frames) -> np.ndarray:
    """Return the network's input: log power by time and frequency, scaled to lie around zero."""
    return (np.log10(frames.power[::STRIDE, BINS] / FLOOR + 1) / 1.5 - 1).astype(np.float32)


def overlap_nats(frames: Frames) -> np.ndarray:
    """Return for each frame the log odds that two voices sound in it."""
    whole = padded(spectrogram(frames), CONTEXT, CONTEXT, -1)
    starts = range(0, len(whole) - 2 * CONTEXT, BLOCK)
    nats = np.concatenate([_network(whole[start : start + BLOCK + 2 * CONTEXT]) for start in starts])
    return nats.repeat(STRIDE)[: len(frames.power)]


def _network(block: np.ndarray) -> np.ndarray:
    """Apply each convolution to values by time, frequency and channel. Each halves the frequencies."""
    values = block[..., None]
    *hidden, last = _layers()
    for weight, bias in hidden:
        values = _convolve(values, weight)
        values += bias
        np.maximum(values, 0, out=values)
    return (_convolve(values, last[0]) + last[1]).ravel()


def _convolve(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Apply weights by time, frequency with input channel, and output channel."""
    frames, _, channels = values.shape
    taps, width, outputs = weight.shape
    patches = windows(values.reshape(frames, -1), width, 2 * channels)
    rows, per_frame = patches.reshape(-1, width), patches.shape[1]
    count = (frames - taps + 1) * per_frame
    total = rows[:count] @ weight[0]
    for tap in range(1, taps):
        total += rows[tap * per_frame :][:count] @ weight[tap]
    return total.reshape(-1, per_frame, outputs)


@cache
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    stored = {name: values.astype(np.float32) for name, values in load_file(WEIGHTS).items()}
    layers = []
    for number in range(len(stored) // 2):
        weight = stored[f"{number}.weight"].transpose(2, 3, 1, 0).copy()
        layers.append((weight.reshape(len(weight), -1, weight.shape[-1]), stored[f"{number}.bias"]))
    return layers
