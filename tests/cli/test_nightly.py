"""The commands against real servers. Only the last test loads a panel."""

import json
import shutil
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from judged_runs import result, run_of
from nights import Nights, clips
from scripted_server import DONE, Play, audio_event, chunked, failure, text_event, tone, wav, whole

from evalkit.nightly.config import load_config
from evalkit.nightly.job import NightlyJob
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.judging_session import JudgingSession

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

    monkeypatch.setattr(JudgingSession, "judge", judge)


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


@pytest.mark.parametrize("shard", [[], ["--shard", "1/2", "--seed", 1]])
@pytest.mark.parametrize("fault", ["errors", "no audio"])
def test_an_unusable_collection_is_status_3_before_it_is_judged(evalkit, scripted, fault, shard):
    silent = [Play([text_event("London"), DONE])]
    scripted.plays = [*tones(200), failure(500, "no")] if fault == "errors" else silent
    status, out, _ = evalkit("nightly", "--endpoint", scripted.url, "--no-judge", "--reports", "r", *shard)
    assert status == 3 and out.startswith("Infrastructure: ")
    assert "<error " in Path("r/nightly.xml").read_text()
    assert Path("h/nights.jsonl").exists() != bool(shard)


def test_a_night_that_writes_no_reports_leaves_none_of_an_earlier_night(evalkit, sandbox, all_correct):
    arguments = ["nightly", "--endpoint", sandbox.url, "--out", "a", "--reports", "r"]
    assert (evalkit(*arguments)[0], Path("r/nightly.xml").exists()) == (0, True)
    assert (evalkit(*arguments)[0], list(Path("r").iterdir())) == (2, [])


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
        (["nightly", "--shard", "1/2"], "with --no-judge"),
        (["nightly", "run", "--no-judge"], "already collected"),
        (["nightly", "--build", " "], "--build is empty"),
        (["nightly", "--max-wrong", "5"], "--max-wrong"),
        *(
            (["nightly", "--no-judge", flag, "0"], f"{flag} would do nothing")
            for flag in ("--max-wrong", "--max-garbled", "--max-flawed", "--max-thinker-faults")
        ),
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


@pytest.mark.parametrize("flags", [[], ["--no-judge"]])
def test_a_finished_folder_is_never_tonights_night(evalkit, scripted, all_correct, flags):
    scripted.plays = tones(*range(200, 208))
    arguments = ["nightly", "--endpoint", scripted.url, "--out", "a"]
    assert evalkit(*arguments, "--no-judge")[0] == 0
    status, out, err = evalkit(*arguments, *flags)
    day = RunFolder.open("a").samples()[-1].attempts[0].started_at[:10]
    assert (status, out, len(scripted.bodies), Path("h").exists()) == (2, "", 8, False)
    assert "Nothing was sent" in err and day in err
    first, second = (evalkit("nightly", "a")[1].splitlines()[0] for _ in range(2))
    assert "not a new night" not in first and "not a new night: nothing was sent" in second


def backdate(folder, kept):
    """Keep a run's first samples, as if they were sent long ago."""
    rows = [json.loads(line) for line in Path(folder, "samples.jsonl").read_text().splitlines()[:kept]]
    for row in rows:
        row["attempts"][0]["started_at"] = "2020-02-03T04:05:00.000+00:00"
    Path(folder, "samples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_old_audio_is_neither_resumed_nor_mixed_into_a_night(evalkit, scripted, all_correct):
    scripted.plays = tones(*range(200, 224))
    collecting = ["nightly", "--endpoint", scripted.url, "--no-judge", "--seed", 5, "--out"]
    for arguments in (["a", "--seed", 6], ["1", "--shard", "1/2"], ["2", "--shard", "2/2"]):
        assert evalkit(*collecting, *arguments)[0] == 0
    backdate("a", 8)
    assert "the audio dates from 2020-02-03 04:05 UTC." in evalkit("nightly", "a")[1].splitlines()[0]
    status, _, err = evalkit("nightly", "a", "--reports", "r")
    assert status == 3 and "2020-02-03" in err and "<error " in Path("r/nightly.xml").read_text()
    assert [night["outcome"] for night in json.loads(evalkit("history", "--json")[1])["nights"]] == ["clean"]
    backdate("1", 4)
    status, out, _ = evalkit("nightly", "1", "2")
    assert status == 3 and out.startswith("Infrastructure: Part of the audio dates from 2020-02-03")
    backdate("2", 3)
    status, _, err = evalkit(*collecting, "2", "--shard", "2/2")
    assert (status, len(scripted.bodies)) == (2, 16) and "too old to resume" in err


def test_a_night_that_was_cut_short_is_resumed(evalkit, scripted, all_correct):
    scripted.plays = tones(*range(200, 213))
    arguments = ["nightly", "--endpoint", scripted.url, "--out", "a"]
    evalkit(*arguments, "--no-judge")
    rows = Path("a/samples.jsonl").read_text().splitlines(keepends=True)
    Path("a/samples.jsonl").write_text("".join(rows[:3]))
    status, out, _ = evalkit("nightly", "a")
    assert status == 3 and "5 of 8 planned samples are missing" in out
    status, _, err = evalkit(*arguments)
    assert status == 0 and "Sent 5 samples" in err


def test_a_build_stays_with_its_audio(evalkit, scripted, all_correct):
    scripted.plays = tones(*range(200, 224))
    collecting = ["nightly", "--endpoint", scripted.url, "--no-judge", "--seed", 5, "--out"]
    evalkit(*collecting, "a", "--build", "c1", config="build: c0")
    report = json.loads(evalkit("nightly", "a", "--json", config="build: c2")[1])
    assert (report["build"], report["tags"]) == ("c1", {})
    status, _, err = evalkit("nightly", "a", "--build", "c2")
    assert status == 2 and "from build c1, not c2" in err
    for number in "12":
        evalkit(*collecting, number, "--shard", f"{number}/2", "--build", f"c{number}")
    status, out, _ = evalkit("nightly", "1", "2")
    assert status == 3 and "'c2', not 'c1'" in out


def test_flags_replace_the_configs_limits_and_a_red_night_is_pinned_only_by_name(evalkit, monkeypatch):
    found = clips(3, errors=1, trials=8)
    monkeypatch.setattr(JudgingSession, "judge", lambda _, run: run_of(found, path=str(run.path)))
    run, config = Nights(Path("h")).folder().path, "max_wrong: 0.4"
    assert evalkit("nightly", run, config=config)[0] == 3
    assert evalkit("nightly", run, "--max-errors", 0.2, "--max-wrong", 0.5, config=config)[0] == 0
    status, out, _ = evalkit("nightly", run, "--max-errors", 0.2, config=config)
    assert status == 1 and out.startswith("Over the limit: 3/7")
    status, _, err = evalkit("baseline", "--pin-last", 1, config=config)
    assert (status, Path("h/baselines.jsonl").exists()) == (2, False) and "name it with --pin" in err
    status, out, _ = evalkit("baseline", "--pin", run, config=config)
    assert status == 0 and "The baseline is itself over the limit" in out
    assert evalkit("baseline", "--pin-last", 1, "--max-wrong", 0.5, config=config)[0] == 0


def test_a_canary_with_an_unseeded_talker_is_refused_before_anything_is_sent(evalkit):
    Path("unseeded.py").write_text("def speak(text):\n    open('called', 'w').close()\n")
    status, _, err = evalkit("nightly", "--endpoint", "python:unseeded.py:speak", config="canary_seed: 1")
    assert (status, Path("called").exists(), Path("h").exists()) == (2, False, False)
    assert "line 6" in err and "`canary_seed` would do nothing" in err


def test_so_is_a_canary_for_a_served_model_that_gets_no_seed(evalkit, scripted):
    scripted.pages["/v1/models"] = whole({"data": [{"id": "Qwen/Qwen2.5-Omni-7B"}]})
    status, _, err = evalkit("nightly", "--endpoint", scripted.url, config="canary_seed: 1")
    assert (status, scripted.bodies) == (2, []) and "`canary_seed` would do nothing" in err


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
