import pytest
from judged_runs import result, results

from evalkit.stats.gates.completeness import check_completeness
from evalkit.stats.gates.limits import check_limit
from evalkit.stats.rates import wilson
from evalkit.stats.trials import by_verdict, select_trials, tally


def count(samples, rate="wrong"):
    return tally(select_trials(samples), by_verdict(rate))


def gate(samples, limit, on="wrong"):
    return check_limit(select_trials(samples), on, limit, check_completeness(samples, {}))


def test_each_rate_counts_its_verdicts_and_no_errors():
    samples = results("ccdwbee")
    assert (count(samples).failures, count(samples, "garbled").failures, count(samples).trials) == (2, 3, 5)


def test_the_same_case_seed_and_audio_is_one_trial():
    trials = select_trials([*results("ww", seed=1, audio_sha256="x"), result(2)])
    assert (len(trials.results), trials.duplicates, trials.shared_audio, trials.identical_cases) == (
        2,
        1,
        0,
        (),
    )


def test_one_seed_with_different_audio_counts_every_time():
    assert count(results("ccw", seed=1)).trials == 3


def test_different_seeds_with_the_same_audio_all_count():
    trials = select_trials([*results("www", audio_sha256="x"), result(3)])
    assert (len(trials.results), trials.duplicates, trials.shared_audio, trials.identical_cases) == (
        4,
        0,
        2,
        (),
    )


@pytest.mark.parametrize(("seed", "trials"), [({}, 30), ({"seed": 7}, 1), ({"seed": None}, 1)])
def test_clips_all_the_same_get_no_interval_and_pass_no_gate(seed, trials):
    samples = results("c" * 30, audio_sha256="x", **seed)
    found = count(samples)
    assert (found.trials, found.low, found.high, found.these_cases) == (trials, None, None, None)
    assert found.cases[0].low is None
    assert gate(samples, 1.0).reasons == ("the clips are all the same in london",)


def test_one_identical_case_among_others_still_blocks_the_gate():
    samples = results("ccc", "stuck", audio_sha256="x") + results("ccc", "fine")
    assert [case.low for case in count(samples).cases] == [None, 0]
    assert not gate(samples, 0.5).passed


def test_one_sample_is_not_all_the_same():
    assert gate(results("c"), 0).passed


def test_two_cases_may_share_audio():
    trials = select_trials(results("c", "a", audio_sha256="x") + results("c", "b", audio_sha256="x"))
    assert (len(trials.results), trials.shared_audio) == (2, 0)


def test_replies_without_audio_are_never_duplicates():
    trials = select_trials(results("bbb", seed=1, audio=None, audio_sha256=None))
    assert (len(trials.results), trials.identical_cases) == (3, ())


def test_clips_without_a_case_get_a_plain_interval():
    found = count(results("wwwwwc", None, seed=None, audio_sha256="x"))
    assert (found.trials, found.low, found.high, found.cases) == (6, wilson(5, 6).low, wilson(5, 6).high, ())
