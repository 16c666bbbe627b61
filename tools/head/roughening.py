"""Make clean speech sound as if it came from another room and microphone."""

import numpy as np
from scipy.signal import butter, fftconvolve, lfilter

from evalkit.audio.speech import RATE


def in_a_room(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add an echo, a narrow band and noise, each at random. Nothing moves in time."""
    if rng.random() < 0.3:
        decay = np.exp(-np.arange(RATE // 5) / (RATE * rng.uniform(0.01, 0.05)))
        echo = rng.normal(size=len(decay)) * decay * rng.uniform(0.01, 0.05)
        samples = fftconvolve(samples, np.concatenate([[1.0], echo]))
    if rng.random() < 0.3:
        samples = lfilter(
            *butter(2, [rng.uniform(60, 300), rng.uniform(3000, 7500)], "band", fs=RATE), samples
        )
    if rng.random() < 0.5:
        noise = lfilter([1], [1, -rng.uniform(0, 0.98)], rng.normal(size=len(samples)))
        samples = samples + noise / noise.std() * samples.std() * 10 ** (-rng.uniform(12, 40) / 20)
    return samples.astype(np.float32)
