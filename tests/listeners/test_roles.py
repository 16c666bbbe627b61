"""A new optional listener is its class, its reading and a line in the table. These tests add one."""

import csv
import io
import json
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
from scripted_judges import keep_the_recorded_judge

import evalkit
from evalkit.listeners import reading_cache
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import options_naming
from evalkit.listeners.roles import ROLES, Role
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.doctor.checks import check_models
from evalkit.workflows.export import export_text
from evalkit.workflows.judge.judging_session import JudgingSession

STORED = Path(__file__).parents[1] / "stored" / "format-1" / "run"
heard = []


@dataclass(frozen=True)
class Length:
    speech_s: float
    words: int


class Stopwatch:
    def __init__(self, checkpoint):
        self.identity = {"model": checkpoint.name, "revision": checkpoint.revision}

    def gpu_bytes(self):
        return 0

    def move(self, device, precision):
        assert device.type == "cpu"

    def read(self, clips):
        heard.extend(clips)
        return [[Length(speech.duration_s, len(text.words)) for text in texts] for speech, texts in clips]


@dataclass(frozen=True, kw_only=True)
class Options(JudgeOptions):
    stopwatch_model: str | None = None


@pytest.fixture
def old_run(tmp_path, monkeypatch):
    """A run that has been judged, by a panel that need not hear it again."""
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    run = RunFolder.open(shutil.copytree(STORED, tmp_path / "run"))
    keep_the_recorded_judge(monkeypatch)
    heard.clear()
    return run


@pytest.fixture
def options(old_run, tmp_path, monkeypatch):
    monkeypatch.setattr("evalkit.listeners.roles.resolve_name", {"stopwatch": Stopwatch}.get)
    role = Role("length", "Stopwatch", Length, "stopwatch_model", listener="stopwatch")
    monkeypatch.setitem(ROLES, "length", replace(role, columns={"speech_s": float}))
    (tmp_path / "watch.pt").write_bytes(b"weights")
    (record,) = old_run.judges().values()
    return Options(
        **options_naming(record.judge.panel), stopwatch_model=str(tmp_path / "watch.pt"), device="cpu"
    )


def test_an_old_run_gains_its_column_and_keeps_its_key_and_verdicts(old_run, options):
    before = evalkit.load(old_run.path)
    assert before.to_pandas().speech_s.isna().all()

    judged = JudgingSession(options).judge(old_run)
    assert judged.panel.key == before.summary.panel.key
    assert [result.judgement.verdict for result in judged.results] == ["correct", "wrong"]
    column = evalkit.load(old_run.path).samples().speech_s
    assert column.dtype == np.float64
    assert sorted(column) == sorted(speech.duration_s for speech, _ in heard)
    assert len(column) == 2


def test_it_listens_once_and_then_from_the_cache(old_run, options, tmp_path):
    JudgingSession(options).judge(old_run)
    rows = len(old_run.readings())
    JudgingSession(options).judge(old_run)
    assert (len(heard), len(old_run.readings())) == (2, rows)
    other = RunFolder.open(shutil.copytree(STORED, tmp_path / "copy"))
    assert all(
        "speech_s" in result.judgement.measures for result in JudgingSession(options).judge(other).results
    )
    assert len(heard) == 2

    Path(options.stopwatch_model).write_bytes(b"trained again")
    JudgingSession(options).judge(old_run)
    assert len(heard) == 4


def test_it_is_off_without_a_model_and_its_readings_survive(old_run, options, monkeypatch):
    off = replace(options, stopwatch_model=None)
    assert not any(
        "speech_s" in result.judgement.measures for result in JudgingSession(off).judge(old_run).results
    )
    JudgingSession(options).judge(old_run)
    assert all(
        "speech_s" in result.judgement.measures for result in JudgingSession(off).judge(old_run).results
    )
    monkeypatch.delitem(ROLES, "length")
    assert "speech_s" not in evalkit.load(old_run.path).to_pandas()


def test_a_manifests_column_of_the_same_name_keeps_its_name(old_run, options):
    samples = old_run.path / "samples.jsonl"
    rows = [json.loads(line) | {"extra": {"speech_s": "theirs"}} for line in samples.read_text().splitlines()]
    samples.write_text("".join(json.dumps(row) + "\n" for row in rows))
    row, _ = csv.DictReader(
        io.StringIO(export_text(JudgingSession(options).judge(RunFolder.open(old_run.path)), "csv"))
    )
    assert row["speech_s"] == "theirs"
    assert 0.2 < float(row["evalkit_speech_s"]) < 2


def test_doctor_checks_its_model(options):
    checks, _ = check_models(options)
    assert {check.name: check.status for check in checks}[f"model {options.stopwatch_model}"] == "ok"


@pytest.mark.parametrize(
    ("changed", "stale"),
    [
        ("listeners/whisper/network.py", True),
        ("listeners/whisper/data/ship.flac", True),
        ("listeners/layers/precision.py", True),
        ("text/english/numbers.py", True),
        ("text/nearest_phones.json", True),
        ("readings.py", True),
        ("audio/frames.py", True),
        ("listeners/phonemes/ctc.py", False),
        ("verdicts/features.py", False),
    ],
)
def test_the_cache_notices_a_change_in_any_code_that_makes_a_reading(tmp_path, changed, stale):
    package = shutil.copytree(
        reading_cache.PACKAGE, tmp_path / "evalkit", ignore=shutil.ignore_patterns("*.pyc")
    )
    digest = reading_cache.code_digest.__wrapped__
    before = digest(package, package / "listeners" / "whisper")
    with (package / changed).open("ab") as file:
        file.write(b"\n")
    assert (digest(package, package / "listeners" / "whisper") != before) is stale
