"""Follow B's lag behind A by windowed cross-correlation.

This proposes lags generously. Voiced speech resembles itself a pitch period away, so where A has no
counterpart in B some are false, and `alignment` sorts those out.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve, find_peaks

WINDOW_S = 0.02
MIN_WINDOW = 64
REACH_WINDOWS = 8
MIN_REACH = 2400
WIDE_REACH_WINDOWS = 500
WIDE_WINDOWS = 10
"""A wide search matches this many windows at once."""
FIRST_WIDE_SEARCH = 8
WIDE_SEARCH_EVERY = 512
LOST_AFTER = 50
"""Searches that lead nowhere, after which only wide ones go on."""
STEADY_WINDOWS = 10
RECENT_WINDOWS = 25
WEAK = 1e-2
QUIET = 1e-7
"""A window with less than this share of A's mean power is not searched for."""

# A mismatch is one minus a correlation.
EXACT = 1e-7
SURE = 2e-3
GOOD = 0.1
PLAUSIBLE = 0.3
BETTER = 0.5
"""A new lag must cut the mismatch to this share."""
AS_GOOD = 1.3


@dataclass
class Stretch:
    """A lag, and the part of A from the first to the last window that it matched."""

    lag: int
    start: int
    end: int
    matches: int = 0
    best_mismatch: float = 1.0

    @property
    def steady(self) -> bool:
        return self.matches >= STEADY_WINDOWS

    @property
    def proven(self) -> bool:
        """It matched for longer, or more closely, than a lag does by chance."""
        return self.steady or (self.matches > 1 and self.best_mismatch < SURE)


@dataclass(frozen=True)
class Track:
    stretches: list[Stretch]
    gain: float
    """What B must be multiplied by to match A."""
    noise: float
    """The usual squared error of a frame, where the lag is sure."""


class _Fit(NamedTuple):
    """How a window of A matches B at one lag."""

    mismatch: float
    error: float
    gain: float


def window_length(rate: int) -> int:
    return max(round(WINDOW_S * rate), MIN_WINDOW)


def excerpt(frames: np.ndarray, start: int, end: int) -> np.ndarray:
    """`frames[start:end]`, with silence before the first frame and after the last."""
    if start >= 0 and end <= len(frames):
        return frames[start:end]
    padded = np.zeros((end - start, frames.shape[1]))
    inside = frames[max(start, 0) : max(end, 0)]
    padded[max(-start, 0) :][: len(inside)] = inside
    return padded


def track_lag(a: np.ndarray, b: np.ndarray, window: int) -> Track:
    """The first stretch has no lag and the last makes the ends meet, whether or not they match."""
    follower = _Follower(a, b, window)
    for start in range(0, len(a) - window + 1, window):
        follower.step(start)
    stretches = follower.stretches
    if stretches[-1].lag != len(b) - len(a):
        stretches.append(Stretch(len(b) - len(a), len(a), len(a)))
    stretches[-1].end = len(a)
    _, error, gain = map(float, np.median(follower.sure or [_Fit(0.0, 0.0, 1.0)], axis=0))
    return Track(stretches, gain, error * 2 / (1 + gain**-2) / window)


class _Follower:
    """Holds a lag while it explains each window, and searches when it stops doing so."""

    def __init__(self, a: np.ndarray, b: np.ndarray, window: int) -> None:
        self._a, self._b, self._window = a, b, window
        self._mean_energy = window * float(a.var(axis=0).sum())
        self._recent = deque[_Fit](maxlen=RECENT_WINDOWS)
        self._sure_lag = 0
        self._searches = 0
        self.stretches = [Stretch(0, 0, 0)]
        self.sure: list[_Fit] = []

    def step(self, start: int) -> None:
        ours = _centred(self._a[start : start + self._window])
        energy = float(np.vdot(ours, ours))
        if energy <= QUIET * self._mean_energy:
            return
        fit = self._fit(ours, start, self.stretches[-1].lag)
        if not self._is_usual(fit, energy) and (lag := self._search(start)) is not None:
            found = self._fit(ours, start, lag)
            if found.mismatch < BETTER * fit.mismatch:
                fit = found
                self.stretches.append(Stretch(lag, start, start))
        self._note(start, fit)

    def _is_usual(self, fit: _Fit, energy: float) -> bool:
        """Whether no other lag could do much better, going by the noise in the latest windows."""
        if fit.mismatch <= EXACT:
            return True
        if not self._recent or not (self.stretches[-1].steady or energy < WEAK * self._mean_energy):
            return False
        least_mismatch, least_error, _ = map(min, zip(*self._recent, strict=True))
        return BETTER * fit.error < least_error or fit.mismatch < min(least_mismatch / BETTER, GOOD)

    def _note(self, start: int, fit: _Fit) -> None:
        held = self.stretches[-1]
        self._recent.append(fit)
        held.best_mismatch = min(held.best_mismatch, fit.mismatch)
        if fit.mismatch < PLAUSIBLE:
            held.end = start + self._window
        if fit.mismatch < GOOD:
            held.matches += 1
        if fit.mismatch < (GOOD if held.steady else SURE):
            self._sure_lag, self._searches = held.lag, 0
            self.sure.append(fit)

    def _fit(self, ours: np.ndarray, start: int, lag: int) -> _Fit:
        theirs = _centred(excerpt(self._b, start + lag, start + lag + self._window))
        energy, other = float(np.vdot(ours, ours)), float(np.vdot(theirs, theirs))
        if not other:
            return _Fit(1.0, energy, 1.0)
        correlation = float(np.vdot(ours, theirs)) / (energy**0.5 * other**0.5)
        mismatch = min(max(1 - correlation, 0.0), 1.0)
        return _Fit(mismatch, mismatch * (energy + other), (energy / other) ** 0.5)

    def _search(self, start: int) -> int | None:
        """Look nearby. If that has led nowhere for a while, look far, and less and less often."""
        self._searches += 1
        count, window = self._searches, self._window
        if count >= FIRST_WIDE_SEARCH and (count.bit_count() == 1 or count % WIDE_SEARCH_EVERY == 0):
            reach = WIDE_REACH_WINDOWS * window
            lag = self._best_lag(start, WIDE_WINDOWS * window, reach, GOOD)
            # Frequent slips leave no long match, so a short one will do if it is sure.
            return (
                self._best_lag(start, window, reach, SURE)
                if lag is None and count < WIDE_SEARCH_EVERY
                else lag
            )
        if count > LOST_AFTER:
            return None
        return self._best_lag(start, window, max(REACH_WINDOWS * window, MIN_REACH), PLAUSIBLE)

    def _best_lag(self, start: int, length: int, reach: int, limit: float) -> int | None:
        """Of lags that fit alike, the nearest. Of a tone's many, one that goes onward in B."""
        ours = _centred(self._a[start : start + length])
        first = max(start + self._sure_lag - reach, 0)
        theirs = self._b[first : max(start + self._sure_lag + reach + len(ours), 0)]
        if len(theirs) < len(ours):
            return None
        mismatches = 1 - _correlations(ours, theirs)
        if (best := mismatches.min()) > limit:
            return None
        dips, _ = find_peaks(-np.pad(mismatches, 1, constant_values=np.inf), -AS_GOOD * max(best, EXACT))
        lags = dips - 1 + first - start
        held = self.stretches[-1]
        onward = lags[start + lags >= held.end + held.lag]
        lags = onward if len(lags) > 2 and len(onward) else lags
        return int(lags[np.abs(lags - self._sure_lag).argmin()])


def _centred(frames: np.ndarray) -> np.ndarray:
    return frames - frames.sum(axis=0) / len(frames)


def _correlations(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Pearson's correlation of a centred window with every place in `theirs`, over all channels."""
    length = len(ours)
    products = fftconvolve(theirs, ours[::-1], "valid", axes=0).sum(axis=1)
    energies = (_moving_sum(theirs**2, length) - _moving_sum(theirs, length) ** 2 / length).sum(axis=1)
    rounding = 1e-13 * float(np.vdot(theirs, theirs)) + np.finfo(float).tiny
    return products / np.sqrt(np.maximum(energies, rounding)) / np.linalg.norm(ours)


def _moving_sum(values: np.ndarray, length: int) -> np.ndarray:
    totals = np.cumsum(values, axis=0)
    sums = totals[length - 1 :].copy()
    sums[1:] -= totals[:-length]
    return sums
