"""The forms in which a caller may pass a clip: a path, a file's bytes, an array or a tensor."""

import os
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evalkit.errors import InputError

MAX_CHANNELS = 8
FILE_TYPES = (str, os.PathLike, bytes, bytearray, memoryview)


class Samples(NamedTuple):
    frames: np.ndarray
    """Frames by channels: floats, int16 or int32, as they were given."""
    rate: int


def coerce_audio(source: Any, rate: int | None = None) -> Path | bytes | Samples:
    """Accept a path, a file's bytes, an array or tensor with its `rate`, or `(samples, rate)`.

    A file is not opened here. It has its own rate, as a pair does, and `rate` is then ignored.
    """
    if isinstance(source, FILE_TYPES):
        return Path(source) if isinstance(source, str | os.PathLike) else bytes(source)
    if isinstance(source, tuple) and len(source) == 2:
        source, rate = source
    return coerce_samples(source, rate)


def coerce_samples(samples: Any, rate: Any) -> Samples:
    """Convert an array or tensor to frames by channels. Of two dimensions, the shorter is the channels."""
    if rate is None:
        raise InputError("An array of samples needs its rate. Pass rate=24000, or whatever it is.")
    if not isinstance(rate, Real) or rate <= 0 or rate % 1:
        raise InputError(
            f"The sample rate must be a positive whole number, not {rate!r:.40}. A pair is (samples, rate)."
        )
    array = _as_array(samples)
    if array.dtype.kind != "f" and array.dtype not in (np.int16, np.int32):
        raise InputError(f"Values of type {array.dtype} are not audio. Pass a file, floats, int16 or int32.")
    frames = np.atleast_1d(np.squeeze(array))
    if frames.ndim == 1:
        frames = frames[:, None]
    elif frames.ndim == 2 and (frames.shape[1] == 0 or 0 < frames.shape[0] < frames.shape[1]):
        frames = frames.T
    if frames.ndim != 2 or not 1 <= frames.shape[1] <= MAX_CHANNELS:
        raise InputError(f"An array of shape {array.shape} is not one clip. Pass one clip at a time.")
    return Samples(frames, int(float(rate)))


def _as_array(samples: Any) -> np.ndarray:
    try:
        if hasattr(samples, "detach"):  # A torch tensor, on any device.
            samples = samples.detach().cpu()
            if samples.is_floating_point() and samples.element_size() < 4:  # numpy has no bfloat16.
                samples = samples.float()
        return np.asarray(samples)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"A {type(samples).__name__} could not be read as an array: {error}") from error
