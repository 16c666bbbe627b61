"""Collecting a night."""

from dataclasses import replace
from pathlib import Path

import pytest
from nights import Nights, clips
from scripted_server import kill_at_request

from evalkit.inputs.suites.suite import load_suite
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.language_table import find_language


@pytest.mark.process
def test_a_night_that_is_killed_in_its_canary_resumes_once(command, scripted):
    Path("n.yaml").write_text("suite: london\nsamples: 8\nhistory: h\ncanary_seed: 3\n")
    night = ("nightly", "n.yaml", "--endpoint", scripted.url, "--no-judge", "--out", "night")
    kill_at_request(scripted, 10, "-m", "evalkit", *night)
    command(*night)
    assert [len(RunFolder.open(path).samples()) for path in ("night", "night/canary")] == [8, 2]
    assert (command(*night)[0], len(scripted.bodies)) == (2, 11)


@pytest.mark.parametrize("is_pinned", [True, False])
def test_a_history_that_was_instructed_in_english_goes_on_so(command, scripted, is_pinned):
    Path("de.yaml").write_text("language: de\ncases:\n- {id: hallo, read: Hallo}\n")
    Path("n.yaml").write_text("suite: de.yaml\nsamples: 2\nhistory: h\n")
    (case,) = load_suite("de.yaml").cases
    in_english = replace(case, prompt=find_language("en").read_aloud + "Hallo")
    nights = Nights(Path("h"))
    old_run = RunFolder.create("old", RunMeta(suite="de", seed=1, cases=(in_english,)))
    (nights.pin if is_pinned else nights.add)(clips(case="hallo"), run=old_run)

    night = ("nightly", "n.yaml", "--endpoint", scripted.url, "--no-judge")
    command(*night, "--out", "same")
    command(*night, "--out", "tagged", "--tag", "instruction=own")
    assert RunFolder.open("same").meta.cases == (in_english,)
    assert RunFolder.open("same").meta.notes
    assert RunFolder.open("tagged").meta.cases == (case,)
