"""One bad clip costs one row, whichever step of judging it fails in."""

import json
import math
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name
from random import Random

import numpy as np
import pytest
import soundfile
from mixed_texts import mixed_text

import evalkit
from evalkit.errors import InputError, ModelError
from evalkit.listeners.reading_cache import ReadingCache
from evalkit.store.cache import CacheError
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.failures import Failure, attempt_each
from evalkit.workflows.judge.importing import add_clip
from evalkit.workflows.judge.judging_session import JudgingSession

STORED = Path(__file__).parents[2] / "stored/format-1/run"
SAID = "The window in the kitchen is open."
BAD = "The lantern in the kitchen is open."
STEPS = (
    "evalkit.workflows.judge.clips:tokenize",
    "evalkit.listeners.whisper.listener:WhisperListener.read",
    "evalkit.listeners.phonemes.listener:read_clip",
    "evalkit.listeners.voice.listener:VoiceListener.read",
    "evalkit.workflows.judge.listening:_looping_roles",
    "evalkit.verdicts.decide:_from_odds",
    "evalkit.verdicts.flaws.pause:requested_pause_s",
)
WITHOUT_TORCH = """
import sys
from evalkit.cli import main
try:
    main()
finally:
    assert "torch" not in sys.modules
"""


def verdicts(judged):
    return {result.sample.id: result.judgement.verdict for result in judged.results}


def break_step(patch, step, error):
    """Make a real function raise whenever it is given the bad text."""
    real = resolve_name(step)

    def broken(*given):
        if BAD in repr(given):
            raise error
        return real(*given)

    patch.setattr(step.replace(":", "."), broken)


@pytest.fixture
def run(voice, tmp_path):
    """The bad sample shares its audio with a good one, and its batch with another."""
    run, audio = RunFolder.create(tmp_path / "run", RunMeta()), voice.speak(SAID, 0)
    add_clip(run, "bad", audio.samples, BAD, rate=audio.rate)
    add_clip(run, "twin", audio.samples, SAID, rate=audio.rate)
    add_clip(run, "other", voice.speak("Pardon.", 0).samples, "Garden", rate=audio.rate)
    return run


@pytest.fixture
def judge(small_judge, tmp_path, monkeypatch):
    """The real panel, with an empty cache."""
    judge = JudgingSession(small_judge.options)
    judge._panel = small_judge.load()
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(judge.load(), "_cache", ReadingCache(enabled=True))
    return judge


@pytest.mark.parametrize("seed", range(20))
def test_only_the_items_that_raise_fail(seed):
    random = Random(seed)
    items = [random.choice([0, 1, 2, 4, 5]) for _ in range(random.randrange(30))]
    results = attempt_each("Dividing", lambda batch: (1 / item for item in batch), items)
    assert [None if isinstance(own, Failure) else own for own in results] == [
        1 / item if item else None for item in items
    ]


@pytest.mark.parametrize("step", STEPS)
def test_a_step_that_raises_costs_one_row_until_it_is_judged_again(judge, run, monkeypatch, step):
    with monkeypatch.context() as patch:
        break_step(patch, step, MemoryError("no room"))
        first = judge.judge(run)
        report = evalkit.load(run.path)
    assert verdicts(first) == verdicts(report) == {"bad": "error", "twin": "correct", "other": "wrong"}
    assert "MemoryError: no room" in first.results[0].judgement.reason
    assert (report.summary.completeness.errors, report.summary.completeness.complete) == (1, False)
    again = judge.judge(run)
    assert verdicts(again) == verdicts(first) | {"bad": "wrong"}
    assert again.results[1:] == first.results[1:]


def test_switching_off_a_failing_optional_listener_clears_its_errors(judge, run, monkeypatch):
    break_step(monkeypatch, STEPS[3], RuntimeError())
    without = JudgingSession(replace(judge.options, voice_model="none"))
    without._panel = judge.load()
    assert [verdicts(own.judge(run))["bad"] for own in (judge, without, judge)] == ["error", "wrong", "error"]


def test_an_optional_listeners_error_that_replaced_a_reading_is_retried(judge, run, monkeypatch):
    afresh = JudgingSession(replace(judge.options, cache=False))
    afresh._panel = judge.load()
    judge.judge(run)
    with monkeypatch.context() as patch:
        break_step(patch, STEPS[3], MemoryError())
        assert verdicts(afresh.judge(run))["bad"] == "error"
    assert verdicts(judge.judge(run))["bad"] == "wrong"


@pytest.mark.parametrize("error", [ModelError("No room."), CacheError("Disk full."), KeyboardInterrupt()])
def test_a_failure_that_is_not_the_clips_ends_the_run(judge, run, monkeypatch, error):
    break_step(monkeypatch, STEPS[2], error)
    with pytest.raises(type(error)):
        judge.judge(run)
    assert run.readings() == []


@pytest.mark.parametrize(
    ("network", "spoil"),
    [
        ("whisper.scoring:WhisperScorer._likelihoods", lambda table: table * math.nan),
        ("phonemes.head:PhonemeHead.from_projected", lambda logp: logp * math.nan),
        ("voice.encoder:Encoder._embed", lambda rows: [row * math.nan for row in rows]),
    ],
)
def test_a_network_that_gives_nan_makes_an_error_that_is_not_cached(judge, run, monkeypatch, network, spoil):
    real = resolve_name(name := f"evalkit.listeners.{network}")
    with monkeypatch.context() as patch:
        patch.setattr(name.replace(":", "."), lambda *given: spoil(real(*given)))
        (spoiled,) = judge.judge(run, ["twin"]).results
    assert (spoiled.judgement.verdict, "nan" in spoiled.judgement.reason) == ("error", True)
    assert verdicts(judge.judge(run, ["twin"])) == {"twin": "correct"}


def test_failures_come_back_from_worker_processes(judge, run, monkeypatch):
    monkeypatch.setattr("evalkit.workers.TASK_S", 0)
    monkeypatch.setattr(judge.load(), "workers", 1)
    add_clip(run, "loud", np.full(24_000, 3.4e38, np.float32), "Garden", rate=24_000)
    add_clip(run, "lost", np.ones(2400), "Garden", rate=24_000)
    run.audio_path(run.samples()[-1]).unlink()
    found = verdicts(judge.judge(run))
    assert found == {"bad": "wrong", "twin": "correct", "other": "wrong", "loud": "error", "lost": "error"}


def test_a_row_in_an_unknown_language_is_an_error(judge, run):
    add_clip(run, "odd", run.audio_path(run.samples()[0]), SAID, language="xx")
    for _ in range(2):
        judged = judge.judge(run)
        assert list(verdicts(judged).values()) == ["wrong", "correct", "wrong", "error"]
        assert "'xx'" in judged.results[-1].judgement.reason


def test_generated_texts_in_mixed_scripts_are_judged_and_reported(shared_panel, voice, tmp_path, command):
    run, audio = RunFolder.create(tmp_path / "run", RunMeta()), voice.speak("The window is open.", 0)
    texts = [*map(mixed_text, range(30)), ("我用iPhone拍照", "zh"), ("The window is open.", "en")]
    for number, (text, language) in enumerate(texts):
        add_clip(run, str(number), audio.samples, text, rate=audio.rate, language=language)
    assert command("judge", "run", "--panel", "small")[0] == 0
    *others, good = (result.judgement for result in evalkit.load("run").results)
    assert good.verdict == "correct"
    assert [own.reason for own in others if own.verdict == "error" and "no words" not in own.reason] == []
    assert [command(name, "run")[0] for name in ("report", "export", "words")] == [0, 0, 0]


def number_places(value, place=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from number_places(item, (*place, key))
    elif isinstance(value, float):
        yield place


@pytest.mark.parametrize("number", [math.nan, math.inf, -math.inf])
def test_any_stored_score_that_is_not_finite_is_an_error(tmp_path, number):
    readings = shutil.copytree(STORED, tmp_path / "run") / "readings.jsonl"
    good, other = readings.read_text().splitlines()
    places = list(number_places(json.loads(good)))
    assert len(places) > 4
    for *path, last in places:
        row = inner = json.loads(good)
        for key in path:
            inner = inner[key]
        inner[last] = number
        readings.write_text(f"{json.dumps(row)}\n{other}\n")
        spoiled, kept = (result.judgement for result in evalkit.load(readings.parent).results)
        assert (spoiled.verdict, last in spoiled.reason, kept.verdict) == ("error", True, "wrong")


def test_a_recorded_calibration_with_nan_is_refused(tmp_path):
    run = RunFolder.open(shutil.copytree(STORED, tmp_path / "run"))
    (record,) = run.judges().values()
    record.judge.calibration.content["fused"]["bias"] = math.nan
    run.record_judge(record, current=True)
    with pytest.raises(InputError, match=r"fused\.bias is nan"):
        evalkit.load(run.path)


@pytest.mark.process
@pytest.mark.parametrize("source", ["manifest", "run"])
def test_no_model_is_loaded_when_no_clip_can_be_read(tmp_path, command, source):
    if source == "manifest":
        soundfile.write(tmp_path / "long.wav", np.zeros(4000), 1)
        (tmp_path / "junk.wav").write_text("no audio")
        (tmp_path / "clips.csv").write_text("audio,text\nlong.wav,London\njunk.wav,London\n")
        arguments, cause = ["clips.csv", "--out", "run"], "the limit is 3,600 s"
    else:
        shutil.copytree(STORED, tmp_path / "run", ignore=shutil.ignore_patterns("*.wav", "readings.jsonl"))
        arguments, cause = ["run"], "london-000.wav"
    for _ in range(2):
        judging = [sys.executable, "-c", WITHOUT_TORCH, "judge", *arguments]
        done = subprocess.run(judging, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (3, True, False)
    assert list(verdicts(evalkit.load(tmp_path / "run")).values()) == ["error", "error"]
    assert command("export", "run")[1].count("error") >= 2
