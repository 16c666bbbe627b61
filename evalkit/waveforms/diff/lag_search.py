"""Follow B's lag behind A by windowed cross-correlation.

This proposes lags generously. Voiced speech resembles itself a pitch period away, so where A has no
counterpart in B some are false, and `alignment` sorts those out.
"""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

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
"""After this many searches without a sure match, only wide searches are made."""
STEADY_WINDOWS = 10
RECENT_WINDOWS = 25
WEAK_POWER = 1e-2
QUIET_POWER = 1e-7
"""A window with less than this share of A's mean power is not searched for."""

# A mismatch is one minus a correlation.
EXACT = 1e-7
SURE_MISMATCH = 2e-3
GOOD_MISMATCH = 0.1
PLAUSIBLE_MISMATCH = 0.3
MAX_MISMATCH_SHARE = 0.5
"""A new lag replaces the current one only if it cuts the mismatch to this share."""
TIE_RATIO = 1.3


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
        """Return whether the lag matched for longer, or more closely, than a lag does by chance."""
        return self.steady or (self.matches > 1 and self.best_mismatch < SURE_MISMATCH)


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
    """Return `frames[start:end]`, padded with silence before the first frame and after the last."""
    if start >= 0 and end <= len(frames):
        return frames[start:end]
    padded = np.zeros((end - start, frames.shape[1]))
    inside = frames[max(start, 0) : max(end, 0)]
    padded[max(-start, 0) :][: len(inside)] = inside
    return padded


def track_lag(a: np.ndarray, b: np.ndarray, window: int) -> Track:
    """Propose B's lags in order. The first is always 0, and the last always aligns the two ends."""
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
    """Keeps a lag while it explains each window, and searches for another when it stops doing so."""

    def __init__(self, a: np.ndarray, b: np.ndarray, window: int) -> None:
        self._a, self._b, self._window = a, b, window
        self._mean_energy = window * float(a.var(axis=0).sum())
        self._recent = deque[_Fit](maxlen=RECENT_WINDOWS)
        self._sure_lag = 0
        self._searches = 0
        self.stretches = [Stretch(0, 0, 0)]
        self.sure: list[_Fit] = []

    def step(self, start: int) -> None:
        from_a = _centred(self._a[start : start + self._window])
        energy = float(np.vdot(from_a, from_a))
        if energy <= QUIET_POWER * self._mean_energy:
            return
        fit = self._fit(from_a, start, self.stretches[-1].lag)
        if not self._fits_as_usual(fit, energy) and (lag := self._search(start)) is not None:
            new_fit = self._fit(from_a, start, lag)
            if new_fit.mismatch < MAX_MISMATCH_SHARE * fit.mismatch:
                fit = new_fit
                self.stretches.append(Stretch(lag, start, start))
        self._record(start, fit)

    def _fits_as_usual(self, fit: _Fit, energy: float) -> bool:
        """Return whether no other lag could do much better, given the noise in the latest windows."""
        if fit.mismatch <= EXACT:
            return True
        if not self._recent or not (self.stretches[-1].steady or energy < WEAK_POWER * self._mean_energy):
            return False
        least_mismatch, least_error, _ = map(min, zip(*self._recent, strict=True))
        return MAX_MISMATCH_SHARE * fit.error < least_error or fit.mismatch < min(
            least_mismatch / MAX_MISMATCH_SHARE, GOOD_MISMATCH
        )

    def _record(self, start: int, fit: _Fit) -> None:
        current = self.stretches[-1]
        self._recent.append(fit)
        current.best_mismatch = min(current.best_mismatch, fit.mismatch)
        if fit.mismatch < PLAUSIBLE_MISMATCH:
            current.end = start + self._window
        if fit.mismatch < GOOD_MISMATCH:
            current.matches += 1
        if fit.mismatch < (GOOD_MISMATCH if current.steady else SURE_MISMATCH):
            self._sure_lag, self._searches = current.lag, 0
            self.sure.append(fit)

    def _fit(self, from_a: np.ndarray, start: int, lag: int) -> _Fit:
        from_b = _centred(excerpt(self._b, start + lag, start + lag + self._window))
        energy_a, energy_b = float(np.vdot(from_a, from_a)), float(np.vdot(from_b, from_b))
        if not energy_b:
            return _Fit(1.0, energy_a, 1.0)
        correlation = float(np.vdot(from_a, from_b)) / (energy_a**0.5 * energy_b**0.5)
        mismatch = min(max(1 - correlation, 0.0), 1.0)
        return _Fit(mismatch, mismatch * (energy_a + energy_b), (energy_a / energy_b) ** 0.5)

    def _search(self, start: int) -> int | None:
        """Search near the last sure lag. After repeated failures, search widely, at growing intervals."""
        self._searches += 1
        count, window = self._searches, self._window
        if count >= FIRST_WIDE_SEARCH and (count.bit_count() == 1 or count % WIDE_SEARCH_EVERY == 0):
            reach = WIDE_REACH_WINDOWS * window
            lag = self._best_lag(start, WIDE_WINDOWS * window, reach, GOOD_MISMATCH)
            if lag is None and count < WIDE_SEARCH_EVERY:
                # Frequent slips leave no long match, so a short one will do if it is sure.
                return self._best_lag(start, window, reach, SURE_MISMATCH)
            return lag
        if count > LOST_AFTER:
            return None
        return self._best_lag(start, window, max(REACH_WINDOWS * window, MIN_REACH), PLAUSIBLE_MISMATCH)

    def _best_lag(self, start: int, length: int, reach: int, limit: float) -> int | None:
        """Return the nearest of the best lags. If many tie, as in a tone, prefer those that advance in B."""
        from_a = _centred(self._a[start : start + length])
        first = max(start + self._sure_lag - reach, 0)
        from_b = self._b[first : max(start + self._sure_lag + reach + len(from_a), 0)]
        if len(from_b) < len(from_a):
            return None
        mismatches = 1 - _correlations(from_a, from_b)
        if (best := mismatches.min()) > limit:
            return None
        lags = _dips(mismatches, TIE_RATIO * max(best, EXACT)) + first - start
        current = self.stretches[-1]
        onward = lags[start + lags >= current.end + current.lag]
        lags = onward if len(lags) > 2 and len(onward) else lags
        return int(lags[np.abs(lags - self._sure_lag).argmin()])


def _dips(values: np.ndarray, ceiling: float) -> np.ndarray:
    """Return the places of the local minima up to `ceiling`, counting the ends. A flat one gives its middle.

    `scipy.signal.find_peaks` does this, but importing it takes longer than comparing a hundred clips.
    """
    if not len(low := np.flatnonzero(values <= ceiling)):
        return low
    values = values[low[0] : low[-1] + 1]  # This is often a few values of thousands.
    starts = np.flatnonzero(np.diff(values, prepend=np.inf))
    middles = low[0] + (starts + np.append(starts[1:], len(values)) - 1) // 2
    levels = values[starts]
    falls = np.diff(levels, prepend=np.inf, append=np.inf) < 0
    return middles[falls[:-1] & ~falls[1:] & (levels <= ceiling)]


def _centred(frames: np.ndarray) -> np.ndarray:
    return frames - frames.sum(axis=0) / len(frames)


def _correlations(from_a: np.ndarray, from_b: np.ndarray) -> np.ndarray:
    """Return Pearson's correlation of a centred window with every place in `from_b`, over all channels."""
    length = len(from_a)
    size = scipy.fft.next_fast_len(len(from_b) + length - 1, real=True)
    spectrum = scipy.fft.rfft(from_b, size, axis=0) * scipy.fft.rfft(from_a[::-1], size, axis=0)
    products = scipy.fft.irfft(spectrum, size, axis=0)[length - 1 : len(from_b)].sum(axis=1)
    energies = (_moving_sum(from_b**2, length) - _moving_sum(from_b, length) ** 2 / length).sum(axis=1)
    rounding = 1e-13 * float(np.vdot(from_b, from_b)) + np.finfo(float).tiny
    return products / np.sqrt(np.maximum(energies, rounding)) / np.linalg.norm(from_a)


def _moving_sum(values: np.ndarray, length: int) -> np.ndarray:
    totals = np.cumsum(values, axis=0)
    sums = totals[length - 1 :].copy()
    sums[1:] -= totals[:-length]
    return sums
