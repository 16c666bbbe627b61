"""Reverberation, for tests of what must not mistake a room for something else."""

import numpy as np
from scipy.signal import fftconvolve


def in_room(samples, rate, decay_s, tail_db):
    """Add a tail that falls by 60 dB in `decay_s`, and has `tail_db` more energy than the direct sound."""
    decay = np.logspace(0, -3, round(decay_s * rate))
    response = np.random.default_rng(0).standard_normal(len(decay)) * decay
    response *= 10 ** (tail_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response / 3).astype(np.float32)
