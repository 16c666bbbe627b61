import pytest
from judged_runs import results

from evalkit.errors import InputError
from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.gates.limits import check_limit
from evalkit.stats.trials import select_trials


def gate(samples, limit, on="wrong"):
    return check_limit(select_trials(samples), on, limit, check_completeness(samples, {}))


def test_the_limit_is_on_the_observed_rate_and_may_be_met():
    samples = results("wwwccccccd")
    assert gate(samples, 0.3).passed
    assert not gate(samples, 0.29).passed
    assert not gate(samples, 0.3, "garbled").passed


def test_a_dead_case_fails_a_gate_that_the_average_passes():
    samples = results("wwwww", "dead") + results("c" * 95, "fine")
    assert gate(samples, 0.1).reasons == ("every trial failed in dead",)


def test_a_few_failures_do_not_make_a_case_dead():
    assert gate(results("ww", "unlucky") + results("c" * 98, "fine"), 0.1).passed


@pytest.mark.parametrize(
    ("letters", "passed", "decided"),
    [
        ("", False, False),
        ("eee", False, False),
        ("c" * 19 + "e", True, True),
        ("c" * 18 + "ee", False, False),
        ("ww" + "e" * 18, False, False),
        ("www" + "e" * 17, False, True),
    ],
)
def test_an_incomplete_run_never_passes_and_fails_only_if_that_is_certain(letters, passed, decided):
    found = gate(results(letters), 0.1)
    assert (found.passed, found.decided) == (passed, decided)


@pytest.mark.parametrize("limit", [-0.1, 5, float("nan")])
def test_a_limit_is_a_rate(limit):
    with pytest.raises(InputError, match="from 0 to 1"):
        gate(results("c"), limit)
