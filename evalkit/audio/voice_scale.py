"""Detect a voice whose pitch, resonances and tempo are all scaled, as by a wrong sample rate.

The tempo alone cannot show that, since good talkers differ in it by over 1.5 times. A small network,
fitted by tools/fit_voice_scale.py, classifies each loud moment as slowed, natural or sped up.
"""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from evalkit.audio.frames import HZ, Frames

WEIGHTS = Path(__file__).parent / "data" / "voice-scale.safetensors"
BANDS = 48
LOWEST_HZ, HIGHEST_HZ = 60.0, 3600.0
"""This range is within a telephone's, so that such speech can be checked too."""
RANGE_DB = 50.0
LOUD_WITHIN_DB = 12.0
CONTEXT, STRIDE = 9, 2
"""The network sees every second frame out of nine."""

_EDGES = np.geomspace(LOWEST_HZ + 400, HIGHEST_HZ + 400, BANDS + 2) - 400
_BANK = np.array([np.interp(HZ, _EDGES[i : i + 3], [0, 1, 0]) for i in range(BANDS)], np.float32).T


def moments(frames: Frames) -> np.ndarray:
    """Return the network's input for each loud frame: the bands around it, less the clip's mean spectrum."""
    loud = frames.level_db > -LOUD_WITHIN_DB
    bands = frames.power @ _BANK
    logs = np.log(bands + bands[loud].mean() * 10 ** (-RANGE_DB / 10) + 1e-20)
    around = np.flatnonzero(loud)[:, None] + np.arange(0, CONTEXT, STRIDE) - CONTEXT // 2
    return (logs - logs[loud].mean(0)).take(around, 0, mode="clip").swapaxes(1, 2).reshape(len(around), -1)


def scale_nats(frames: Frames) -> tuple[float, float]:
    """Return the mean log odds that the voice is slowed, and that it is sped up, against natural."""
    weights = _weights()
    hidden = np.maximum(moments(frames) @ weights["0.weight"].T + weights["0.bias"], 0)
    hidden = np.maximum(hidden @ weights["2.weight"].T + weights["2.bias"], 0)
    slowed, natural, sped_up = weights["4.weight"] @ hidden.mean(0) + weights["4.bias"]
    return float(slowed - natural), float(sped_up - natural)


@cache
def _weights() -> dict[str, np.ndarray]:
    return {name: values.astype(np.float32) for name, values in load_file(WEIGHTS).items()}
