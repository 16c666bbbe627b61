"""Find the build at which a failure rate rose, when neither the old rate nor the new one is known.

The model has one rate before the first bad build, and a higher one from there on. Its alternative is that
all builds share one rate. The posterior covers these hypotheses and the rates together.

The functions are pure, and the builds are the last axis of their counts. So a simulation can run many
searches at once on the code that a real search uses.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from evalkit.stats.difference import binomial_chances

CERTAINTY = 0.95
"""A search ends when one hypothesis is this probable."""
NO_RISE_PRIOR = 0.2
RATES = np.sin((np.arange(64) + 0.5) / 64 * np.pi / 2) ** 2
"""The possible rates. Neighbours are equally hard to tell apart everywhere."""
GOOD_PRIOR = np.sqrt(RATES * (1 - RATES)) * RATES ** (0.75 - 1) * (1 - RATES) ** (3 - 1)
BAD_PRIOR = np.sqrt(RATES * (1 - RATES)) * (1 - RATES) ** (1.5 - 1)
"""The shapes of Beta(0.75, 3) and Beta(1, 1.5), with means of 20% and 40%, and worth about three trials.

The root is the spacing of `RATES`.
"""
SMALLEST_RISE = 3
"""In steps of `RATES`. That is from 0% to 0.7%, or from 13% to 18%."""
WAVE = 4
"""The fewest requests between two choices of a build."""
END_TRIALS = 16
"""The oldest and the newest build get this many trials before any other is tried."""
RESTART_COST = 100
"""Starting a server is taken to cost as much time as this many requests."""
STAYS = (8, 16, 32, 64)
"""The numbers of requests that are considered for a build that must first be started."""


@dataclass(frozen=True)
class Posterior:
    """Hypothesis `h` says that build `h` is the last good one. So the last says that the rate never rose."""

    good: np.ndarray
    """The probability of each hypothesis together with each of `RATES` as the good builds' rate."""
    bad: np.ndarray
    """The same for the bad builds' rate."""

    @property
    def last_good(self) -> np.ndarray:
        """The probability of each hypothesis."""
        return self.good.sum(-1)

    @property
    def is_certain(self) -> np.ndarray:
        return self.last_good.max(-1) >= CERTAINTY


def posterior(failures: ArrayLike, trials: ArrayLike, weights: ArrayLike = 1) -> Posterior:
    """Estimate where the failure rate rose, from each build's failures and trials, oldest build first.

    `weights` are the prior odds of a rise after each build but the last.
    """
    failed = np.cumsum(failures, axis=-1)[..., None]
    passed = np.cumsum(trials, axis=-1)[..., None] - failed
    log_good = failed * np.log(RATES) + passed * np.log1p(-RATES)
    log_bad = log_good[..., -1:, :] - log_good
    good_peak, bad_peak = log_good.max(-1, keepdims=True), log_bad.max(-1, keepdims=True)
    good, bad = np.exp(log_good - good_peak), np.exp(log_bad - bad_peak)

    rises = np.triu(np.outer(GOOD_PRIOR, BAD_PRIOR), SMALLEST_RISE)
    rises /= rises.sum()
    joint_good, joint_bad = good * (bad @ rises.T), bad * (good @ rises)
    joint_good[..., -1, :] = joint_bad[..., -1, :] = good[..., -1, :] * GOOD_PRIOR / GOOD_PRIOR.sum()

    odds = np.broadcast_to(weights, good.shape[-2] - 1)
    prior = np.append((1 - NO_RISE_PRIOR) * odds / odds.sum(), NO_RISE_PRIOR)[:, None]
    mass = np.maximum(joint_good.sum(-1, keepdims=True), np.finfo(float).tiny)
    is_possible = joint_good.any(-1, keepdims=True)  # A steep fall leaves a rise no chance that floats hold.
    log_weight = np.where(is_possible, np.log(prior * mass) + good_peak + bad_peak, -np.inf)
    weight = np.exp(log_weight - log_weight.max(-2, keepdims=True))
    weight /= weight.sum(-2, keepdims=True)
    return Posterior(joint_good / mass * weight, joint_bad / mass * weight)


def information(belief: Posterior, requests: int) -> np.ndarray:
    """Return how much so many trials of each build are expected to tell about the hypothesis, in nats."""
    chances = _count_chances(requests)
    if_good, if_bad = belief.good @ chances, belief.bad @ chances

    def for_each_build(of_good: np.ndarray, of_bad: np.ndarray) -> np.ndarray:
        """Sum over the hypotheses. A build is bad under those before it, and good under the rest."""
        changes = of_bad - of_good
        return of_good.sum(-2, keepdims=True) + np.cumsum(changes, axis=-2) - changes

    of_count = entr(np.maximum(for_each_build(if_good, if_bad), 0)).sum(-1)
    of_both = for_each_build(entr(if_good), entr(if_bad)).sum(-1)
    return of_count + entr(belief.last_good).sum(-1, keepdims=True) - of_both


def next_build(belief: Posterior, trials: ArrayLike, running: ArrayLike | None = None) -> np.ndarray:
    """Choose the build that teaches most for its cost.

    If builds must be started, `running` marks the one that is up. The search then stays with it until
    another would teach more for each request, even with the cost of a start.
    """
    value = information(belief, WAVE) / WAVE
    if running is not None:
        after_start = np.max([information(belief, stay) / (stay + RESTART_COST) for stay in STAYS], axis=0)
        value = np.where(running, value, after_start)
    counts, newest = np.asarray(trials), value.shape[-1] - 1
    chosen = np.where(counts[..., newest] < END_TRIALS, newest, value.argmax(-1))
    return np.where(counts[..., 0] < END_TRIALS, 0, chosen)


def likeliest_range(probabilities: ArrayLike) -> tuple[int, int]:
    """Return the first and last index of the shortest stretch that holds `CERTAINTY` of the total."""
    below = np.append(0, np.cumsum(probabilities))
    for length in range(1, len(below)):
        held = below[length:] - below[:-length]
        if held.max() >= CERTAINTY * below[-1]:
            break
    return int(held.argmax()), int(held.argmax()) + length - 1


@cache
def _count_chances(requests: int) -> np.ndarray:
    """Return the chance of each number of failures among so many trials, at each of `RATES`."""
    return binomial_chances(requests, RATES[:, None])
