from itertools import combinations

import numpy as np
import pytest
from judged_runs import VERDICTS, result, results
from scipy.stats import binom

from evalkit.stats.retry import RetryTest, outlook_at, outlook_of_tally, retry_odds
from evalkit.stats.trials import by_verdict, select_trials, tally

UPSTREAM = RetryTest(5, 10)


def outlook(samples, ks=()):
    failed = by_verdict("wrong")
    return outlook_of_tally(tally(select_trials(samples), failed), failed, UPSTREAM, ks, samples)


def test_upstreams_test():
    odds = retry_odds(0.2, UPSTREAM)
    assert (round(odds.attempt_pass, 5), round(odds.test_pass, 5)) == (0.32768, 0.98113)
    assert round(retry_odds(0.4, UPSTREAM).test_pass, 2) == 0.55


@pytest.mark.parametrize("same_seeds", [False, True])
def test_odds_match_simulated_nights(same_seeds):
    draws = np.random.default_rng(0).random((40_000, 1 if same_seeds else 10, 5))
    passes = np.broadcast_to((draws >= 0.3).all(axis=2), (40_000, 10))
    green = passes.any(axis=1)
    odds = retry_odds(0.3, UPSTREAM, same_seeds=same_seeds)
    assert odds.test_pass == pytest.approx(green.mean(), abs=0.01)
    assert odds.red_nights_per_year == pytest.approx(365 * (1 - green.mean()), abs=3)
    assert odds.expected_attempts == pytest.approx(
        np.where(green, passes.argmax(axis=1) + 1, 10).mean(), rel=0.02
    )


@pytest.mark.parametrize(
    ("rate", "passes", "attempts"), [(0, 1, 1), (1, 0, 10), (0.999, 0, 10), (0.9999, 0, 10)]
)
def test_the_extremes(rate, passes, attempts):
    odds = retry_odds(rate, UPSTREAM)
    assert (odds.test_pass, odds.expected_attempts) == pytest.approx((passes, attempts), abs=1e-6)


def test_pass_at_k_for_a_known_rate():
    found = outlook_at(0.2, UPSTREAM, [2])
    assert (found.pass_at_k[2], found.pass_hat_k[2]) == pytest.approx((0.96, 0.64))


def test_pass_at_k_on_a_run_averages_over_every_draw_from_a_case():
    found = outlook(results("wwccc", "a") + results("wwwwc", "b"), [3, 6])
    draws = [*combinations("wwccc", 3), *combinations("wwwwc", 3)]
    assert found.pass_at_k == {3: pytest.approx(np.mean(["c" in draw for draw in draws])), 6: None}
    assert found.pass_hat_k[3] == pytest.approx(np.mean(["w" not in draw for draw in draws]))


def test_the_rates_uncertainty_is_carried_through():
    found = outlook(results("w" * 4 + "c" * 26))
    assert found.at_high_rate.test_pass == pytest.approx(1 - (1 - (1 - 0.29681) ** 5) ** 10, abs=1e-4)
    assert found.at_high_rate.test_pass < found.test_pass < found.at_low_rate.test_pass


def test_only_whole_bursts_are_observed():
    letters = "ccc" + "www" + "ccc" + "cec" + "c"
    sent = [result(n, VERDICTS[letter], sample={"burst": n // 3}) for n, letter in enumerate(letters)]
    bursts = outlook(sent).bursts
    assert (bursts.size, bursts.bursts, bursts.passed) == (3, 3, 2)
    assert bursts.predicted == pytest.approx((9 / 12) ** 3)


def test_a_serial_run_has_no_bursts():
    assert outlook([result(n, sample={"burst": n}) for n in range(4)]).bursts is None


@pytest.mark.parametrize("rate", [0, 0.01, 0.2, 0.3, 0.9, 1])
def test_the_odds_of_29_in_40_are_binomial(rate):
    quota = outlook_at(rate, UPSTREAM).quota
    assert quota.test_pass == pytest.approx(binom.sf(28, 40, 1 - rate))
    assert quota.red_nights_per_year == pytest.approx(365 * binom.cdf(28, 40, 1 - rate), abs=1e-9)


def test_the_odds_of_29_in_40_carry_the_rates_uncertainty():
    found = outlook(results("w" * 9 + "c" * 21))
    low, high = found.rate_interval
    assert found.quota.interval == pytest.approx(binom.cdf(11, 40, [high, low]))
