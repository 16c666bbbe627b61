import numpy as np
import pytest
from scipy.stats import binom, entropy

from evalkit.stats import bisection
from evalkit.stats.bisection import RATES, information, likeliest_range, next_build, posterior


@pytest.mark.parametrize("seed", range(5))
def test_the_posterior_is_the_sum_over_all_pairs_of_rates(seed):
    chance = np.random.default_rng(seed)
    trials = chance.integers(0, 30, 5)
    failures, weights = chance.binomial(trials, np.sort(chance.random(5))), chance.integers(1, 4, 4)
    each = binom.pmf(failures[:, None], trials[:, None], RATES)
    rises = np.triu(np.outer(bisection.GOOD_PRIOR, bisection.BAD_PRIOR), bisection.SMALLEST_RISE)
    evidence = [each[:first].prod(0) @ rises @ each[first:].prod(0) / rises.sum() for first in range(1, 5)]
    flat = np.average(each.prod(0), weights=bisection.GOOD_PRIOR) * bisection.NO_RISE_PRIOR
    expected = np.append(evidence * weights / weights.sum() * (1 - bisection.NO_RISE_PRIOR), flat)
    assert posterior(failures, trials, weights).last_good == pytest.approx(expected / expected.sum())


def test_information_is_the_expected_fall_in_entropy():
    failures, trials = np.array([1, 0, 3, 7]), np.array([16, 0, 8, 16])
    belief = posterior(failures, trials)
    for build, one in enumerate(np.eye(4, dtype=int)):
        fails = (belief.bad[:build].sum(0) + belief.good[build:].sum(0)) @ RATES
        passed, failed = (entropy(posterior(failures + n * one, trials + one).last_good) for n in (0, 1))
        fall = entropy(belief.last_good) - fails * failed - (1 - fails) * passed
        assert information(belief, 1)[build] == pytest.approx(fall)


@pytest.mark.parametrize(("failures", "last_good"), [([0, 10**5], 0), ([10**5, 0], 1), ([0, 0], 1)])
def test_huge_counts_do_not_overflow(failures, last_good):
    assert posterior(failures, [10**5] * 2).last_good[last_good] == pytest.approx(1)


def test_a_running_build_is_kept_while_it_still_teaches_something():
    trials = [16, 0, 0, 0, 0, 0, 0, 0, 16]
    belief = posterior([2, 0, 0, 0, 0, 0, 0, 0, 10], trials)
    assert next_build(belief, trials) == 4
    assert next_build(belief, trials, np.arange(9) == 2) == 2
    trials[2] = 200
    assert next_build(posterior([2, 0, 25, 0, 0, 0, 0, 0, 10], trials), trials, np.arange(9) == 2) == 5


@pytest.mark.parametrize(
    ("chances", "expected"), [([0, 0.96, 0.04], (1, 1)), ([0.01, 0.2, 0, 0.3], (1, 3)), ([0.5, 0.5], (0, 1))]
)
def test_the_likeliest_range(chances, expected):
    assert likeliest_range(chances) == expected
