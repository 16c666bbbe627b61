"""A change of judge, on real run folders and histories, with scripted judges."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import pytest
from nights import LONDON, without_run_page
from scripted_judges import ScriptedJudges, collected

import evalkit
from evalkit.errors import ModelError
from evalkit.nightly import redecide
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.job import NightlyJob
from evalkit.nightly.past import pin_baseline
from evalkit.records import Attempt, Sample
from evalkit.store.run_folder import RunFolder

USUAL = "w" + "t" * 9 + "c" * 10
"""Turbo fails ten of these, and small one."""


class Site:
    def __init__(self, path, judges):
        self.config = NightlyConfig(LONDON, path, samples=20, alpha=0.05)
        self.judges, self._hours = judges, count()

    @property
    def history(self):
        return NightlyJob(self.config).history

    def run(self, hour):
        return self.config.history / "runs" / str(hour)

    def collect(self, letters=USUAL):
        hour = next(self._hours)
        return collected(self.run(hour), letters, hour)

    def finish(self, panel, letters=USUAL, run=None, **options):
        self.judges.heard.clear()
        return NightlyJob(self.config).judge(run or self.collect(letters), self.judges(panel, **options))

    def night(self, *arguments, **options):
        with without_run_page():
            return self.finish(*arguments, **options).report

    def begin(self, pinned=1, recent=1):
        for _ in range(pinned):
            self.night("small")
        pin_baseline(self.history, {}, [], pinned)
        for _ in range(recent):
            self.night("small")

    def prune(self, *hours):
        for hour in hours:
            shutil.rmtree(self.run(hour) / "audio")

    def rows(self, name="decided-again.jsonl"):
        return (self.config.history / name).read_text().splitlines()


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "n.yaml").write_text("suite: london\nhistory: h\n")
    return Site(tmp_path / "h", ScriptedJudges(monkeypatch))


def references(report):
    return [(test.reference_failures, test.reference_trials) for test in report.tests if not test.case]


def test_a_new_panel_listens_once_and_every_report_says_what_moved(site):
    site.begin()
    nights, pins = site.rows("nights.jsonl"), site.rows("baselines.jsonl")
    finished = site.finish("turbo")
    assert (finished.report.outcome, references(finished.report)) == ("known_weakness", [(10, 20)] * 2)
    assert (site.rows("nights.jsonl")[:-1], site.rows("baselines.jsonl")) == (nights, pins)
    moved = "In the baseline, wrong went from 1/20 (5.0%) to 10/20 (50.0%)"
    suite = ElementTree.parse(finished.folder / "nightly.xml")
    pages = [(finished.folder / name).read_text() for name in ("nightly.md", "trend.html")]
    for text in (*pages, suite.find("testsuite/system-out").text):
        assert "2 nights by listening to the audio" in text and moved in text
    assert "| 1/20 → 10/20 |" in pages[0] and "No recorded setting but the judge" in pages[0]
    first = json.loads((finished.folder / "nightly.json").read_text())["decided_again"][0]
    assert (first["baseline"], first["before"]["wrong"], first["after"]["wrong"]) == (True, 1, 10)
    opened = [evalkit.load(site.run(0), panel=panel).summary.wrong.failures for panel in (None, "turbo")]
    assert opened == [1, 10]
    second = site.night("turbo")
    assert (references(second), second.decided_again) == ([(10, 20), (20, 40)], ())
    assert (set(site.judges.heard), len(site.rows())) == ({"3"}, 2)
    assert site.night("turbo", "w" * 20).outcome == "talker_regression"


def test_a_new_threshold_needs_only_what_pruning_keeps(site):
    site.config = replace(site.config, keep_audio_nights=1)
    site.begin(recent=2)
    site.prune(0)
    assert not any(site.run(1).rglob("*.wav"))
    report = site.night("small", threshold=1e-12)
    assert (report.outcome, references(report)) == ("over_limit", [(20, 20)])
    assert [one.after.garbled for one in report.decided_again] == [20] * 3
    assert ([one.source for one in report.decided_again], set(site.judges.heard)) == (["readings"] * 3, {"3"})


def test_going_back_to_the_earlier_judge_needs_nothing_of_its_own_nights(site):
    site.begin()
    site.night("turbo")
    shutil.rmtree(site.run(0))
    shutil.rmtree(site.run(1))
    back = site.night("small")
    assert (references(back), set(site.judges.heard)) == ([(1, 20), (2, 40)], {"2", "3"})
    assert references(site.night("turbo")) == [(10, 20), (30, 60)]


def reused(path):
    shutil.rmtree(path)
    collected(path, USUAL, hour=99)


def without_a_sample(path):
    rows = (path / "samples.jsonl").read_text().splitlines(keepends=True)
    (path / "samples.jsonl").write_text("".join(rows[1:]))


def judged_after_pruning(path):
    (path / "audio/n0.wav").unlink()
    evalkit.judge(path, panel="turbo")


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: shutil.rmtree(path / "audio"), "The audio of 20 samples is missing."),
        (lambda path: (path / "audio/n0.wav").unlink(), "The audio of 1 sample is missing."),
        (lambda path: (path / "audio/n0.wav").write_text("c"), "The audio of 1 sample has changed."),
        (without_a_sample, "can no longer give 1 verdict."),
        (judged_after_pruning, "The audio of 1 sample is missing."),
        (shutil.rmtree, "Its run folder is no longer at runs/0."),
        (reused, "Its run folder is no longer at runs/0."),
    ],
)
def test_only_a_baseline_with_nothing_left_asks_for_a_new_pin(site, damage, reason):
    site.begin(recent=0)
    damage(site.run(0))
    report = site.night("turbo")
    assert report.exit_status == 3 and f"{reason} Pin a night" in report.headline
    assert site.night("turbo").exit_status == 3 and "0" not in site.judges.heard
    pin_baseline(site.history, {}, [], 1)
    assert site.night("turbo").outcome == "known_weakness"


def test_a_partly_pruned_baseline_is_used_as_far_as_it_goes_and_every_night_says_so(site):
    site.begin(pinned=2, recent=1)
    site.prune(0, 2)
    for _ in range(2):
        report = site.night("turbo")
        assert (report.exit_status, references(report)[0]) == (0, (10, 20))
        assert "1 of the baseline's 2 nights" in report.notes[0] and "1 recent night" in report.notes[1]


def test_audio_that_is_pruned_while_it_is_listened_to_becomes_no_error(site):
    site.begin(recent=0)
    site.judges.before_clip = lambda run: "0" in site.judges.heard and site.prune(0)
    assert site.night("turbo").exit_status == 3
    assert not any(row["error"] for row in RunFolder.open(site.run(0)).readings())


def test_a_clip_that_could_never_be_read_stays_an_error(site):
    run = site.collect()
    (run.path / "audio/n19.wav").unlink()
    site.night("small", run=run)
    pin_baseline(site.history, {}, [], 1)
    assert references(site.night("turbo")) == [(10, 19)]


def test_a_moved_history_and_a_larger_night_keep_the_baseline(site, tmp_path):
    site.begin(recent=0)
    site.config = replace(site.config, history=site.config.history.rename(tmp_path / "moved"), samples=40)
    assert references(site.night("turbo", USUAL * 2)) == [(10, 20)]


def fail_after(site, clips, error):
    def before_clip(_):
        if len(site.judges.heard) == clips:
            raise error

    site.judges.before_clip = before_clip


def test_a_job_that_is_killed_is_resumed_and_the_next_report_has_it_all(site):
    site.begin()
    run = site.collect()
    fail_after(site, 45, KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        site.night("turbo", run=run)
    assert evalkit.load(site.run(1)).summary.panel.name == "small"
    report = site.night("turbo", run=run)
    assert (site.judges.heard, len(report.decided_again), len(site.rows())) == (["1"] * 15, 2, 2)


@pytest.mark.parametrize("error", [ModelError("No room on the GPU."), RuntimeError("No room on the GPU.")])
def test_a_judge_that_fails_on_old_audio_asks_for_no_pin_and_prunes_nothing(site, error):
    site.begin()
    site.config = replace(site.config, keep_audio_nights=1)
    fail_after(site, 20, error)
    report = site.night("turbo")
    assert report.exit_status == 3 and "No room" in report.headline and "Pin" not in report.headline
    fail_after(site, -1, error)
    assert references(site.night("turbo")) == [(10, 20), (20, 40)]


def test_concurrent_jobs_decide_each_night_once(site):
    site.begin()
    runs = [site.collect() for _ in range(3)]
    site.judges.heard.clear()
    with ThreadPoolExecutor(3) as pool:
        ended = list(pool.map(lambda run: NightlyJob(site.config).judge(run, site.judges("turbo")), runs))
    assert [references(own.report)[0] for own in ended] == [(10, 20)] * 3
    assert (site.judges.heard.count("0"), site.judges.heard.count("1"), len(site.rows())) == (20, 20, 2)


def test_whether_a_night_regressed_is_decided_again_too(site):
    site.night("small", "c" * 20)
    pin_baseline(site.history, {}, [], 1)
    old = [site.night("small", letter * 15 + "c" * 5).outcome for letter in "st"]
    report = site.night("turbo", "c" * 20)
    new = [one.after.outcome for one in report.decided_again[1:]]
    assert (old, new) == (["talker_regression", "clean"], ["clean", "talker_regression"])
    assert references(report) == [(0, 20), (0, 20)]


def test_a_regression_stands_when_nothing_is_left_to_test_it_against(site):
    site.night("small", "c" * 20)
    site.night("small", "w" * 19 + "c")
    site.prune(0)
    report = site.night("turbo")
    assert (report.decided_again[1].after.outcome, report.tests) == ("talker_regression", ())


def test_a_night_of_identical_clips_is_invalid_once_they_are_no_longer_broken(site):
    site.begin(recent=0)
    run = site.collect("")
    sent = (Attempt("2026-01-01T01:00:00.000+00:00", 1),)
    for n in range(20):
        run.add_sample(Sample(f"n{n}", "London", None, case="london", seed=n, attempts=sent), b"b")
    assert site.night("small", run=run).outcome == "talker_regression"
    report = site.night("turbo")
    assert (references(report), report.exit_status) == ([(10, 20)], 0)
    assert report.decided_again[1].reason.startswith("The clips are all the same")


def test_an_invalid_night_stays_invalid_and_unheard(site):
    site.begin(recent=0)
    assert site.night("small", "ccc").exit_status == 3
    assert (references(site.night("turbo")), set(site.judges.heard)) == ([(10, 20)], {"0", "2"})


def test_the_trend_shows_no_shift_and_listens_to_what_the_gate_did_not_need(site, command, monkeypatch):
    monkeypatch.setattr(redecide, "RECENT_NIGHTS", 1)
    site.begin(recent=3)
    site.prune(1)
    site.night("turbo")
    assert set(site.judges.heard) == {"0", "3", "4"}
    assert "`evalkit history`" in site.night("turbo").trend.decided_again[2].reason
    for heard in ({"2"}, set()):
        site.judges.heard.clear()
        trend = json.loads(command("history", "n.yaml", "--json")[1])
        assert ([night["count"]["failures"] for night in trend["nights"]], trend["shifts"]) == (
            [10, 1, 10, 10, 10, 10],
            [],
        )
        assert set(site.judges.heard) == heard
    text = command("history", "n.yaml", "--html", "t.html")[1]
    assert "decided again by listening to the audio, was 1/20" in text
    assert "not decided again: The audio of 20 samples is missing." in text
    assert "changed: panel" not in text
    assert "by another judge" in Path("t.html").read_text()


def test_the_baseline_shows_both_figures_and_nights_of_both_judges_pin_together(site, command):
    site.begin()
    site.night("turbo")
    pinned, again = command("baseline", "n.yaml")[1].split("As the latest night's judge decides it")
    assert "wrong: 1/20" in pinned and "wrong: 10/20" in again
    assert "wrong: 30/60" in command("baseline", "n.yaml", "--pin-last", 3)[1]
    assert references(site.night("small")) == [(3, 60)]
