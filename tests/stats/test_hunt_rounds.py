"""How a hunt spends its budget, and what it confirms."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.stats.hunt import ALPHA, next_round, standings


def simulated(rates, budget, seed):
    """Return each word's outcomes. A rate of None is a word whose every request is an error."""
    chances, words = [Random(f"{seed} {index}") for index in range(len(rates))], [[] for _ in rates]
    while chosen := next_round(words, budget):
        for index in chosen:
            words[index].append(None if rates[index] is None else chances[index].random() < rates[index])
    return words


def confirmed(words):
    return [index for index, word in enumerate(standings(words)) if word.confirmed]


def test_two_weak_words_in_forty_are_confirmed_and_no_other():
    found = [confirmed(simulated([0.03] * 38 + [0.6] * 2, 320, seed)) for seed in range(60)]
    assert sum(words == [38, 39] for words in found) >= 56
    assert all(set(words) <= {38, 39} for words in found)


def test_a_talker_that_fails_all_words_alike_has_no_weak_word():
    assert sum(bool(confirmed(simulated([0.1] * 40, 320, seed))) for seed in range(60)) <= 60 * ALPHA


def test_words_that_always_fail_are_confirmed_even_with_no_good_word_beside_them():
    words = simulated([1.0] * 3, 100, 0)
    assert confirmed(words) == [0, 1, 2] and sum(map(len, words)) < 100


def test_the_failure_that_made_a_suspect_is_no_evidence():
    (word,) = standings([[False, None, True, True, False]])
    assert (word.failures, word.trials, word.fresh_failures, word.fresh_trials) == (2, 4, 1, 2)


@pytest.mark.parametrize("rate", [0.0, None])
def test_without_a_failure_the_budget_is_spread_evenly(rate):
    assert {len(word) for word in simulated([0.0] * 9 + [rate], 80, 0)} == {8}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([0, 0.1, 0.6, 1, None]), min_size=1, max_size=30),
    st.integers(0, 90),
    st.integers(0, 60),
)
def test_a_larger_budget_continues_the_same_hunt_and_none_is_exceeded(rates, spare, more):
    budget = len(rates) + spare
    short, long = simulated(rates, budget, 0), simulated(rates, budget + more, 0)
    assert sum(map(len, short)) <= budget and all(short)
    assert all(len(first) <= len(second) for first, second in zip(short, long, strict=True))
