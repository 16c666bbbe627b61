"""Cut two waveforms into the parts that they share, to the sample.

Each change of lag is put where it leaves the least squared error, and a loss must skip the samples that it
loses. That leaves a false lag no samples of its own, however well it correlates, and it is dropped.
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
"""On its own samples, a lag must have this many times less error than its neighbours."""
BRIEF_ERROR_SHARE = 0.02
BRIEF_ERROR_NOISES = 3.0
"""A lag that is not proven may leave this many times the usual error, and that share of its energy."""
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
    """The shared parts in order, and the cut between each and the next. Both waveforms must hold sound."""
    return _Aligner(a, b, window_length(rate)).settle()


class _Aligner:
    def __init__(self, a: np.ndarray, b: np.ndarray, window: int) -> None:
        self._a, self._b, self._window = a, b, window
        self._margin = MARGIN_WINDOWS * window
        self._track = track_lag(a, b, window)
        self._stretches = self._track.stretches
        self._cuts = [self._cut(left, right) for left, right in pairwise(self._stretches)]

    def settle(self) -> tuple[list[Part], list[Cut]]:
        """Drop the worst stretch that does not hold, until all do."""
        stretches = self._stretches
        holds = [self._holds(index) for index in range(len(stretches))]
        while len(stretches) > 1 and not all(holds):
            failing = (index for index, held in enumerate(holds) if not held)
            worst = max(failing, key=lambda i: (not stretches[i].proven, stretches[i].best_mismatch, i))
            del holds[worst : worst + self._drop(worst)]
            for index in range(max(worst - 2, 0), min(worst + 2, len(stretches))):
                holds[index] = self._holds(index)
        self._make_ends_meet()
        return [self._part(index) for index in range(len(stretches))], self._cuts

    def _make_ends_meet(self) -> None:
        """In a tone, lags whole periods apart fit alike. The last should leave no surplus."""
        final, last = len(self._b) - len(self._a), self._stretches[-1]
        if not self._cuts or final in (last.lag, self._stretches[-2].lag):
            return
        part = self._part(len(self._cuts))
        start = min(part.start + _lost(last.lag, final), part.end)
        held, other = (self._errors(start, part.end, lag).sum() for lag in (last.lag, final))
        rounding = EXACT * np.vdot(self._a[start : part.end], self._a[start : part.end])
        if part.end - start >= self._window and other < MIN_ADVANTAGE * held + rounding:
            last.lag = final
            self._cuts[-1] = self._cut(self._stretches[-2], last)

    def _drop(self, index: int) -> int:
        """Remove a stretch, and join its neighbours if they have one lag. Returns how many are gone."""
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
            start = max(start, self._cuts[index - 1].latest + _lost(self._stretches[index - 1].lag, lag))
        if index < len(self._cuts):
            end = min(end, self._cuts[index].latest)
        return Part(start, max(start, end), lag)

    def _holds(self, index: int) -> bool:
        """Whether a stretch has samples of its own, and explains them better than its neighbours do."""
        stretch, part = self._stretches[index], self._part(index)
        # One with windows of its own is not judged on the samples that a dropped neighbour left to it.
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
        rivals = [(-_lost(s.lag, part.lag), s.lag) for s in self._stretches[max(index - 1, 0) : index]]
        rivals += [(_lost(part.lag, s.lag), s.lag) for s in self._stretches[index + 1 : index + 2]]
        return all(
            self._errors(start + skip, end + skip, lag).sum() > MIN_ADVANTAGE * error for skip, lag in rivals
        )

    def _cut(self, left: Stretch, right: Stretch) -> Cut:
        lost = _lost(left.lag, right.lag)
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
        """The squared error of each frame of A at a lag."""
        theirs = self._track.gain * excerpt(self._b, start + lag, end + lag)
        return ((excerpt(self._a, start, end) - theirs) ** 2).sum(axis=1)


def _lost(lag: int, next_lag: int) -> int:
    return max(lag - next_lag, 0)
