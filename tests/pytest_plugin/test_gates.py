"""Which gate a call, a suite and the session's options ask for."""

import pytest

from evalkit.errors import InputError
from evalkit.pytest_plugin.gates import choose_gate, suite_gate
from evalkit.stats.gates.planned import FixedGate, Requirement
from evalkit.stats.gates.sequential import plan_sequential


def test_the_call_plans_over_the_options():
    assert choose_gate(None, {"reject": 0.4}, {"accept": 0.2, "reject": 0.9}) == FixedGate(67, 21)
    settings = {"accept": 0.2, "reject": 0.4, "sequential": True}
    assert choose_gate(None, {"sequential": None}, settings) == plan_sequential(Requirement(0.2, 0.4))
    assert choose_gate(None, {"sequential": False}, settings) == FixedGate(67, 21)
    assert choose_gate("29/40", {}, settings) == FixedGate(40, 11)


@pytest.mark.parametrize(
    ("gate", "plan"), [(None, {"accept": 0.2}), ("29/40", {"accept": 0.2}), ("41/40", {}), (29 / 40, {})]
)
def test_half_a_gate_or_two_are_refused(gate, plan):
    with pytest.raises(InputError):
        choose_gate(gate, plan, {})


def test_a_suites_gate():
    assert suite_gate(30, {}) == (FixedGate(30, 6), None)
    assert suite_gate(30, {"repeats": 100, "max_wrong": 0.29}) == (FixedGate(100, 29), "wrong")
    assert suite_gate(4, {"max_garbled": 1.0}) == (FixedGate(4, 3), "garbled")
    assert suite_gate(4, {"accept": 0.2, "reject": 0.4}) == (FixedGate(67, 21), None)
    for settings in ({"max_wrong": 5}, {"repeats": 0}, {"max_wrong": 0.1, "max_garbled": 0.2}):
        with pytest.raises(InputError):
            suite_gate(4, settings)
