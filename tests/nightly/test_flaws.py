"""Flaws, and a whole night in another voice or at another level."""

from dataclasses import replace

import numpy as np
import pytest
from judged_runs import NO_VOICE, checked
from nights import Nights, clips, written

from evalkit.audio.embeddings import pack
from evalkit.listeners.packaged import RESEMBLYZER_REVISION
from evalkit.nightly.past import pin_baseline, trend_of
from evalkit.nightly.reports.trend import baseline_document
from evalkit.reporting.terminal.render import as_text
from evalkit.verdicts.flaws.usual import Profile, UsualLoudness, UsualVoice


def night(flawed=0, rest="c"):
    return checked(("p" * flawed).ljust(200, rest))


@pytest.mark.parametrize(
    ("config", "outcome", "status"),
    [
        ({}, "clean", 0),
        ({"max_flawed": 0.3}, "clean", 0),
        ({"max_flawed": 0.1}, "over_limit", 1),
        ({"rate": "flawed"}, "talker_regression", 1),
    ],
)
def test_flaws_gate_only_when_asked(tmp_path, config, outcome, status):
    nights = Nights(tmp_path, **config)
    nights.pin(night(2))
    finished = nights.finish(night(40))
    written(finished)
    assert (finished.report.outcome, finished.report.exit_status) == (outcome, status)
    text = (finished.folder / "nightly.md").read_text()
    assert all(part in text for part in ("40/200 = 20.0%", "pause 40", "Flawed clips: 40"))
    assert ("flawed rate, which does not gate, rose" in text) is ("rate" not in config)


@pytest.mark.parametrize("config", [{"max_flawed": 0.1}, {"rate": "flawed"}])
def test_a_job_that_gates_on_flaws_needs_them_checked_and_keeps_its_other_limit(tmp_path, config):
    nights = Nights(tmp_path, **config)
    assert nights.add(clips(150)).outcome == "over_limit"
    unheard = nights.finish(night(1, "v"))
    assert (NO_VOICE in written(unheard)[0], unheard.report.exit_status) == (True, 3)
    nights.pin(night(0, "o"))
    against_old = nights.finish(night())
    assert "The baseline was not checked for flaws" in written(against_old)[0]
    assert against_old.report.exit_status == 3


def test_a_night_that_was_not_checked_is_no_zero(tmp_path):
    nights = Nights(tmp_path)
    nights.pin(night(0, "o"))
    report = nights.add(night(40))
    assert (report.exit_status, [note for note in report.notes if "flawed" in note]) == (0, [])
    trend = trend_of(nights.history.nights({}), (), "flawed", 60)
    assert ([own.count and own.count.rate for own in trend.nights], trend.shifts) == ([None, 0.2], ())
    assert "flawed: not checked" in as_text(baseline_document(nights.history.baseline({})))


def test_a_voice_that_can_no_longer_be_compared_is_undecided(tmp_path, monkeypatch):
    nights = Nights(tmp_path, max_flawed=0.1)

    def finish(setting):
        profile = Profile({setting: UsualVoice(pack(np.eye(8)[0]), 1)}, {}, None, RESEMBLYZER_REVISION)
        monkeypatch.setattr("evalkit.nightly.record.profile_of", lambda *_: profile)
        return nights.finish(night())

    pin_baseline(nights.history, {}, [finish("chelsie").report.night], None)
    assert written(finish("chelsie"))[1:] == (0, 0)
    finished = finish("ethan")
    assert written(finished)[1:] == (0, 1)
    assert [gate.name for gate in finished.report.gates if not gate] == ["voice"]


def test_a_case_that_is_always_flawed_is_dead_under_a_limit_on_flaws(tmp_path):
    flawed = [replace(one, sample=replace(one.sample, case="paris")) for one in checked("p" * 10)]
    report = Nights(tmp_path, max_flawed=0.3).add(night(), flawed)
    assert (report.outcome, [gate.name for gate in report.gates if not gate]) == (
        "over_limit",
        ["case paris (flawed)"],
    )


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize(
    ("speaker", "lufs", "phrase"),
    [(0, -20.5, ""), (1, -20, "the usual voice"), (0, -32, "the usual loudness")],
)
def test_another_voice_or_level_leads_every_report(tmp_path, monkeypatch, gated, speaker, lufs, phrase):
    nights = Nights(tmp_path, max_flawed=0.1 if gated else None)

    def finish(speaker, lufs):
        voices, loudness = {"": UsualVoice(pack(np.eye(8)[speaker]), 1)}, {"": UsualLoudness(lufs, 0.5, 200)}
        profile = Profile(voices, loudness, None, RESEMBLYZER_REVISION)
        monkeypatch.setattr("evalkit.nightly.record.profile_of", lambda *_: profile)
        return nights.finish(night())

    pin_baseline(nights.history, {}, [finish(0, -20).report.night], None)
    finished = finish(speaker, lufs)
    line = written(finished)[0]
    assert (phrase in line, "the usual" in line) == (True, bool(phrase))
    assert finished.report.outcome == ("drift" if gated and phrase else "clean")
    assert finished.report.exit_status == (gated and bool(phrase))
