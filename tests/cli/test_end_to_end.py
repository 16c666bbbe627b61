"""The command line with the real `small` panel, from request to export."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys

import pandas
import pytest
import soundfile
from audible_runs import STORED
from scripted_server import DONE, Play, audio_event, text_event, wav

import evalkit
from evalkit.audio.wav import to_pcm16
from evalkit.store.run_folder import RunFolder
from evalkit.workflows import demo
from evalkit.workflows.calibrate.measure import Take, record_takes, suite_texts


def process(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "evalkit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment)


@pytest.fixture
def cli(command, shared_panel):
    return command


@pytest.fixture(scope="module")
def demo_run(tmp_path_factory, small_judge):
    small_judge.load()  # Leaves the checked fold plan in the cache.
    folder = tmp_path_factory.mktemp("outside")
    done = process("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return next((folder / "reports").iterdir()), done


def test_the_demo_finds_what_the_sandbox_injected(demo_run, start_sandbox, cli):
    path, done = demo_run
    assert "stand-in" in done.stderr
    assert "on cpu" in done.stderr or "on cuda" in done.stderr
    assert len(done.stdout.splitlines()) <= 20
    server = start_sandbox(garble_rate=demo.GARBLE_RATE)
    again = ["--seed", demo.SEED, "--repeats", 30, "--no-judge", "--out", "again"]
    assert cli("run", "london", "--endpoint", server.url, *again)[0] == 0
    injected = [server.injection(sample).kind is not None for sample in RunFolder.open("again").samples()]
    judged = [result.judgement for result in evalkit.load(path).results]
    faulty, clean = (
        [j for j, had in zip(judged, injected, strict=True) if had is side] for side in (True, False)
    )
    assert {judgement.verdict for judgement in clean} == {"correct"}
    assert all(judgement.verdict != "correct" or judgement.review for judgement in faulty)
    assert sum(judgement.verdict != "correct" for judgement in faulty) > len(faulty) / 2


def test_a_judged_run_serves_every_reader(demo_run, cli):
    path, _ = demo_run
    rows = [json.loads(line) for line in cli("export", path, "--format", "jsonl")[1].splitlines()]
    assert len(rows) == 30
    assert {"id", "audio", "text", "seed", "verdict", "p_garbled", "reason", "ci_judge_pass"} <= set(rows[0])
    assert len(list(csv.DictReader(io.StringIO(cli("export", path, "--format", "csv")[1])))) == 30
    assert cli("export", path, "--format", "parquet", "--out", "rows.parquet")[0] == 0
    assert list(pandas.read_parquet("rows.parquet").verdict) == [row["verdict"] for row in rows]
    rate = sum(row["verdict"] != "correct" for row in rows) / 30
    odds = json.loads(cli("retry", path, "--concurrent", 5, "--attempts", 10, "--json")[1])
    assert odds["attempt_pass"] == pytest.approx((1 - rate) ** 5)
    assert json.loads(cli("compare", path, "30/30", "--json")[1])["p_value"] < 1e-6
    assert cli("judge", path, "--panel", "small", "--max-garbled", 0.5)[0] == 0
    status, out, _ = cli("judge", path, "--panel", "small", "--max-garbled", 0.01, "--json")
    assert (status, json.loads(out)["garbled"]["rate"]) == (1, pytest.approx(rate))


def test_readers_and_help_never_import_torch_or_need_espeak(demo_run):
    program = (
        "import sys, evalkit, evalkit.cli; evalkit.cli.build_app(); print(evalkit.load(sys.argv[1]));"
        "assert not {'torch', 'phonemizer'} & set(sys.modules)"
    )
    assert b"Garbled" in subprocess.check_output([sys.executable, "-c", program, demo_run[0]])


def test_manifests_and_files(cli, voice, tmp_path):
    audio = voice.speak("London.", 0)
    soundfile.write(tmp_path / "a.flac", audio.samples, audio.rate)
    (tmp_path / "m.csv").write_text("id,audio,text\n007,a.flac,London\n7,a.flac,Paris\nlost,b.wav,London\n")
    status, out, _ = cli("judge", "m.csv", "--panel", "small", "--out", "run")
    assert (status, "lost" in out) == (0, True)
    table = evalkit.load("run").to_pandas()
    assert dict(zip(table.id, table.verdict, strict=True)) == {
        "007": "correct",
        "7": "wrong",
        "lost": "error",
    }
    assert cli("judge", "a.flac", "--text", "Paris", "--panel", "small", "--max-wrong", 0)[0] == 1
    assert evalkit.judge("a.flac", text="London", panel="small").summary.garbled.failures == 0
    assert cli("judge", "m.csv", "a.flac")[0] == cli("judge", "a.flac")[0] == cli("judge", "nothing")[0] == 2
    assert cli("judge", "b.wav", "c.wav", "--text", "London", "--panel", "small")[0] == 3


def test_a_thinker_that_answers_instead_of_reading_is_no_garble(cli, scripted, voice, tmp_path):
    (tmp_path / "suite.yaml").write_text("cases:\n  - read: Where is it?\n")
    spoken = wav(to_pcm16(voice.speak("Over there.", 0).samples))
    scripted.plays = [Play([text_event("Over there."), audio_event(spoken, "stop"), DONE])]
    (result,) = evalkit.run("suite.yaml", scripted.url, repeats=1, panel="small").results
    assert result.judgement.verdict == "correct"
    assert result.judgement.thinker_fault


def test_a_sweep_is_judged_into_one_table(cli, sandbox):
    arguments = ["--endpoint", sandbox.url, "--repeats", 2, "--voice", "chelsie", "--voice", "ethan"]
    status, out, _ = cli("sweep", "london", *arguments, "--panel", "small")
    assert (status, "chelsie" in out, "ethan" in out) == (0, True, True)


def test_measure_speaks_its_own_clips(cli):
    status, out, _ = cli("measure", "--panel", "small", "--clips", 8, "--json")
    found = json.loads(out)
    assert (status, found["good"], found["garbled"]) == (0, 4, 4)
    assert found["caught"]["word"]["rate"] == 1
    assert set(found["judges"]) == {"panel", "ci", "forced", "phonemes"}


def test_calibrate(cli, tmp_path):
    faults = (None, "word")
    takes = [Take(text, n, fault) for n, text in enumerate(suite_texts("one-word")[:17]) for fault in faults]
    run = record_takes(takes, tmp_path / "run")
    assert "false alarms" in cli("measure", run.path, "--panel", "small")[1]
    rows = ["id,label"] + [f"{sample.id},{sample.extra['label']}" for sample in run.samples()]
    for labels, message in (
        (rows[:9], "too few labels"),
        ([*rows, "x,wrong"], "line 36"),
        ([rows[0], "take-000,meh"], "not a label"),
    ):
        (tmp_path / "labels.csv").write_text("\n".join(labels))
        status, _, err = cli("calibrate", "run", "--labels", "labels.csv")
        assert (status, message in err) == (2, True)
    assert not (run.path / "calibration.json").exists()

    (tmp_path / "labels.csv").write_text("\n".join(rows[:33]))
    status, out, _ = cli("calibrate", "run", "--labels", "labels.csv", "--out", "ours.json")
    assert (status, "corrected for the judge" in " ".join(out.split())) == (0, True)
    before = evalkit.load("run").to_pandas().p_garbled
    assert cli("judge", "run", "--panel", "small", "--calibration", "ours.json")[0] == 0
    (tmp_path / "ours.json").rename(tmp_path / "moved.json")
    after = evalkit.load("run")
    assert after.summary.panel.calibration.startswith("ours")
    assert not after.to_pandas().p_garbled.equals(before)
    status, _, err = cli("judge", "run", "--panel", "turbo", "--calibration", "moved.json")
    assert (status, "was fitted with" in err) == (2, True)


@pytest.mark.process
def test_a_missing_espeak_is_one_message_and_status_3(tmp_path):
    run = shutil.copytree(STORED.path, tmp_path / "run")
    done = process("judge", run, "--panel", "small", "--no-cache", PHONEMIZER_ESPEAK_LIBRARY="/nowhere.so")
    assert (done.returncode, done.stdout) == (3, "")
    assert "espeak-ng" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_model_that_cannot_be_had_is_one_message_and_status_3(command):
    status, out, err = command(
        "judge", shutil.copytree(STORED.path, "run"), "--forced-model", "nobody/nothing"
    )
    assert (status, out) == (3, "")
    assert "--panel small" in err
    assert "Traceback" not in err
