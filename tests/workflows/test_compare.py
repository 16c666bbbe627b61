import pytest
from judged_runs import results, run_of
from old_instructions import write_old_and_new_suite

from evalkit.errors import InputError
from evalkit.inputs.suites.suite import load_suite
from evalkit.reporting.results.comparison import comparison_document, rate_sentence
from evalkit.reporting.terminal.render import as_text
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.compare import compare_sides
from evalkit.workflows.compare_columns import compare_on

NINE, THREE = "w" * 9 + "c" * 21, "w" * 3 + "c" * 27


def compare(a, b, **options):
    return compare_sides({"a": a, "b": b}, **options)


def counts(*sources):
    return compare_on(sources, sources)


def test_counts_get_a_plain_sentence():
    (pair,) = counts("9/30", "6/30").pairs
    assert (
        rate_sentence(pair)
        == "9/30 and 6/30 cannot be told apart. A gap of this size needs about 313 samples each."
    )


def test_a_count_can_be_compared_with_itself():
    comparison = counts("0/30", "0/30")
    assert comparison.p_value == 1
    assert "equal" in rate_sentence(comparison.pairs[0])


def test_three_sides_are_corrected_for_three_pairs():
    comparison = counts("12/30", "6/30", "1/30")
    assert comparison.p_value == pytest.approx(3 * min(pair.p_value for pair in comparison.pairs))
    assert [pair.different for pair in comparison.pairs] == [False, True, False]


def test_matching_seeds_are_paired():
    (pair,) = compare(run_of(results(NINE)), run_of(results(THREE))).pairs
    assert (pair.test, pair.p_value) == ("mcnemar", pytest.approx(2 * 0.5**6))
    assert pair.fisher_p_value > 0.1
    assert rate_sentence(pair) == "b fails less often than a."


@pytest.mark.parametrize("change", [{"seed": None}, {"seed": 1}, {"case": None}])
def test_runs_without_matching_seeds_are_not_paired(change):
    (pair,) = compare(run_of(results(NINE, **change)), run_of(results(THREE, **change))).pairs
    assert pair.test == "fisher"


def test_unequal_repeats_are_compared_on_the_seeds_that_they_share():
    shared = "w" * 10 + "c" * 4
    comparison = compare(run_of(results(shared + "w" * 8 + "c" * 14)), run_of(results(shared)))
    (pair,) = comparison.pairs
    assert comparison.arms[1].rate - comparison.arms[0].rate == pytest.approx(0.214, abs=0.001)
    assert (pair.difference, pair.p_value, pair.test, pair.samples_needed) == (0, 1, "mcnemar", None)
    assert (pair.paired, pair.unpaired, pair.left_out) == (14, (0, 0), (22, 0))
    printed = " ".join(as_text(comparison_document(comparison), 200).splitlines())
    assert ("14 pairs" in printed, "22 trials of a" in printed, "21.4" in printed) == (True, True, False)


def test_a_small_overlap_does_not_throw_the_rest_away():
    a, b = results("cc" + "c" * 20 + "e" * 20), results("cc" + "e" * 20 + "w" * 20)
    (pair,) = compare(run_of(a), run_of(b)).pairs
    assert (pair.test, pair.paired, pair.unpaired, pair.left_out) == ("stratified", 2, (20, 20), (0, 0))
    assert pair.different and 0 < pair.low < pair.difference == pytest.approx(10 / 11)


def test_cases_that_only_one_run_has_are_not_set_against_each_other():
    a = run_of(results(NINE, "both"), results("c" * 30, "easy"))
    b = run_of(results(NINE, "both"), results("w" * 30, "hard"))
    (pair,) = compare(a, b).pairs
    assert (pair.difference, pair.paired, pair.left_out) == (0, 30, (30, 30))


def test_every_case_and_every_pair_of_three_runs_uses_its_own_overlap():
    letters = "c" * 6 + "w" * 30
    runs = {str(n): run_of(results(letters[:n], "x"), results(letters[:n], "y")) for n in (36, 14, 6)}
    pairs = compare_sides(runs).pairs
    assert [(pair.paired, pair.difference) for pair in pairs] == [(28, 0), (12, 0), (12, 0)]
    cases = [case for pair in pairs for case in pair.cases]
    assert [(case.a == case.b, case.difference, case.p_value) for case in cases] == [(True, 0, 1)] * 6


def test_an_error_leaves_its_partner_out_and_says_so():
    comparison = compare(run_of(results(NINE)), run_of(results(THREE[:-1] + "e")))
    assert (comparison.pairs[0].test, comparison.arms[1].errors) == ("mcnemar", 1)
    assert "leaves out 1" in comparison.notes[0]


def test_cases_that_cancel_out_are_still_found():
    good, bad = "c" * 12, "w" * 12
    a = run_of(results(good, "x"), results(bad, "y"), results(good, "z"))
    b = run_of(results(bad, "x"), results(good, "y"), results(good, "z"))
    comparison = compare(a, b)
    (pair,) = comparison.pairs
    assert [case.adjusted_p_value for case in pair.cases] == pytest.approx([6 * 0.5**12, 6 * 0.5**12, 1])
    assert rate_sentence(pair).endswith("overall, but they differ in 2 cases.")
    assert "2 of 3 differ" in as_text(comparison_document(comparison))


def test_different_cases_are_pointed_out():
    assert "mix of cases" in compare(run_of(results(NINE, "x")), run_of(results(NINE, "y"))).notes[0]


@pytest.mark.parametrize("change", [{"key": "other"}, {"calibration": "mine"}])
def test_different_panels_are_not_compared_silently(change):
    a, b = run_of(results(NINE)), run_of(results(THREE), **change)
    with pytest.raises(InputError, match="--mixed-panels"):
        compare(a, b)
    assert "judged differently" in compare(a, b, mixed_panels=True).notes[0]


@pytest.mark.parametrize(
    ("calibrated", "on", "failures"), [(True, None, 2), (False, None, 1), (False, "garbled", 2)]
)
def test_an_uncalibrated_panel_is_compared_on_the_wrong_rate(calibrated, on, failures):
    run = run_of(results("wdc"), calibrated=calibrated)
    comparison = compare(run, run, on=on)
    assert comparison.arms[0].failures == failures
    assert any("uncalibrated" in note for note in comparison.notes) is not calibrated


@pytest.mark.parametrize(
    ("samples", "notes"), [(results("w" * 30, audio_sha256="x"), 1), (results("eee"), 2)]
)
def test_a_run_that_shows_no_rate_is_in_no_test(samples, notes):
    comparison = compare(run_of(samples), run_of(results(THREE)))
    assert (comparison.p_value, comparison.arms[0].low, len(comparison.notes)) == (None, None, notes)
    assert "Nothing can be compared" in as_text(comparison_document(comparison))


def test_the_table_is_against_the_first_run_that_can_be_tested():
    sides = {
        "stuck": run_of(results(NINE, audio_sha256="x")),
        "a": run_of(results(NINE)),
        "b": run_of(results(THREE)),
    }
    lines = as_text(comparison_document(compare_sides(sides))).splitlines()
    stuck, a, b = (line for line in lines if "/30  " in line)
    assert "no interval" in stuck
    assert "base" in a
    assert "-20.0" in b


def test_a_case_that_was_asked_in_two_ways_is_noted(tmp_path):
    runs = []
    for suite in write_old_and_new_suite(tmp_path):
        folder = RunFolder.create(tmp_path / suite.stem, RunMeta(cases=load_suite(suite).cases))
        runs.append(run_of(results(NINE, case="hallo"), path=str(folder.path)))
    old, new = runs
    (note,) = set(compare(old, new).notes) - set(compare(new, new).notes)
    assert "hallo" in note
