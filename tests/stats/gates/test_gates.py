from itertools import count, product

import numpy as np
import pytest
from scipy.stats import binom

from evalkit.errors import InputError
from evalkit.stats.gates.planned import Decision, FixedGate, Requirement, plan_fixed
from evalkit.stats.gates.sequential import curtailed, plan_sequential

USUAL = Requirement(0.2, 0.4, 0.01, 0.9)
NEEDS = [
    Requirement(*rates, *errors)
    for rates in [
        (0, 0.1),
        (0.01, 0.05),
        (0.05, 0.5),
        (0.13, 0.27),
        (0.5, 0.6),
        (0.7, 0.99),
        (0.5, 1),
        (0, 1),
    ]
    for errors in [(0.002, 0.95), (0.05, 0.8), (0.3, 0.5)]
]


def test_the_usual_plan():
    assert plan_fixed(USUAL) == FixedGate(67, 21)


@pytest.mark.parametrize("need", NEEDS)
def test_no_smaller_gate_exists(need):
    for samples in count(1):
        limits = np.arange(samples)
        valid = (binom.sf(limits, samples, need.accept) <= need.alpha) & (
            binom.sf(limits, samples, need.reject) >= need.power
        )
        if valid.any():
            break
    assert plan_fixed(need) == FixedGate(samples, valid.argmax())


def test_tiny_rates_are_planned():
    gate = plan_fixed(Requirement(1e-6, 1e-5))
    assert binom.sf(gate.max_failures, gate.samples, 1e-6) <= 0.01
    assert (
        binom.sf(gate.max_failures, gate.samples, 1e-5)
        >= 0.9
        > binom.sf(gate.max_failures, gate.samples - 1, 1e-5)
    )


@pytest.mark.parametrize(
    ("need", "message"),
    [
        ((0.4, 0.2), "higher"),
        ((0.2, 0.2), "higher"),
        ((0.2, 0.4, 0), "Alpha"),
        ((0.2, 0.4, 0.01, 1), "power"),
        ((0.2, 0.4, 0.9, 0.01), "coin"),
        ((20, 40), "0.05"),
        ((0.2, 0.20001), "over 10,000,000 samples"),
    ],
)
def test_an_impossible_request_says_why(need, message):
    with pytest.raises(InputError, match=message):
        plan_fixed(Requirement(*need))


def test_upstreams_29_of_40():
    gate = FixedGate(40, 11)
    assert (round(gate.pass_probability(0.2), 3), round(gate.pass_probability(8 / 30), 2)) == (0.912, 0.63)


def test_a_fixed_gate_decides_on_its_own_size():
    gate = FixedGate(3, 1)
    assert gate.decide([True, True]) == Decision("continue", 2, 2)
    assert gate.decide([True, False, False, True]) == Decision("pass", 3, 1)
    assert gate.decide([True, False, True]) == Decision("fail", 3, 2)


def test_curtailing_changes_no_verdict():
    gate = FixedGate(7, 2)
    for night in product([False, True], repeat=7):
        assert curtailed(gate).decide(night).outcome == gate.decide(night).outcome


@pytest.mark.parametrize("need", NEEDS)
def test_a_sequential_gate_keeps_both_bounds_on_fewer_samples(need):
    gate, fixed = plan_sequential(need), plan_fixed(need)
    assert 1 - gate.pass_probability(need.accept) <= need.alpha + 1e-12
    assert 1 - gate.pass_probability(need.reject) >= need.power - 1e-12
    assert gate.expected_samples(need.accept) + gate.expected_samples(need.reject) <= 2 * fixed.samples


@pytest.mark.parametrize("rate", [0.2, 0.4])
def test_the_sequential_gate_saves_a_third(rate):
    assert plan_sequential(USUAL).expected_samples(rate) <= 67 * 2 / 3


@pytest.mark.parametrize("rate", [0, 0.1, 0.5, 1])
def test_the_recursion_equals_a_sum_over_every_night(rate):
    gate = plan_sequential(Requirement(0.1, 0.7, 0.05, 0.9))
    passed = taken = 0
    for night in product([False, True], repeat=gate.samples):
        decision, chance = gate.decide(night), rate ** sum(night) * (1 - rate) ** night.count(False)
        assert decision.outcome != "continue"
        passed += chance * (decision.outcome == "pass")
        taken += chance * decision.samples
    assert (gate.pass_probability(rate), gate.expected_samples(rate)) == pytest.approx((passed, taken))


def test_a_decision_stands_and_reads_no_further():
    night = iter([False] * 20 + [True] * 100)
    decision = plan_sequential(USUAL).decide(night)
    assert decision.outcome == "pass"
    assert len(list(night)) == 120 - decision.samples
    assert plan_sequential(USUAL).decide([False] * (decision.samples - 1)).outcome == "continue"


def test_a_huge_sequential_gate_is_refused():
    with pytest.raises(InputError, match="too large"):
        plan_sequential(Requirement(0.2, 0.201))
