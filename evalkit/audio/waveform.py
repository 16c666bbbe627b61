"""Audio for exact comparison, with every channel and every bit of every sample."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.audio.coerce import Samples, coerce_audio
from evalkit.audio.wav import read_frames

OUTLINE_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Waveform:
    frames: np.ndarray
    """float64, frames by channels, at full scale between -1 and 1."""
    rate: int
    path: str | None = None
    chunk_samples: tuple[int, ...] = ()


@dataclass(frozen=True)
class Side:
    """What a comparison keeps of one waveform. It stays small, however long the audio."""

    path: str | None
    """None for an array or bytes."""
    rate: int
    channels: int
    samples: int
    """The length, in samples per channel."""
    sha256: str
    """Of the samples as interleaved little-endian float64, so that the file's format does not count."""
    chunk_samples: tuple[int, ...]
    outline: np.ndarray = field(compare=False, repr=False)
    """The lowest and the highest value in each of at most `OUTLINE_POINTS` equal parts: two rows."""

    @property
    def duration_s(self) -> float:
        return self.samples / self.rate


def read_waveform(source: Any, rate: int | None = None) -> Waveform:
    """Read any form that `coerce_audio` takes. Integers are scaled as a file's would be."""
    clip = coerce_audio(source, rate)
    if not isinstance(clip, Samples):
        return Waveform(*read_frames(clip, "float64"), str(source) if isinstance(clip, Path) else None)
    frames = clip.frames
    if frames.dtype.kind == "i":
        frames = frames / -float(np.iinfo(frames.dtype).min)
    return Waveform(np.ascontiguousarray(frames, np.float64), clip.rate)


def side_of(waveform: Waveform) -> Side:
    frames = waveform.frames
    # Adding zero turns -0.0 into the 0.0 that it equals.
    digest = hashlib.sha256(np.ascontiguousarray(frames + 0.0, "<f8").ravel().data).hexdigest()
    starts = np.linspace(0, len(frames), min(OUTLINE_POINTS, len(frames)), endpoint=False).astype(int)
    outline = [pick.reduce(pick.reduceat(frames, starts), axis=1) for pick in (np.fmin, np.fmax)]
    return Side(
        waveform.path,
        waveform.rate,
        frames.shape[1],
        len(frames),
        digest,
        waveform.chunk_samples,
        np.nan_to_num(np.array(outline, np.float32), posinf=0.0, neginf=0.0),
    )
