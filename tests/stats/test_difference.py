import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.stats import binom, fisher_exact
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from evalkit.stats.difference import (
    agreeing_with_test,
    binomial_chances,
    holm,
    paired,
    samples_needed,
    stratified,
    unpaired,
)


@pytest.mark.parametrize(("failures", "p_value"), [(9, 0.552), (12, 0.158)])
def test_fisher(failures, p_value):
    assert round(unpaired((failures, 30), (6, 30)).p_value, 3) == p_value


@pytest.mark.parametrize(("a", "b"), [((9, 30), (6, 30)), ((0, 10), (0, 200)), ((5, 5), (0, 7))])
def test_the_interval_matches_statsmodels(a, b):
    found = unpaired(a, b)
    assert (found.low, found.high) == pytest.approx(confint_proportions_2indep(*b, *a, method="newcomb"))


def test_mcnemar_matches_statsmodels():
    found = paired([(True, True)] * 5 + [(True, False)] * 2 + [(False, True)] * 9 + [(False, False)] * 14)
    assert found.p_value == pytest.approx(mcnemar([[5, 2], [9, 14]], exact=True).pvalue)
    assert found.difference == pytest.approx(7 / 30)


@pytest.mark.parametrize(("a", "b"), [((9, 30), (6, 30)), ((1, 40), (4, 9)), ((0, 5), (1, 50))])
def test_one_stratum_gets_twice_fishers_smaller_tail(a, b):
    table = [[failures, trials - failures] for failures, trials in (a, b)]
    tail = min(fisher_exact(table, side).pvalue for side in ("less", "greater"))
    assert stratified([(a, b)]).p_value == pytest.approx(min(2 * tail, 1))


COUNTS = st.integers(1, 40).flatmap(lambda trials: st.tuples(st.integers(0, trials), st.just(trials)))
PAIRS = st.lists(st.tuples(*[st.tuples(st.integers(0, 1), st.just(1))] * 2), min_size=1, max_size=30)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(COUNTS, COUNTS)
@example((20_000, 50_000), (20_200, 50_000))
@example((400_000_000, 1_000_000_000), (400_020_000, 1_000_000_000))
def test_fishers_test_matches_scipy(a, b):
    expected = fisher_exact([[failures, trials - failures] for failures, trials in (b, a)]).pvalue
    assert unpaired(a, b).p_value == pytest.approx(expected, rel=1e-9)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 5000), st.floats(0.001, 0.999))
def test_binomial_chances_match_scipy(trials, rate):
    expected = binom.pmf(np.arange(trials + 1), trials, rate)
    np.testing.assert_allclose(binomial_chances(trials, rate), expected, rtol=1e-9, atol=1e-250)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(PAIRS, st.lists(st.tuples(COUNTS, COUNTS), max_size=3))
def test_the_difference_its_interval_and_its_test_agree_whichever_side_is_first(pairs, groups):
    found = agreeing_with_test(stratified(pairs + groups))
    assert -1 <= found.low <= found.difference <= found.high <= 1
    assert (found.p_value < 0.05) == (found.low > 0 or found.high < 0)
    swapped = agreeing_with_test(stratified([(b, a) for a, b in pairs + groups]))
    mirrored = (-swapped.difference, -swapped.high, -swapped.low, swapped.p_value)
    assert (found.difference, found.low, found.high, found.p_value) == pytest.approx(mirrored)


def test_runs_that_agree_on_every_seed():
    found = paired([(True, True), (False, False)] * 15)
    assert found.p_value == 1
    assert found.low < 0 < found.high


@pytest.mark.parametrize("cells", [(0.1, 0.02, 0.15, 0.73), (0.04, 0.16, 0.16, 0.64), (0.2, 0, 0.05, 0.75)])
def test_the_paired_interval_covers(cells):
    kinds = [(True, True), (True, False), (False, True), (False, False)]
    draws = np.random.default_rng(0).choice(4, (400, 30), p=cells)
    intervals = [paired([kinds[kind] for kind in night]) for night in draws]
    assert np.mean([found.low <= cells[2] - cells[1] <= found.high for found in intervals]) >= 0.93


@pytest.mark.parametrize("rates", [(0.3, 0.2), (0.02, 0.3)])
def test_the_samples_needed_give_fisher_its_power(rates):
    size = samples_needed(*rates)
    draws = np.random.default_rng(0).binomial(size, rates, (400, 2)).tolist()
    assert 0.75 < np.mean([unpaired((a, size), (b, size)).p_value < 0.05 for a, b in draws]) < 0.9


def test_holm_matches_statsmodels():
    p_values = [0.04, 0.001, 0.9, 0.012, 0.012, 0.3]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
