"""The one function that turns gates into a status, a JUnit case and a test's outcome."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.errors import EndpointError, EvalkitError
from evalkit.gates import Gate, Status, conclude


@settings(derandomize=True)
@given(st.lists(st.sampled_from(Status), max_size=6))
def test_only_gates_that_all_passed_are_a_pass_and_a_failure_stands(statuses):
    conclusion = conclude(Gate(f"gate {n}", status, (f"reason {n}",)) for n, status in enumerate(statuses))
    if set(statuses) == {Status.PASSED}:
        assert (conclusion.exit_status, conclusion.junit_element, conclusion.passed) == (0, None, True)
        conclusion.require_pass()
        return
    has_failure = Status.FAILED in statuses
    wanted = (1, "failure") if has_failure else (3, "error")
    assert (conclusion.exit_status, conclusion.junit_element, conclusion.passed) == (*wanted, False)
    with pytest.raises(AssertionError if has_failure else EvalkitError) as raised:
        conclusion.require_pass()
    for number, status in enumerate(statuses):
        assert (f"reason {number}" in str(raised.value)) is (status is conclusion.status)


@pytest.mark.parametrize(
    ("status", "raised"), [(Status.FAILED, AssertionError), (Status.UNDECIDED, EndpointError)]
)
def test_a_cause_names_an_undecided_gate_and_never_turns_a_failure_into_an_error(status, raised):
    with pytest.raises(raised):
        conclude([Gate("gate", status, ("reason",))]).require_pass(cause=EndpointError)
