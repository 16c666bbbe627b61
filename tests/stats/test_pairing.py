"""Runs that overlap in part: every trial is accounted for, and the tests keep their error rates."""

from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.stats.compare import Arm, ArmRow, compare_arms
from evalkit.stats.means import Column, compare_means
from evalkit.stats.pairing import Observation, case_and_seed, find_overlap

DRAWS = 250
OVERLAPS = [(14, 22, 0), (2, 30, 30), (15, 15, 15), (28, 1, 1)]
"""Shared seeds, and those of A alone and of B alone."""
TRIALS = st.lists(st.tuples(st.sampled_from([None, "x", "y"]), st.none() | st.integers(0, 6)), max_size=15)


@settings(derandomize=True)
@given(TRIALS, TRIALS)
def test_every_trial_is_paired_grouped_or_left_out(first, second):
    sides = [[Observation("", case, seed, 0.0) for case, seed in side] for side in (first, second)]
    found = find_overlap(*sides, case_and_seed)
    once = [key for key in first if None not in key and first.count(key) == second.count(key) == 1]
    assert len(found.pairs) == len(once)
    assert [len(once) + found.unpaired[n] + found.left_out[n] for n in (0, 1)] == [len(first), len(second)]


def draws(shared, only_a, only_b):
    """Yield two runs' seeds and standard normal values, which correlate by 0.6 where the seed is shared."""
    generator, total = np.random.default_rng(0), shared + only_a + only_b
    for _ in range(DRAWS):
        common, *own = generator.normal(size=(3, total))
        a, b = (0.6**0.5 * common + 0.4**0.5 * np.array(own)).tolist()
        seeds_b = [*range(shared), *range(shared + only_a, total)]
        yield {seed: a[seed] for seed in range(shared + only_a)}, {seed: b[seed] for seed in seeds_b}


def arm(name, values, rate):
    limit = NormalDist().inv_cdf(rate)
    trials = tuple(Observation(str(seed), "x", seed, value < limit) for seed, value in values.items())
    return Arm(ArmRow(sum(one.value for one in trials), len(trials), None, None, None, name), trials)


def column(values):
    return Column("", [Observation(str(seed), "x", seed, value) for seed, value in values.items()], ())


@pytest.mark.parametrize("overlap", OVERLAPS)
@pytest.mark.parametrize(("rate_a", "rate_b"), [(0.3, 0.3), (0.1, 0.4)])
def test_the_interval_of_two_rates_covers_their_difference(overlap, rate_a, rate_b):
    pairs = [compare_arms([arm("a", a, rate_a), arm("b", b, rate_b)]).pairs[0] for a, b in draws(*overlap)]
    assert np.mean([pair.low <= rate_b - rate_a <= pair.high for pair in pairs]) >= 0.92
    found = np.mean([pair.different for pair in pairs])
    assert found <= 0.05 if rate_a == rate_b else found >= 0.15


@pytest.mark.parametrize("overlap", OVERLAPS)
def test_equal_means_are_seldom_found_different(overlap):
    found = [compare_means("x", {"a": column(a), "b": column(b)}).pairs[0] for a, b in draws(*overlap)]
    assert 0.01 <= np.mean([pair.different for pair in found]) <= 0.08
