"""What holds with no usable baseline, and what a night says of its build, its baseline and its size."""

from dataclasses import replace

import numpy as np
import pytest
from judged_runs import results
from nights import Nights, clips, marked, written

from evalkit.errors import InputError
from evalkit.nightly.checks import over_limit
from evalkit.nightly.past import pin_baseline
from evalkit.nightly.record import BUILD_TAG
from evalkit.nightly.regression import pooled_tests
from evalkit.nightly.reports.trend import trend_document
from evalkit.reporting.terminal.render import as_text


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path, samples=24)


def built(name):
    return {"tags": {BUILD_TAG: name}}


@pytest.mark.parametrize("pinned", [False, True])
@pytest.mark.parametrize(
    ("config", "groups", "status"),
    [
        ({}, [results("b" * 40)], 1),
        ({}, [results("b" * 40, audio_sha256="silence")], 1),
        ({}, [results("b" * 40, audio_sha256="silence", seed=None)], 1),
        ({}, [clips(21, trials=40)], 1),
        ({}, [clips(20, trials=40)], 0),
        ({}, [clips(degraded=30, trials=40)], 1),
        ({"rate": "wrong"}, [clips(degraded=30, trials=40)], 0),
        ({}, [clips(trials=40), clips(5, trials=5, case="paris")], 1),
        ({"max_garbled": 0.8}, [clips(30, trials=40)], 0),
        ({"max_garbled": 0.8}, [clips(trials=40), clips(5, trials=5, case="paris")], 1),
        ({"max_wrong": 0.1}, [clips(4, degraded=9, trials=40)], 0),
        ({"max_wrong": 0.1}, [clips(5, trials=40)], 1),
        ({"max_wrong": 0.1, "max_garbled": 0.2}, [clips(4, degraded=9, trials=40)], 1),
    ],
)
def test_a_limit_holds_with_no_baseline_and_with_one_as_bad(tmp_path, config, groups, status, pinned):
    nights = Nights(tmp_path, samples=40, **config)
    if pinned:
        nights.pin(*groups)
    finished = nights.finish(*groups)
    assert finished.report.exit_status == status
    assert written(finished)[0].startswith("Over the limit: ") == (status == 1)
    assert any("itself over the limit" in note for note in finished.report.notes) <= (status and pinned)


def test_a_limit_holds_when_the_baseline_cannot_be_used(nights):
    nights.pin(clips(trials=24))
    line, _, _ = written(nights.finish(clips(20, trials=24), key="k2"))
    assert line.startswith("Over the limit: 20/24") and "nothing was compared" in line


def suite_with(weak, repeats, cases=40, **sample):
    """A night in which only the first case fails, `weak` times."""
    first = results(("b" * weak).ljust(repeats, "c"), "weak", **sample)
    return first, *(clips(trials=repeats, case=str(case)) for case in range(1, cases))


@pytest.mark.parametrize("sample", [{}, {"audio_sha256": "silence"}])
def test_a_weak_case_may_fail_a_whole_night_and_that_night_can_be_pinned(tmp_path, sample):
    nights = Nights(tmp_path)
    nights.pin(*suite_with(3, 5))
    assert nights.add(*suite_with(5, 5, **sample)).exit_status == 0
    assert len(pin_baseline(nights.history, {}, [], 2, nights.config).nights) == 2


def test_a_case_that_never_passes_is_red_however_often_it_is_pinned(tmp_path):
    nights = Nights(tmp_path, samples=40)
    reports = [nights.pin(*suite_with(2, 2, cases=20)) for _ in range(5)]
    assert [report.exit_status for report in reports] == [0, 0, 1, 1, 1]
    assert reports[-1].outcome == "over_limit" and "weak over 5 nights" in reports[-1].headline
    with pytest.raises(InputError, match="nothing was pinned"):
        pin_baseline(nights.history, {}, [], 1, nights.config)
    assert nights.add(*suite_with(1, 2, cases=20)).exit_status == 0


@pytest.mark.parametrize(
    ("config", "usual", "tonight", "statuses"),
    [
        ({}, [1, 0, 1], [3], [0]),
        ({}, [1, 0, 1], [3, 3, 3], [0, 0, 1]),
        ({}, [1, 0, 1], [4, 4], [3, 1]),
        ({}, [], [3, 3], [1, 1]),
        ({}, [0], [4], [1]),
        ({"max_garbled": 0.5}, [1, 0, 1], [3], [1]),
    ],
)
def test_only_the_default_limit_allows_for_chance_and_only_at_a_known_rate(
    tmp_path, config, usual, tonight, statuses
):
    nights = Nights(tmp_path, samples=4, **config)
    for wrong in usual:
        nights.add(clips(wrong, trials=4))
    finished = [nights.finish(clips(wrong, trials=4)) for wrong in tonight]
    assert [one.report.exit_status for one in finished] == statuses
    assert all(written(one)[0] for one in finished)


def test_a_night_over_the_limit_is_no_reference(nights):
    nights.add(clips(24, trials=24))
    assert nights.add(clips(2, trials=24)).tests == ()
    with pytest.raises(InputError, match="nothing was pinned"):
        pin_baseline(nights.history, {}, [], 2, nights.config)
    assert len(pin_baseline(nights.history, {}, [], 1, nights.config).nights) == 1


def test_stored_counts_are_over_the_limit_exactly_when_their_night_was(tmp_path):
    rng, statuses = np.random.default_rng(0), set()
    for number in range(20):
        trials, limit = int(rng.integers(3, 7)), float(rng.choice([0.5, 0.75]))
        nights = Nights(tmp_path / str(number), samples=6, max_wrong=limit, rate="wrong")
        report = nights.add(*(clips(int(rng.integers(trials + 1)), trials=trials, case=c) for c in "ab"))
        stored = nights.history.nights()
        assert len(over_limit(stored, stored, nights.config)) == report.exit_status
        statuses.add(report.exit_status)
    assert statuses == {0, 1}


def test_a_rise_that_is_not_significant_is_not_called_usual(nights):
    nights.config = replace(nights.config, max_garbled=0.9)
    nights.pin(clips(5, trials=24))
    finished = nights.finish(clips(14, trials=24))
    rate = finished.report.detectable_rate
    assert written(finished)[0].startswith("Higher, not yet significant: 14/24 (58.3%) garbled, against 5/24")
    assert finished.report.exit_status == 0 and f"samples, a rise to {rate:.1%}" in finished.report.headline
    drawn = np.random.default_rng(0).binomial(24, rate, 1000).tolist()
    caught = [pooled_tests({"a": (n, 24)}, {"a": (5, 24)}, [], nights.config.alpha)[0].failed for n in drawn]
    assert np.mean(caught) == pytest.approx(0.8, abs=0.04)


def test_a_rise_past_the_default_limit_is_red_and_still_says_that_it_is_not_significant(nights):
    nights.pin(clips(5, trials=24))
    report = nights.add(clips(14, trials=24))
    assert report.outcome == "over_limit" and "samples, a rise to" in report.headline
    assert "Higher, not yet significant: 14/24 (58.3%) garbled, against 5/24" in report.headline


def test_a_night_too_small_to_fail_says_so(tmp_path):
    nights = Nights(tmp_path, samples=4)
    nights.pin(clips(1, trials=4))
    assert "to detect any rise" in (nights.finish(clips(1, trials=4)).folder / "nightly.md").read_text()


def test_builds_share_a_baseline_and_bracket_a_regression(tmp_path):
    nights = Nights(tmp_path)
    nights.pin(clips(26), meta=built("a"))
    assert nights.add(clips(24), meta=built("b")).outcome == "known_weakness"
    nights.add(clips(errors=200), meta=built("c"))
    for name in "de":
        finished = nights.finish(clips(90), meta=built(name))
        assert written(finished)[0].endswith(", between build b and build d.")
    assert "between build b and build d" in (finished.folder / "nightly.xml").read_text()
    shift = as_text(trend_document(finished.report.trend)).splitlines()[2]
    assert ", between build b and build d." in shift


@pytest.mark.parametrize(
    ("before", "after", "end"),
    [(None, "b", "first on build b."), ("a", None, "after build a."), ("a", "a", "no change from build a.")],
)
def test_a_regression_names_the_builds_that_are_known(tmp_path, before, after, end):
    nights = Nights(tmp_path, build=before)
    nights.pin(clips(26))
    nights.config = replace(nights.config, build=after)
    assert nights.add(clips(90)).headline.endswith(end)


def test_judging_again_keeps_a_nights_build(nights):
    run = nights.folder()
    for build, places in (("a", {}), (None, {}), ("b", {"build": "n.yaml, line 2"})):
        nights.config = replace(nights.config, build=build, places=places)
        assert nights.add(clips(trials=24), run=run).build == "a"


@pytest.mark.parametrize("tonight", [clips(trials=24), clips(5, trials=24), clips(errors=24, trials=24)])
def test_another_tag_names_the_baseline_that_exists(nights, tonight):
    pinned = nights.pin(clips(2, trials=24)).night
    line = written(nights.finish(tonight, meta={"tags": {"build": "c3"}}))[0]
    assert f"No baseline is pinned for build=c3, only for no tags (night {pinned})" in line
    assert "--build" in line


@pytest.mark.parametrize("pins", [1, 2])
@pytest.mark.parametrize("kept", [1, 30, 60, -2])
def test_a_torn_pin_is_no_pass_until_another_is_made(nights, pins, kept):
    for _ in range(pins):
        nights.pin(clips(2, trials=24))
    *whole, last = (path := nights.history.path / "baselines.jsonl").read_text().splitlines(keepends=True)
    path.write_text("".join(whole) + last[:kept])
    nights.config = replace(nights.config, keep_audio_nights=1)
    line = written(nights.finish(clips(2, trials=24)))[0]
    assert line.startswith("Infrastructure: A pin was lost") and line.count("was lost") == 1
    assert len(list(nights.history.path.rglob("*.wav"))) == pins + 1
    red = nights.add(clips(20, trials=24))
    assert red.exit_status == 1 and red.headline.count("A pin was lost") == 1
    nights.pin(clips(2, trials=24))
    assert nights.add(clips(2, trials=24)).outcome == "known_weakness"


def test_a_torn_pin_concerns_its_own_tags_even_after_others_are_pinned(nights):
    other = {"tags": {"gpu": "b"}}
    nights.pin(clips(trials=24))
    path = nights.history.path / "baselines.jsonl"
    path.write_text(path.read_text()[:-9])
    assert nights.pin(clips(trials=24), meta=other).exit_status == 0
    assert "A pin was lost" in nights.add(clips(trials=24)).headline


def test_a_torn_night_is_noted(nights):
    nights.add(clips(trials=24))
    path = nights.history.path / "nights.jsonl"
    path.write_text(path.read_text()[:-9])
    assert [len(nights.add(clips(trials=24)).notes) for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(("rule", "outcome"), [("0.1.0", "judge_noise"), ("chat", "known_weakness")])
def test_another_ci_rule_keeps_the_baseline_and_its_false_alarms_are_no_rise(tmp_path, rule, outcome):
    nights = Nights(tmp_path)
    nights.pin(clips(26), ci_rule="0.1.0")
    report = nights.add(marked(clips(26), 40, ci_judge_pass=False), ci_rule=rule)
    assert (report.outcome, len(report.tests), report.decided_again) == (outcome, 1, ())
    assert (report.trend.nights[-1].changes, len(report.notes)) == ((), rule == "chat")
