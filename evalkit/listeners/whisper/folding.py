"""Which of Whisper's 1,500 encoder frames to compute.

Whisper pads every clip to 30 s, and cutting the padding off breaks it. Folding keeps the clip's frames and a
sample of the padding. Each kept padding frame has its own position embedding, and gets the log of the number
of frames it stands for added to its attention logit.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

WINDOW_FRAMES = 1500
SAMPLES_PER_FRAME = 320
REACH_FRAMES = 2
"""How far past the clip's end the spectrogram and the convolutions still see it."""
LAST_FRAMES = 8
"""The window's last frames are always kept: some checkpoints loop without them."""
SPREAD = 1.6
"""Kept frames thin out with distance from the clip, as this power of their rank."""


def frames_reached(samples: int) -> int:
    """Return the number of frames that a clip of this many samples affects."""
    return -(-samples // SAMPLES_PER_FRAME) + REACH_FRAMES


@dataclass(frozen=True)
class FoldPlan:
    padding_frames: int
    sinks: tuple[int, ...] = ()
    """Positions where this checkpoint parks its attention. They are kept, and stand only for themselves."""

    def frames(self, clip_frames: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions to compute, and how many of the window's frames each stands for."""
        return _frames(self, clip_frames)


@lru_cache(maxsize=WINDOW_FRAMES)
def _frames(plan: FoldPlan, clip_frames: int) -> tuple[np.ndarray, np.ndarray]:
    inner = np.setdiff1d(np.arange(clip_frames, WINDOW_FRAMES - LAST_FRAMES), plan.sinks)
    counts = np.ones(WINDOW_FRAMES, dtype=int)
    if len(inner) > plan.padding_frames:
        rank = np.arange(plan.padding_frames + 1)
        spare = (len(inner) - plan.padding_frames) * (rank / plan.padding_frames) ** SPREAD
        edges = rank + np.round(spare).astype(int)
        counts[inner] = 0
        counts[inner[(edges[:-1] + edges[1:] - 1) // 2]] = np.diff(edges)
    positions = np.flatnonzero(counts)
    return positions, counts[positions]


FULL_WINDOW = FoldPlan(WINDOW_FRAMES)
