"""The rule for whether a run is complete enough to gate."""

import pytest
from judged_runs import results

from evalkit.stats.gates.completeness import check_completeness

ERROR = "(the first error: HTTP 500: engine died)"


@pytest.mark.parametrize(
    ("letters", "planned", "finding"),
    [
        ("c" * 20, 20, ""),
        ("b" * 20, 20, ""),
        ("c" * 19, 20, ""),
        ("c" * 19 + "e", 20, ""),
        ("ccc", 200, "197 of 200 planned samples are missing, over the allowance of 5.0%"),
        ("c" * 18 + "ee", 20, f"2 of 20 planned samples are errors, over the allowance of 5.0% {ERROR}"),
        (
            "c" * 18 + "e",
            20,
            f"1 of 20 planned samples is missing and 1 is an error, over the allowance of 5.0% {ERROR}",
        ),
        ("", 0, "there is nothing to count"),
    ],
)
def test_missing_samples_and_errors_share_one_allowance(letters, planned, finding):
    found = check_completeness(results(letters), {"london": planned})
    assert (found.complete, found.finding) == (not finding, finding)
    assert found.planned == planned == found.usable + found.errors + found.missing


def test_the_allowance_is_exact_where_floats_are_not():
    assert check_completeness(results("c" * 71), {"london": 100}, 0.29).complete
    assert not check_completeness(results("c" * 70), {"london": 100}, 0.29).complete


@pytest.mark.parametrize("paris", ["", "ee"])
def test_a_case_with_no_usable_sample_is_beyond_any_allowance(paris):
    found = check_completeness(
        [*results("c" * 98), *results(paris, "paris")], {"london": 98, "paris": 2}, 0.9
    )
    assert (found.empty_cases, found.finding) == (("paris",), "there is no usable sample of paris")


def test_a_case_that_is_asked_once_is_left_to_the_allowance():
    samples = [*results("c" * 19), *results("e", "paris")]
    assert check_completeness(samples, {"london": 19, "paris": 1}).complete
    assert not check_completeness(samples, {"london": 19, "paris": 1}, 0.04).complete


def test_surplus_in_one_case_makes_up_for_nothing_in_another():
    found = check_completeness([*results("c" * 19), *results("c", "paris")], {"london": 10, "paris": 10})
    assert (found.planned, found.missing, found.complete) == (29, 9, False)


def test_clips_without_a_case_are_their_own_plan():
    assert check_completeness(results("c" * 19 + "e", None), {}).complete
    assert not check_completeness(results("c" * 18 + "e", None), {}).complete
