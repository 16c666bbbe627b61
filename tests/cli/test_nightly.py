"""The commands against real servers. Only the last test loads a panel."""

import json
import shutil
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from judged_runs import result, run_of
from scripted_server import DONE, Play, audio_event, chunked, failure, text_event, tone, wav, whole

from evalkit.nightly.config import load_config
from evalkit.nightly.job import NightlyJob
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.job import Judge

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def evalkit(command):
    """Run a command on a config of these lines. Gives the status, stdout and stderr."""

    def run(name, *arguments, config=""):
        Path("n.yaml").write_text(f"suite: london\nsamples: 8\nhistory: h\nretries: 0\nwait: 0\n{config}")
        return command(name, "n.yaml", *arguments)

    return run


@pytest.fixture
def all_correct(monkeypatch):
    def judge(_, run):
        return run_of([replace(result(0), sample=sample) for sample in run.samples()])

    monkeypatch.setattr(Judge, "judge", judge)


def tones(*pitches):
    return [Play([text_event("London"), audio_event(wav(tone(0.1, hertz))), DONE]) for hertz in pitches]


@pytest.mark.parametrize("flags", [[], ["--no-judge"]])
@pytest.mark.parametrize("fault", ["down", "unhealthy", "key", "errors"])
def test_a_failed_server_is_status_3_with_every_report(evalkit, scripted, dead_url, fault, flags):
    scripted.plays = [failure(401 if fault == "key" else 500, "no")]
    if fault == "unhealthy":
        scripted.pages["/health"] = whole({}, 503)
    url = dead_url if fault == "down" else scripted.url
    status, out, _ = evalkit("nightly", "--endpoint", url, "--reports", "r", "--json", *flags)
    assert (status, json.loads(out)) == (3, json.loads(Path("r/nightly.json").read_text()))
    assert Path("r/nightly.md").read_text().startswith("Infrastructure: ")
    assert "<error " in Path("r/nightly.xml").read_text()
    assert "infrastructure" in evalkit("history")[1]


def test_it_waits_for_health(evalkit, scripted):
    asked = count(1)

    def recover():
        if next(asked) == 2:
            scripted.pages["/health"] = whole({})

    scripted.pages["/health"] = Play([recover], 503)
    Path("w.yaml").write_text(f"suite: london\nsamples: 2\nendpoint: {scripted.url}")
    assert len(NightlyJob(load_config(Path("w.yaml"))).collect().samples()) == 2
    assert next(asked) >= 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nightly"], "no endpoint"),
        (["nightly", "--shard", "1/2"], "Add --no-judge"),
        (["nightly", "run", "--no-judge"], "already collected"),
        (["history"], "no night"),
        (["baseline", "--pin-last", "1"], "no night"),
    ],
)
def test_bad_usage_is_status_2_and_records_nothing(evalkit, arguments, message):
    status, _, err = evalkit(*arguments)
    assert (status, message in err, Path("h").exists()) == (2, True, False)


def test_each_night_has_a_new_seed_and_an_old_folder_is_refused(evalkit, sandbox, all_correct):
    arguments = ["nightly", "--endpoint", sandbox.url, "--json", "--out"]
    seeds = [json.loads(evalkit(*arguments, out)[1])["seed"] for out in "ab"]
    assert seeds[0] != seeds[1] == RunFolder.open("b").meta.seed
    status, _, err = evalkit(*arguments, "a")
    assert status == 2 and "already judged" in err


def test_shards_are_one_night_however_they_are_merged(evalkit, command, sandbox, all_correct):
    config = f"endpoint: {sandbox.url}\ncanary_seed: 1"
    for number in "12":
        flags = ["--no-judge", "--seed", 5, "--shard", f"{number}/2", "--out", number]
        assert evalkit("nightly", *flags, config=config)[0] == 0
    status, out, _ = evalkit("nightly", "1", config=config)
    assert status == 3 and out.startswith("Infrastructure: Missing shard 2/2")
    report = json.loads(evalkit("nightly", "2", "1", "--json", config=config)[1])
    assert (report["summary"]["samples"], report["canary"]["previous"]) == (8, "nothing_to_compare")
    assert command("merge", "1", "2", "--out", "m")[0] == 0
    assert json.loads(evalkit("nightly", "m", "--json", config=config)[1])["night"] == report["night"]


def test_the_canary_reports_changed_audio_and_never_gates(evalkit, scripted, all_correct):
    def night(*canary):
        scripted.plays = [*tones(*range(200, 208)), *canary]
        status, out, _ = evalkit("nightly", config=f"endpoint: {scripted.url}\ncanary_seed: 42")
        assert status == 0 and out.startswith("Clean: 0/8")
        return out

    assert "nothing to compare" in night(*tones(300, 300))
    assert scripted.bodies[-1]["sampling_params_list"][1]["seed"] == 42
    assert evalkit("baseline", "--pin-last", 1)[0] == 0
    assert "audio changed since the baseline and the previous night" in night(*tones(310, 310))
    assert "audio changed since the baseline." in night(*tones(310, 310))
    assert "cannot show a change" in night(*tones(320, 330))
    assert "Canary: not collected" in night(failure(401, "no"))


def test_a_night_may_come_from_another_protocol_or_a_function(evalkit, scripted, all_correct):
    scripted.plays = [chunked([wav(tone(0.1, 100 * n))]) for n in range(1, 9)]
    speech = "protocol: openai-speech\nmodel: tts\n"
    assert evalkit("nightly", "--endpoint", scripted.url, "--out", "a", config=speech)[0] == 0
    assert {sample.request["input"] for sample in RunFolder.open("a").samples()} == {"London"}
    Path("talker.py").write_text("def speak(text, seed):\n    return [0.1] * (999 + seed % 999), 24_000\n")
    assert evalkit("nightly", "--endpoint", "python:talker.py:speak", "--out", "b")[0] == 0
    assert all(sample.audio for sample in RunFolder.open("b").samples())


def test_the_example_config_loads():
    assert load_config(EXAMPLES / "nightly.yaml").canary_seed == 42


@pytest.mark.parametrize(
    ("tool", "files"), [(["actionlint"], "github-*"), (["systemd-analyze", "verify"], "evalkit-*")]
)
def test_the_examples_pass_their_linters(tool, files):
    if not shutil.which(tool[0]):
        pytest.skip(f"{tool[0]} is not installed")
    checked = subprocess.run([*tool, *EXAMPLES.glob(files)], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout + checked.stderr


def test_a_real_panel_catches_a_talker_that_breaks(evalkit, shared_panel, sandbox, start_sandbox):
    config = "panel: small\nalpha: 0.05"
    assert evalkit("nightly", "--endpoint", sandbox.url, "--seed", 1, "--no-judge", "--out", "a")[0] == 0
    status, out, _ = evalkit("nightly", "a", config=config)
    assert status == 0 and "no baseline" in out.splitlines()[0].lower()
    assert "No baseline is pinned" in evalkit("baseline")[1]
    assert "panel: small" in evalkit("baseline", "--pin", "a")[1]
    broken = start_sandbox(garble_rate=1, faults=["noise", "word"])
    status, out, _ = evalkit("nightly", "--endpoint", broken.url, "--seed", 2, config=config)
    assert status == 1 and out.startswith("Talker regression: 8/8"), out
    trend = json.loads(evalkit("history", "--json")[1])
    assert [night["baseline"] for night in trend["nights"]] == [True, False]
