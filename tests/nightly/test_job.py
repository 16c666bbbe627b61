"""What a night is called, and what is remembered of it, from hand-built verdicts."""

import shutil
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest
from judged_runs import results
from nights import Nights, clips, judge_of, marked, written

from evalkit.errors import InputError, ModelError
from evalkit.nightly.job import NightlyJob
from evalkit.nightly.past import pin_baseline, trend_of
from evalkit.nightly.reports.trend import trend_document
from evalkit.reporting.terminal.render import as_text
from evalkit.store.run_folder import RunFolder


@pytest.fixture
def nights(tmp_path):
    return Nights(tmp_path / "history")


@pytest.mark.parametrize(
    ("tonight", "status", "start"),
    [
        (clips(30), 0, "Known weakness at its usual rate: 30/200 (15.0%) garbled, against 26/200"),
        (clips(26, degraded=40), 1, "Talker regression: 66/200 (33.0%) garbled, against 26/200"),
        (clips(0), 0, "Clean: 0/200"),
        (marked(clips(0), 1, ci_judge_pass=False), 0, "Judge noise: the CI judge failed 1 good clip."),
        (marked(clips(26), 40, ci_judge_pass=False), 0, "Judge noise: the CI judge failed 40 good clips"),
        (marked(clips(26), 2, ci_judge_pass=False), 0, "Known weakness"),
        (marked(clips(26), 3, thinker_fault="wrote Paris"), 0, "Thinker fault: 3/200"),
        (marked(clips(70), 3, thinker_fault="wrote Paris"), 1, "Talker regression"),
        (clips(26, errors=10), 0, "Known weakness at its usual rate: 26/190"),
        (clips(0, errors=11), 3, "Infrastructure: 11 of 200 planned samples are errors"),
        (clips(100, errors=50), 3, "Infrastructure: 50 of 200"),
        (clips(101, errors=50), 1, "Over the limit: 101/200 is over the limit even if"),
        (clips(0, errors=90), 3, "Infrastructure: 90 of 200"),
        (clips(0, errors=200), 3, "Infrastructure: 200 of 200"),
        (clips(0, trials=149), 3, "Infrastructure: Too few usable samples: 149"),
        (clips(0, audio_sha256="same"), 3, "Infrastructure: The clips are all the same in london"),
        (clips(200, audio_sha256="same"), 3, "Infrastructure: The clips are all the same"),
        (results("b" * 200, audio_sha256="silence"), 1, "Talker regression: 200/200"),
    ],
)
def test_the_first_line_and_the_status(nights, tonight, status, start):
    nights.pin(clips(26))
    finished = nights.finish(tonight)
    assert written(finished)[0].startswith(start)
    assert finished.report.exit_status == status


def test_a_night_without_a_baseline_says_so_and_pins_nothing(nights):
    assert nights.add(clips(26)).headline.startswith("No baseline: 26/200")
    assert nights.add(clips(0)).headline == "Clean: 0/200 (0%) garbled. No baseline is pinned."
    worse = nights.add(clips(90))
    assert (worse.exit_status, [test.test for test in worse.tests]) == (1, ["recent"])
    assert worse.headline.endswith("No baseline is pinned.")
    assert nights.history.baselines() == []


def test_identical_silence_passes_no_gate_even_with_nothing_to_compare(nights):
    assert nights.add(results("b" * 200, audio_sha256="silence")).exit_status == 1


def test_samples_that_were_never_sent_and_a_case_of_errors_are_no_pass(nights):
    assert "40 of 200" in nights.add(clips(0, trials=160), meta={"settings": {"repeats": 200}}).headline
    report = nights.add(clips(0), clips(errors=4, trials=4, case="paris"))
    assert report.headline.startswith("Infrastructure: There is no usable sample of paris")


def test_thinker_faults_gate_only_over_a_limit_and_known_ones_do_not_lead(tmp_path):
    nights = Nights(tmp_path, max_thinker_faults=0.02)
    nights.pin(marked(clips(26), 4, thinker_fault="wrote Paris"))
    assert nights.add(marked(clips(26), 4, thinker_fault="wrote Paris")).outcome == "known_weakness"
    finished = nights.finish(marked(clips(26), 5, thinker_fault="wrote Paris"))
    assert (finished.report.outcome, finished.report.exit_status, written(finished)[1]) == (
        "thinker_fault",
        1,
        1,
    )


@pytest.mark.parametrize(
    ("config", "faults", "status"),
    [({}, 200, 1), ({}, 100, 0), ({"max_garbled": 0.1}, 21, 1), ({"max_thinker_faults": 1.0}, 200, 0)],
)
def test_the_limit_holds_for_wrong_texts_and_such_a_night_is_no_reference(tmp_path, config, faults, status):
    nights = Nights(tmp_path, **config)
    finished = nights.finish(marked(clips(0), faults, thinker_fault="wrote Paris"))
    assert (finished.report.outcome, finished.report.exit_status) == ("thinker_fault", status)
    assert written(finished)[1] == finished.report.trend.nights[-1].red == status
    with pytest.raises(InputError, match="nothing was pinned") if status else nullcontext():
        pin_baseline(nights.history, {}, [], 1, nights.config)
    assert bool(nights.add(clips(0)).tests) != status


def test_an_incomplete_night_of_wrong_texts_fails(nights):
    finished = nights.finish(marked(clips(errors=50), 150, thinker_fault="wrote Paris"))
    assert (finished.report.outcome, written(finished)[1:]) == ("thinker_fault", (1, 1))


def test_every_silence_of_a_talker_without_seeds_counts(nights):
    silences = results("b" * 150, audio_sha256="silence", seed=None)
    report = nights.add(silences + clips(0, seed=None)[150:])
    assert (report.exit_status, report.summary.garbled.failures) == (1, 150)


@pytest.mark.parametrize(("wrong", "status"), [(26, 3), (150, 1)])
def test_reports_that_cannot_be_written_are_no_pass_and_hide_no_failure(nights, tmp_path, wrong, status):
    (tmp_path / "file").touch()
    finished = NightlyJob(nights.config, tmp_path / "file").judge(nights.folder(), judge_of(clips(wrong)))
    assert (finished.report.exit_status, written(finished)[2]) == (status, 1)
    assert "Cannot write" in finished.report.headline
    shutil.rmtree(finished.folder)


@pytest.mark.parametrize(("rate", "status"), [(None, 0), ("garbled", 1)])
def test_an_uncalibrated_panel_gates_on_wrong_unless_asked(tmp_path, rate, status):
    nights = Nights(tmp_path, rate=rate)
    nights.pin(clips(10), calibrated=False)
    report = nights.add(clips(10, degraded=60), calibrated=False)
    assert (report.rate, report.exit_status) == (rate or "wrong", status)
    assert any("does not gate, rose" in note for note in report.notes) == (rate is None)


def test_a_dead_case_is_named_before_a_test_can_fail_it(nights):
    nights.pin(clips(26), clips(0, trials=4, case="paris"))
    report = nights.add(clips(26), clips(4, trials=4, case="paris"))
    assert report.headline.endswith("Every clip is garbled in paris (baseline 0/4).")


def test_a_comparison_opens_with_what_differs(nights):
    nights.pin(clips(26), meta={"server_version": "0.30", "settings": {"voice": "chelsie"}})
    finished = nights.finish(clips(26), meta={"server_version": "0.31", "settings": {"voice": "chelsie"}})
    _, heading, table = (finished.folder / "nightly.md").read_text().split("\n\n")[:3]
    assert (heading, table.splitlines()[2:]) == (
        "**What differs**",
        ["| server version | 0.30 | 0.30 | 0.31 |"],
    )


@pytest.mark.parametrize("change", [{"key": "k2"}, {"calibration": "mine"}, {"meta": {"prompt": "Other"}}])
def test_a_baseline_that_cannot_be_compared_is_no_pass_until_another_is_pinned(nights, change):
    nights.pin(clips(0))
    report = nights.pin(clips(80), **change)
    assert (report.exit_status, report.tests, len(report.differences)) == (3, (), 1)
    assert nights.add(clips(80), **change).outcome == "known_weakness"


def test_new_cases_and_other_panels_are_left_out_aloud(nights):
    nights.pin(clips(26))
    nights.add(clips(0), key="k2")
    report = nights.add(clips(26), clips(30, trials=40, case="paris"))
    assert [(test.test, test.trials) for test in report.tests] == [("baseline", 200), ("case", 200)]
    assert "paris" in report.notes[0] and "another panel" in report.notes[1]


def test_each_set_of_tags_has_its_own_baseline(nights):
    nights.pin(clips(2), meta={"tags": {"gpu": "a"}})
    assert nights.add(clips(60), meta={"tags": {"gpu": "b"}}).outcome == "no_baseline"
    assert nights.add(clips(60), meta={"tags": {"gpu": "a"}}).outcome == "talker_regression"
    nights.config = replace(nights.config, tags={"gpu": "a"})
    with pytest.raises(InputError, match="gpu=b"):
        nights.add(clips(60), meta={"tags": {"gpu": "b"}})


def test_a_night_counts_once_however_often_it_is_judged_or_its_seed_is_used(nights, tmp_path):
    run = nights.folder()
    first = nights.add(clips(26), run=run)
    copy = RunFolder.open(shutil.copytree(run.path, tmp_path / "copy"))
    again = nights.add(clips(26), run=copy)
    assert (again.night, again.tests, len(nights.history.nights())) == (first.night, (), 1)
    assert nights.add(clips(26), meta={"seed": first.seed}).tests == ()
    assert nights.add(clips(26)).tests[0].reference_trials == 200


def test_pinning_accepts_a_new_rate(nights):
    for _ in range(3):
        nights.add(clips(10))
    assert nights.pin(clips(60)).exit_status == 1
    assert nights.add(clips(60)).exit_status == 0


@pytest.mark.parametrize("error", [ModelError("No such model."), RuntimeError("CUDA out of memory")])
def test_a_judge_that_fails_leaves_reports_and_spoils_no_record(nights, error):
    def fail(_):
        raise error

    run, job = nights.folder(), NightlyJob(nights.config)
    line, _, errors = written(job.judge(run, SimpleNamespace(judge=fail)))
    assert line.startswith("Infrastructure") and str(error) in line and errors == 1
    nights.add(clips(26), run=run)
    assert job.judge(run, SimpleNamespace(judge=fail)).report.exit_status == 3
    assert [night.outcome for night in nights.history.nights()] == ["no_baseline"]


def test_a_damaged_history_is_infrastructure(nights):
    nights.pin(clips(26))
    (nights.history.path / "baselines.jsonl").write_text("oops\n")
    finished = nights.finish(clips(26))
    assert finished.report.exit_status == 3 and "baselines.jsonl, line 1" in written(finished)[0]


def test_a_servers_words_cannot_break_the_reports(nights):
    finished = nights.finish(clips(errors=200, error="a|b\n<details>\x00\x1b]]>"))
    assert written(finished)[2] == 1
    assert "| london-000 | a\\|b \\<details\\> \\]\\]\\> |" in (finished.folder / "nightly.md").read_text()


def test_pruning_is_opt_in_and_spares_baselines_and_other_folders(nights, tmp_path):
    def with_audio():
        return sorted(wav.parents[1].name for wav in tmp_path.rglob("*.wav"))

    nights.pin(clips(26))
    nights.add(clips(26))
    nights.add(clips(26), meta={"under": tmp_path / "mine"})
    nights.add(clips(26), meta={"tags": {"gpu": "b"}})
    nights.add(clips(26))
    assert with_audio() == ["0", "1", "3", "4", "mine"]
    nights.history.path.rename(tmp_path / "moved")
    moved = Nights(tmp_path / "moved", first=5, keep_audio_nights=2)
    moved.add(clips(26))
    assert with_audio() == ["0", "3", "4", "5", "mine"]
    shutil.rmtree(tmp_path / "moved" / "runs")
    assert [test.reference_trials for test in moved.add(clips(26)).tests] == [200, 800]


def test_only_valid_nights_that_agree_are_pinned(nights):
    sound = [nights.add(clips(26)).night for _ in range(2)]
    bad, other = nights.add(clips(errors=100)).night, nights.add(clips(26), key="k2").night
    for names, message in [
        ([bad], "cannot be a baseline"),
        ([sound[0], other], "differ"),
        (["2026"], "matches 4"),
    ]:
        with pytest.raises(InputError, match=message):
            pin_baseline(nights.history, {}, names, None)
    pin_baseline(nights.history, {}, [sound[1], str(nights.history.path / "runs" / "0")], None)
    assert nights.add(clips(26)).tests[0].reference_trials == 400


def test_the_history_names_the_night_a_shift_began_and_what_changed(nights):
    for wrong in (24, 28, 22, 30):
        nights.add(clips(wrong), meta={"server_version": "1"})
    nights.add(clips(errors=200), meta={"server_version": "1"})
    risen = [nights.add(clips(wrong), meta={"server_version": "2"}) for wrong in (55, 52, 58)]
    nights.add(clips(150), key="k2")
    trend = trend_of(nights.history.nights(), (), None, 60)
    assert [shift.night for shift in trend.shifts] == [risen[0].night]
    first, _, second, *_ = as_text(trend_document(trend)).splitlines()
    assert first == f"Over the limit on the latest night, {trend.nights[-1].id}: 150/200 (75.0%) garbled."
    assert "rose from 13.0% to 27.5%" in second and second.endswith("Changed: server version from 1 to 2.")
    assert trend_of(nights.history.nights()[:5], (), None, 60).shifts == ()
