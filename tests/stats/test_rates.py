import numpy as np
import pytest
from scipy.stats import binom, binomtest
from statsmodels.stats.proportion import proportion_confint

from evalkit.errors import InputError
from evalkit.stats.rates import clustered, wilson


def test_four_of_thirty():
    estimate = wilson(4, 30)
    assert (round(estimate.low, 4), round(estimate.high, 4)) == (0.0531, 0.2968)


@pytest.mark.parametrize("count", [(0, 1), (1, 1), (0, 30), (9, 30), (30, 30), (3, 100_000)])
def test_wilson_matches_statsmodels(count):
    estimate = wilson(*count)
    expected = proportion_confint(*count, alpha=0.05, method="wilson")
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("rate", [0.05, 0.13, 0.27, 0.5])
def test_wilson_covers(rate):
    covered = [k for k in range(31) if wilson(k, 30).low <= rate <= wilson(k, 30).high]
    assert 0.93 < binom.pmf(covered, 30, rate).sum() < 0.99


@pytest.mark.parametrize("count", [(0, 0), (-1, 5), (6, 5)])
def test_impossible_counts_are_refused(count):
    with pytest.raises(InputError, match="not a rate"):
        wilson(*count)


def test_one_case_or_one_trial_a_case_is_wilson():
    assert clustered([(4, 30)]) == clustered([(1, 1)] * 4 + [(0, 1)] * 26) == wilson(4, 30)


@pytest.mark.parametrize("dead", [0, 3, 10])
def test_all_or_nothing_cases_count_once_each(dead):
    estimate = clustered([(30, 30)] * dead + [(0, 30)] * (10 - dead))
    assert (estimate.low, estimate.high) == pytest.approx(tuple(binomtest(dead, 10).proportion_ci()))


def test_a_first_failure_does_not_lower_the_upper_bound():
    highs = [clustered([(k, 30)] + [(0, 30)] * 9).high for k in range(31)]
    assert highs == sorted(highs)


def test_many_like_cases_give_a_narrow_interval():
    estimate = clustered([(3, 30), (4, 30), (5, 30), (4, 30)] * 10)
    assert 0.10 < estimate.low < estimate.rate < estimate.high < 0.20


POPULATIONS = {
    "alike": (0.13, lambda rng, n: np.full(n, 0.13)),
    "spread": (0.2, lambda rng, n: rng.beta(1, 4, n)),
    "mostly flawless": (0.05, lambda rng, n: rng.beta(0.1, 1.9, n)),
    "a tenth dead": (0.118, lambda rng, n: np.where(rng.random(n) < 0.1, 1.0, 0.02)),
}


@pytest.mark.parametrize("cases", [2, 5, 40])
@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize("sizes", [(30,), (2, 10, 30)])
def test_the_pooled_interval_covers(population, cases, sizes):
    truth, draw = POPULATIONS[population]
    rng = np.random.default_rng(0)
    covered = 0
    for _ in range(400):
        trials = rng.choice(sizes, cases)
        estimate = clustered(
            list(zip(rng.binomial(trials, draw(rng, cases)).tolist(), trials.tolist(), strict=True))
        )
        covered += estimate.low <= truth <= estimate.high
    assert covered / 400 >= 0.94
