"""Decide pair by pair whether B is no worse than A, with error rates that hold however early that stops.

Two gamblers bet on each pair's difference: one that the increase is below the limit, the other that it is
above zero. A gambler who is wrong cannot expect to gain, so by Ville's inequality the chance of ever
multiplying the stake by 1 / ALPHA is at most ALPHA. That needs no assumption about how a shared seed ties
the two outcomes together. The bets only set the speed, and are sized from the earlier pairs.

The guarantee is exact for pairs that are alike. Cases differ, so they must be asked in a shuffled order.
The pairs are the last axis of an array, so that a simulation runs the same code.
"""

from math import ceil, log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from evalkit.stats.difference import ALPHA

TO_DECIDE = log(1 / ALPHA)
DECIDING_Z = sqrt(2 * TO_DECIDE)
"""About how many standard errors a decision takes."""
PASS, OPEN, FAIL = -1, 0, 1
WAVE = 4
"""At least this many pairs are collected between one check for a decision and the next."""
PRIOR_PAIRS = 4
"""The bets start as if this many pairs had been seen, of which one differed."""
FIRST_STAY = 1.25
"""The first side to be started takes this many times the pairs that two equal builds need on average."""
GROWTH = 2.0
"""After that, a started side goes on until it has this many times the other's samples."""


def first_decision(differences: ArrayLike, max_increase: float) -> tuple[np.ndarray, np.ndarray]:
    """Return PASS, FAIL or OPEN, and how many pairs were read to get there.

    A difference is 1 if only B failed, -1 if only A failed, and otherwise 0. For a conversation it
    may lie between those. There must be at least one.
    """
    steps = np.asarray(differences, float)
    earlier = np.arange(steps.shape[-1]) + PRIOR_PAIRS
    differing = (np.cumsum(steps**2, -1) - steps**2 + 1) / earlier
    # Each gambler expects the nearest case that ought to win, unless the pairs show a clearer one.
    seen = (np.cumsum(steps, -1) - steps) / earlier
    error = np.sqrt(differing / earlier)
    lower, higher = np.minimum(seen + error, 0), np.maximum(seen - error, max_increase)

    def has_won(against: float, expected: np.ndarray) -> np.ndarray:
        bets = _best_bet(against, expected, differing)
        return np.cumsum(np.log1p(bets * (steps - against)), -1) >= TO_DECIDE

    outcomes = np.where(has_won(max_increase, lower), PASS, np.where(has_won(0, higher), FAIL, OPEN))
    last = np.where(outcomes.any(-1), (outcomes != OPEN).argmax(-1), steps.shape[-1] - 1)
    return np.take_along_axis(outcomes, last[..., None], -1)[..., 0], last + 1


def default_budget(max_increase: float) -> int:
    """Return a number of requests that nearly always decides, even at high rates on unrelated outcomes."""
    return 2 * ceil(10 / max_increase**2)


def first_stay(failures: ArrayLike, trials: ArrayLike, max_increase: float) -> np.ndarray:
    """Return how many samples A should have before B is started, given A's count so far.

    That is enough for most comparisons to end without starting A again.
    """
    rate = (np.asarray(failures) + 1) / (np.asarray(trials) + 2)
    variance = np.maximum(2 * rate * (1 - rate), max_increase)
    return np.ceil(FIRST_STAY * DECIDING_Z**2 * variance / max_increase**2).astype(int)


def _best_bet(against: float, expected: np.ndarray, differing: np.ndarray) -> np.ndarray:
    """Return the bet on `difference - against` that grows the stake fastest (Kelly, 1956).

    `expected` is the mean difference, and `differing` the share of pairs that differ. Both ways to differ
    are given some chance, so that no single pair can take the whole stake.
    """
    spare = (1 - abs(expected)) / 20
    differing = np.clip(differing, abs(expected) * (1 + spare), 1)
    worse, better, same = (differing + expected) / 2, (differing - expected) / 2, 1 - differing
    up, down, level = 1 - against, -1 - against, -against
    # The slope of the expected log stake is zero at a root of this quadratic.
    square, constant = up * down * level, expected - against
    linear = worse * up * (down + level) + better * down * (up + level) + same * level * (up + down)
    return 2 * constant / (np.sqrt(linear**2 - 4 * square * constant) - linear)
