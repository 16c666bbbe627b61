from itertools import product

import numpy as np
import pytest
from judged_runs import results, run_of

from evalkit.errors import InputError
from evalkit.gates import Status
from evalkit.stats.pair_sequence import FAIL, OPEN, PASS, first_decision
from evalkit.workflows.no_worse_gates import no_worse_gates


def gate(a, b, limit=0.05):
    return no_worse_gates({"A": a, "B": b}, limit)[0]


@pytest.mark.parametrize(
    ("a", "b", "status"),
    [
        ((4, 30), (9, 30), Status.UNDECIDED),
        ((0, 30), (0, 30), Status.UNDECIDED),
        ((0, 10_000), (0, 40), Status.UNDECIDED),
        ((0, 100), (0, 100), Status.PASSED),
        ((30, 100), (5, 100), Status.PASSED),
        ((1000, 10_000), (1200, 10_000), Status.PASSED),
        ((13, 100), (35, 100), Status.FAILED),
        ((500, 500), (500, 500), Status.UNDECIDED),
    ],
)
def test_counts(a, b, status):
    assert gate(a, b).status is status


@pytest.mark.parametrize(("a", "b"), [(0, 0), (4, 9), (4, 4), (4, 5), (5, 4), (0, 1), (29, 30)])
def test_the_samples_needed_settle_it_at_the_same_rates(a, b):
    times = -(-gate((a, 30), (b, 30)).samples_needed // 30)
    assert gate((a * times, 30 * times), (b * times, 30 * times)).decided
    fewer = max(times // 5, 1)
    assert not gate((a * fewer, 30 * fewer), (b * fewer, 30 * fewer)).decided


def test_pairs_pass_sooner_than_counts_but_not_before_a_rare_increase_would_show():
    def same_twice(pairs):
        return gate(*[run_of(results("w" * 20 + "c" * (pairs - 20)))] * 2)

    assert same_twice(80).passed and not gate((20, 80), (20, 80)).decided
    assert not same_twice(58).decided  # An increase of 5 points hides in 58 pairs more than 5% of the time.


@pytest.mark.parametrize(
    "b",
    [
        results("c" * 200 + "e" * 20),
        results("c" * 200, audio_sha256="same"),
        results("c" * 200, case="easier"),
        results("e" * 200),
    ],
)
def test_a_run_that_shows_too_little_does_not_pass(b):
    decided = gate(run_of(results("c" * 200)), run_of(b))
    assert (decided.status, decided.samples_needed) == (Status.UNDECIDED, None)


def test_a_shown_increase_fails_an_incomplete_run_too():
    assert gate(run_of(results("c" * 40)), run_of(results("w" * 20 + "e" * 20))).status is Status.FAILED


@pytest.mark.parametrize(("sides", "limit"), [(3, 0.05), (2, 5), (2, 0), (2, float("nan"))])
def test_bad_arguments(sides, limit):
    with pytest.raises(InputError):
        no_worse_gates({str(side): (1, 10) for side in range(sides)}, limit)


@pytest.mark.parametrize("spare", [0, 0.02, 0.1, 0.2])
@pytest.mark.parametrize(("increase", "mistake"), [(0, FAIL), (0.55, PASS)])
def test_the_sequence_errs_at_most_5_percent_over_every_path(increase, mistake, spare):
    paths = np.array(list(product((-1, 0, 1), repeat=10)))
    chances = np.array([spare, 1 - increase - 2 * spare, increase + spare])[paths + 1].prod(-1)
    outcomes, _ = first_decision(paths, 0.55)
    assert (outcomes == mistake).any() and chances[outcomes == mistake].sum() <= 0.05


def test_the_sequence_is_right_and_early_on_unrelated_outcomes():
    luck_a, luck_b = np.random.default_rng(0).random((2, 2, 1000, 300))
    failed_a, failed_b = luck_a < 0.13, luck_b < np.reshape([0.13, 0.33], (2, 1, 1))
    (if_equal, if_worse), read = first_decision(failed_b.astype(int) - failed_a, 0.2)
    assert np.mean(if_equal == PASS) > 0.93 and np.mean(if_worse == FAIL) > 0.93
    assert read.mean() < 0.7 * 93  # The pairs of a fixed design with the same error rates.


def test_later_pairs_do_not_undo_a_decision():
    assert first_decision([0] * 5, 0.1)[0] == OPEN
    assert first_decision([0] * 60 + [1] * 60, 0.1) == first_decision([0] * 60, 0.1)
