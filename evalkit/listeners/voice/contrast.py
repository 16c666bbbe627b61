"""Find the part of a clip whose voice is least like the rest's."""

import numpy as np

from evalkit.audio.embeddings import unit

OVERLAP = 5
"""The number of frames by which a window of the part may overlap a window of the rest."""
NOISE_FRAMES = 80
"""A side of this many frames doubles the distance that chance gives."""
INNER_WINDOWS = (3, 5, 8, 12, 18, 27, 40, 60, 90)
"""The lengths that are tried for a part after which the first voice comes back."""


def most_different_part(windows: np.ndarray, starts: np.ndarray, width: int) -> tuple[slice, list[slice]]:
    """Return the frames of the part whose voice differs most, and the frames of the rest.

    `windows` holds an embedding of `width` frames from each of `starts`. The clip must have room for two
    windows side by side.
    """
    count, frames = len(starts), int(starts[-1]) + width
    parts = [(first, count) for first in range(1, count)]
    parts += [(first, first + size) for size in INNER_WINDOWS for first in range(1, count - size)]
    first, end = np.array(parts).T
    begins, ends = starts[first], starts[end - 1] + width
    before = np.searchsorted(starts + width, begins + OVERLAP, "right")
    after = np.searchsorted(starts, ends - OVERLAP)
    sums = np.cumsum(np.pad(windows, ((1, 0), (0, 0))), 0)
    distance = 1 - (unit(sums[end] - sums[first]) * unit(sums[before] + sums[-1] - sums[after])).sum(1)
    by_chance = 1 + NOISE_FRAMES / (ends - begins) + NOISE_FRAMES / (frames - ends + begins)
    possible = (before > 0) & ((end == count) | (after < count))
    best = int(np.where(possible, distance / by_chance, -1).argmax())
    rest = [slice(0, starts[before[best] - 1] + width)]
    if after[best] < count:
        rest.append(slice(starts[after[best]], frames))
    return slice(begins[best], ends[best]), rest
