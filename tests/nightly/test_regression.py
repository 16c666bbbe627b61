from itertools import product
from math import prod

import numpy as np
import pytest
from scipy.stats import binom, fisher_exact, hypergeom

from evalkit.nightly.regression import (
    ALPHA_SHARES,
    Earlier,
    case_tests,
    find_shifts,
    pooled_tests,
    rise_p_value,
)

ALPHA = 0.002


def rise_tests(tonight, baseline, earlier, alpha):
    counts = (tonight, baseline, [Earlier(baseline, pinned=True), *earlier], alpha)
    return [*pooled_tests(*counts), *case_tests(*counts)]


def failed(tonight, baseline, earlier=()):
    return [(t.test, t.case) for t in rise_tests(tonight, baseline, earlier, ALPHA) if t.failed]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [((54, 200), (26, 200)), ((0, 4), (0, 4)), ((4, 4), (4, 4)), ((4, 4), (1, 2)), ((50, 190), (360, 2800))],
)
def test_one_case_is_fishers_test(ours, theirs):
    table = [[failures, trials - failures] for failures, trials in (ours, theirs)]
    assert rise_p_value([(ours, theirs)]) == pytest.approx(fisher_exact(table, "greater").pvalue)


def test_several_cases_agree_with_enumeration():
    pairs = [((3, 4), (1, 8)), ((2, 5), (2, 4)), ((1, 3), (0, 6))]
    laws = [hypergeom(a[1] + b[1], a[0] + b[0], a[1]).pmf(range(6)) for a, b in pairs]
    splits = (split for split in product(range(6), repeat=3) if sum(split) >= 6)
    expected = sum(prod(law[n] for law, n in zip(laws, split, strict=True)) for split in splits)
    assert rise_p_value(pairs) == pytest.approx(expected)


def test_more_samples_of_a_hard_case_are_no_regression():
    assert not failed({"hard": (90, 180), "easy": (0, 20)}, {"hard": (10, 20), "easy": (0, 180)})


def test_the_exact_chance_of_a_false_regression_over_all_baselines_is_within_alpha():
    chance = binom.pmf(range(71), 200, 0.13)
    pairs = product(range(71), repeat=2)
    size = sum(chance[a] * chance[b] for a, b in pairs if failed({"x": (a, 200)}, {"x": (b, 200)}))
    assert ALPHA / 20 < size < ALPHA


def test_the_levels_of_all_tests_add_up_to_alpha():
    night = {str(case): (1, 4) for case in range(50)}
    tests = rise_tests(night, night, [Earlier(night, False)], ALPHA)
    assert sum(test.alpha for test in tests) + ALPHA * ALPHA_SHARES["limit"] == pytest.approx(ALPHA)


def test_recent_nights_catch_a_relapse_that_an_old_baseline_allows():
    earlier = [Earlier({"x": (4, 200)}, False)] * 5
    assert failed({"x": (26, 200)}, {"x": (26, 200)}, earlier) == [("recent", None)]


def test_nights_that_regressed_do_not_become_the_reference():
    earlier = [Earlier({"x": (26, 200)}, False)] * 3 + [Earlier({"x": (60, 200)}, True)] * 20
    assert failed({"x": (60, 200)}, {}, earlier) == [("recent", None)]


def test_a_dead_case_is_not_hidden_by_others_that_improved():
    baseline = {str(case): (4, 20) for case in range(10)}
    tonight = {str(case): (2, 20) for case in range(10)} | {"3": (20, 20)}
    assert failed(tonight, baseline) == [("case", "3")]


def test_a_dead_case_with_few_samples_fails_from_its_second_night_until_it_is_mended():
    usual = [{str(case): ((case + night) % 2, 4) for case in range(50)} for night in range(15)]
    baseline, earlier = usual[0], [Earlier(night, False) for night in usual[1:]]
    found = []
    for count in [(4, 4)] * 6 + [(1, 4)]:
        found.append(failed(baseline | {"7": count}, baseline, earlier))
        earlier.append(Earlier(baseline | {"7": count}, bool(found[-1])))
    assert found == [[], *[[("case", "7")]] * 5, []]


def test_a_rise_and_its_repair_are_both_placed():
    rates = [0.13] * 10 + [0.35] * 8 + [0.1] * 9
    series = [(int(n), 200) for n in np.random.default_rng(1).binomial(200, rates)]
    rise, repair = find_shifts(series)
    assert (rise.index, repair.index) == (10, 18)
    assert rise.after == repair.before == (sum(n for n, _ in series[10:18]), 1600)


def test_noise_shows_no_shift():
    draws = np.random.default_rng(2).binomial(200, 0.13, (300, 30)).tolist()
    assert sum(bool(find_shifts([(n, 200) for n in series])) for series in draws) <= 5
    assert find_shifts([(0, 200)] * 5) == find_shifts([(3, 200)]) == find_shifts([]) == []
