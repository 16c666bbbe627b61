"""Cut two waveforms into the parts that they share, to the sample.

Each change of lag is placed where it leaves the least squared error. Where B lost samples, those of A are
skipped. A false lag is then left with no samples, however well it correlates, and is dropped.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from evalkit.waveforms.diff.lag_search import EXACT, Stretch, excerpt, track_lag, window_length

MARGIN_WINDOWS = 50
"""How far beyond its matching windows a stretch is examined."""
LONGEST_PAUSE_WINDOWS = 1500
CERTAIN_WINDOWS = 100
MIN_ADVANTAGE = 1.5
"""A lag is kept only if its samples have this many times less error than at the neighbouring lags."""
BRIEF_ERROR_SHARE = 0.02
BRIEF_ERROR_NOISES = 3.0
"""An unproven lag may leave this many times the usual error, plus `BRIEF_ERROR_SHARE` of its energy."""
TIE_DEVIATIONS = 6.0


@dataclass(frozen=True)
class Cut:
    """The sample of A at which the lag changes. In silence or in a repeat, many fit equally well."""

    earliest: int
    best: int
    latest: int


@dataclass(frozen=True)
class Part:
    """`a[start:end]` is `b[start + lag : end + lag]`."""

    start: int
    end: int
    lag: int


def align(a: np.ndarray, b: np.ndarray, rate: int) -> tuple[list[Part], list[Cut]]:
    """Return the shared parts in order, and the cuts between them. Neither waveform may be silent."""
    return _Aligner(a, b, window_length(rate)).settle()


class _Aligner:
    def __init__(self, a: np.ndarray, b: np.ndarray, window: int) -> None:
        self._a, self._b, self._window = a, b, window
        self._margin = MARGIN_WINDOWS * window
        self._track = track_lag(a, b, window)
        self._stretches = self._track.stretches
        self._cuts = [self._cut(left, right) for left, right in pairwise(self._stretches)]

    def settle(self) -> tuple[list[Part], list[Cut]]:
        """Drop the worst unsupported stretch until none is left, and return the parts and the cuts."""
        stretches = self._stretches
        supported = [self._is_supported(index) for index in range(len(stretches))]
        while len(stretches) > 1 and not all(supported):
            failing = (index for index in range(len(stretches)) if not supported[index])
            worst = max(failing, key=lambda i: (not stretches[i].proven, stretches[i].best_mismatch, i))
            del supported[worst : worst + self._drop(worst)]
            for index in range(max(worst - 2, 0), min(worst + 2, len(stretches))):
                supported[index] = self._is_supported(index)
        self._remove_tail_surplus()
        return [self._part(index) for index in range(len(stretches))], self._cuts

    def _remove_tail_surplus(self) -> None:
        """Prefer a last lag that leaves no surplus. In a tone, lags whole periods apart fit equally."""
        final, last = len(self._b) - len(self._a), self._stretches[-1]
        if not self._cuts or final in (last.lag, self._stretches[-2].lag):
            return
        part = self._part(len(self._cuts))
        start = min(part.start + _samples_lost(last.lag, final), part.end)
        error, final_error = (self._errors(start, part.end, lag).sum() for lag in (last.lag, final))
        rounding = EXACT * np.vdot(self._a[start : part.end], self._a[start : part.end])
        if part.end - start >= self._window and final_error < MIN_ADVANTAGE * error + rounding:
            last.lag = final
            self._cuts[-1] = self._cut(self._stretches[-2], last)

    def _drop(self, index: int) -> int:
        """Remove a stretch, and join its neighbours if their lags are equal. Return how many are gone."""
        stretches, cuts = self._stretches, self._cuts
        dropped = stretches.pop(index)
        if index == 0:
            del cuts[0]
        elif index == len(stretches):
            stretches[-1].end = dropped.end
            del cuts[-1]
        elif (left := stretches[index - 1]).lag != (right := stretches[index]).lag:
            cuts[index - 1 : index + 1] = [self._cut(left, right)]
        else:
            left.end, left.matches = right.end, left.matches + right.matches
            left.best_mismatch = min(left.best_mismatch, right.best_mismatch)
            del stretches[index], cuts[index - 1 : index + 1]
            return 2
        return 1

    def _part(self, index: int) -> Part:
        lag = self._stretches[index].lag
        start, end = max(-lag, 0), min(len(self._a), len(self._b) - lag)
        if index > 0:
            lost = _samples_lost(self._stretches[index - 1].lag, lag)
            start = max(start, self._cuts[index - 1].latest + lost)
        if index < len(self._cuts):
            end = min(end, self._cuts[index].latest)
        return Part(start, max(start, end), lag)

    def _is_supported(self, index: int) -> bool:
        """Return whether a stretch has samples of its own, and fits them better than its neighbours do."""
        stretch, part = self._stretches[index], self._part(index)
        # A stretch with matching windows is not judged on samples that it took from a dropped neighbour.
        margin = 0 if stretch.matches > 1 else self._margin
        start, end = max(part.start, stretch.start - margin), min(part.end, stretch.end + margin)
        if end - start < self._window // 2:
            return False
        if stretch.matches >= CERTAIN_WINDOWS:
            return True
        error = self._errors(start, end, part.lag).sum()
        energy = np.vdot(self._a[start:end], self._a[start:end])
        allowed = BRIEF_ERROR_SHARE * energy + BRIEF_ERROR_NOISES * self._track.noise * (end - start)
        if not stretch.proven and error > allowed:
            return False
        before, after = self._stretches[max(index - 1, 0) : index], self._stretches[index + 1 : index + 2]
        rivals = [(-_samples_lost(left.lag, part.lag), left.lag) for left in before]
        rivals += [(_samples_lost(part.lag, right.lag), right.lag) for right in after]
        return all(
            self._errors(start + skip, end + skip, lag).sum() > MIN_ADVANTAGE * error for skip, lag in rivals
        )

    def _cut(self, left: Stretch, right: Stretch) -> Cut:
        lost = _samples_lost(left.lag, right.lag)
        start = max(left.start, left.end - lost - self._margin)
        start = max(start, right.start - LONGEST_PAUSE_WINDOWS * self._window)
        end = max(start, min(right.end - lost, right.start + self._margin))
        before, after = self._errors(start, end, left.lag), self._errors(start + lost, end + lost, right.lag)
        totals = np.append(0.0, np.cumsum(before)) + np.append(np.cumsum(after[::-1])[::-1], 0.0)
        # Where both lags fit, noise makes the totals wander like a random walk.
        noise = min(totals.min() / len(totals), self._track.noise)
        wander = TIE_DEVIATIONS * noise * max(abs(right.lag - left.lag), self._window) ** 0.5
        tied = np.flatnonzero(totals <= totals.min() + wander)
        best = np.flatnonzero(totals == totals.min())[-1]
        return Cut(start + int(tied[0]), start + int(best), start + int(tied[-1]))

    def _errors(self, start: int, end: int, lag: int) -> np.ndarray:
        """Return the squared error of each frame of A against B at this lag."""
        from_b = self._track.gain * excerpt(self._b, start + lag, end + lag)
        return ((excerpt(self._a, start, end) - from_b) ** 2).sum(axis=1)


def _samples_lost(lag: int, next_lag: int) -> int:
    return max(lag - next_lag, 0)
