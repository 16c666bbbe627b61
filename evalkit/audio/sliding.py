"""Statistics over sliding windows, in NumPy alone, since importing SciPy takes longer than judging a clip.

Time is the first axis. A window around index n starts at n - width // 2, as in `scipy.ndimage`.
"""

import numpy as np


def windows(values: np.ndarray, width: int, step: int = 1) -> np.ndarray:
    """Return a view of whole windows along the last axis, at far less cost than `sliding_window_view`."""
    values = np.ascontiguousarray(values)
    shape = (*values.shape[:-1], (values.shape[-1] - width) // step + 1, width)
    strides = (*values.strides[:-1], step * values.itemsize, values.itemsize)
    return np.ndarray(shape, values.dtype, values.data, strides=strides)


def padded(values: np.ndarray, before: int, after: int, filling: float = 0) -> np.ndarray:
    """Add a constant at both ends, at far less cost than `np.pad`."""
    whole = np.full((before + len(values) + after, *values.shape[1:]), filling, values.dtype)
    whole[before : before + len(values)] = values
    return whole


def moving_mean(values: np.ndarray, width: int) -> np.ndarray:
    """Return the mean around each value, in float64. The values are mirrored at either end."""
    sums = _mirrored(values, width // 2 + 1, (width - 1) // 2).astype(np.float64, copy=False)
    np.cumsum(sums, axis=0, out=sums)
    means = sums[width:] - sums[:-width]
    means /= width
    return means


def moving_min(values: np.ndarray, width: int) -> np.ndarray:
    """Return the least of the values around each one."""
    return window_minima(_mirrored(values, width // 2, (width - 1) // 2), width)


def window_minima(values: np.ndarray, width: int) -> np.ndarray:
    """Return the least value in each whole window. There are `width - 1` fewer windows than values."""
    covered = 1
    while step := min(covered, width - covered):
        values = np.minimum(values[step:], values[:-step])
        covered += step
    return values


def percentile(values: np.ndarray, percent: float) -> float:
    """Return what `np.percentile` does for finite values. That function is slow for a short array."""
    below, share = divmod((len(values) - 1) * percent / 100, 1)
    lower = np.partition(values, int(below))[int(below) :]
    return float(lower[0] + share * (lower[1:].min() - lower[0]) if share else lower[0])


def peaks(values: np.ndarray, lowest: float, apart: int) -> list[int]:
    """Locate the local maxima of at least `lowest`. Of two that are closer than `apart`, keep the higher."""
    inner = values[1:-1]
    found = 1 + np.flatnonzero((inner > values[:-2]) & (inner >= values[2:]) & (inner >= lowest))
    is_free, kept = np.ones(len(values), bool), []
    for at in found[np.argsort(-values[found])].tolist():
        if is_free[at]:
            kept.append(at)
            is_free[max(at - apart + 1, 0) : at + apart] = False
    return sorted(kept)


def _mirrored(values: np.ndarray, before: int, after: int) -> np.ndarray:
    if len(values) < before:
        return np.pad(values, [(before, after)] + [(0, 0)] * (values.ndim - 1), "symmetric")
    return np.concatenate([values[:before][::-1], values, values[::-1][:after]])
