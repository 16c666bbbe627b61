"""Commands on a run that has been judged already. Its stored readings suffice, so no model is loaded."""

import json
import os
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from audible_runs import read_aloud
from scripted_judges import LONDON, MONDAY, script_sessions

import evalkit
from evalkit.errors import InputError
from evalkit.records import Sample
from evalkit.store.reading_inputs import is_reading_of
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.clips import load_audio
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.judge.recorded_session import session_as_recorded

FIRST = Path(__file__).parents[2] / "stored/format-1/run"
JUDGE = ("--panel", "small")


@pytest.fixture
def old(tmp_path):
    """As the first release left it: a `correct` clip and a `wrong` one."""
    return RunFolder.open(shutil.copytree(FIRST, tmp_path / "run"))


@pytest.fixture
def heard(old, monkeypatch):
    """The samples that a judge listens to. Each is given the first release's reading, of its present text."""
    (record,) = old.judges().values()
    readings, names = {"london-000": LONDON, "london-001": MONDAY}, []

    def hear(options, run, sample):
        names.append(sample.id)
        return replace(readings[sample.id], text=sample.text)

    script_sessions(monkeypatch, lambda options: record.judge, hear)
    return names


@pytest.fixture
def new(old):
    """The same with readings as they are stored today."""
    rows = list(old.iter_readings())
    (old.path / "readings.jsonl").unlink()
    for row in rows:
        old.add_reading(row)
    return old


def edit(run, **changes):
    first, second = run.samples()
    rows = (asdict(first) | changes, asdict(second))
    (run.path / "samples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def contents(run):
    return {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}


def readers(run):
    labels = run.path.parent / "labels.csv"
    labels.write_text("id,label\nlondon-000,correct\nlondon-001,garbled\n")
    return [
        *((name, run.path) for name in ("export", "report", "retry")),
        ("measure", run.path, "--labels", labels),
        ("measure", run.path, "--inject"),
        ("compare", run.path, "1/2"),
    ]


@pytest.mark.parametrize("age", ["old", "new"])
def test_replaced_audio_is_refused_by_every_command(age, request, heard, command):
    run = request.getfixturevalue(age)
    path = run.audio_path(run.samples()[1])
    recorded, status = path.read_bytes(), path.stat()
    path.write_bytes(recorded[:-100] + bytes(range(100)))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    for arguments in [*readers(run), ("judge", run.path, *JUDGE)]:
        code, _, err = command(*arguments)
        assert code == 2 and "has changed since it was judged: audio/london-001.wav" in err, arguments
    path.unlink()
    assert [result.judgement.verdict for result in evalkit.load(run.path).results] == ["correct", "wrong"]


@pytest.mark.parametrize("age", ["old", "new"])
def test_an_edited_text_is_refused_until_it_is_judged_again(age, request, heard, command):
    run = request.getfixturevalue(age)
    edit(run, text="London Bridge")
    for arguments in readers(run):
        code, _, err = command(*arguments)
        assert code == 2 and "'london-000'" in err and "edited" in err, arguments
    assert command("judge", run.path, *JUDGE)[0] == 0
    assert heard == ["london-000"]
    assert evalkit.load(run.path).results[0].judgement.text == "London Bridge"
    edit(run, text="London")
    assert evalkit.load(run.path).results[0].judgement.text == "London"


@pytest.mark.parametrize(
    "change", [{"language": "de"}, {"pronunciations": {"London": ["lɒn"]}}, {"audio_sha256": "0" * 64}]
)
def test_a_reading_depends_on_more_than_the_text(new, change):
    edit(new, extra={"note": "harmless"})
    assert len(evalkit.load(new.path).results) == 2
    edit(new, **change)
    with pytest.raises(InputError, match="has not heard 1 of the 2"):
        evalkit.load(new.path)


@pytest.mark.parametrize(
    ("written", "spoken", "same"),
    [
        ("**London** 😊", "London", True),
        ("[sighs] Well.", "[sighs] Well.", True),
        ("[sighs] *Well*.", "[sighs] Well.", True),
        (r"It is $\frac{3}{5}$ or $\alpha$.", "It is 3/5 or alpha .", True),
        ("**Write** to <a@b.org>", "Write to <a@b.org>", True),
        (r"It is $\frac{4}{5}$.", "It is 3/5.", False),
        ("**Paris**", "London", False),
        ("It costs $50.", "It costs $5.", False),
    ],
)
def test_markup_that_the_first_release_read_otherwise_is_no_edit(written, spoken, same):
    assert is_reading_of({"text": spoken}, Sample("a", written, "a.wav")) is same


@pytest.mark.parametrize("edited", [False, True])
def test_a_read_only_run_is_judged_and_left_as_it_is(old, heard, command, monkeypatch, edited):
    if edited:
        edit(old, text="London Bridge")
    before = contents(old)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Root ignores modes.
    code, out, err = command("judge", old.path, *JUDGE, "--threshold", "1e-12", "--json")
    assert code == 0, err
    assert (json.loads(out)["garbled"]["failures"], len(heard)) == (2, edited)
    assert "read-only" in err and contents(old) == before


def test_a_run_of_the_first_release_keeps_its_rule(old):
    assert evalkit.load(old.path).summary.panel.ci_rule == "0.1.0"


@pytest.mark.parametrize(
    ("protocol", "flags", "rule", "passes"),
    [
        (None, ("--ci-rule", "chat"), "chat", [True, True]),
        (None, ("--ci-rule", "0.1.0"), "0.1.0", [True, False]),
        ("vllm-omni-speech", (), "speech", [False, False]),
        ("openai-speech", ("--ci-rule", "chat"), "chat", [True, True]),
    ],
)
def test_the_rule_is_recorded_and_needs_no_listening(old, heard, command, protocol, flags, rule, passes):
    text = "We meet at the bridge"
    rows = list(old.iter_readings())
    lines = [json.dumps(asdict(sample) | {"text": text}) + "\n" for sample in old.samples()]
    (old.path / "samples.jsonl").write_text("".join(lines))
    for row, transcript in zip(rows, (" bridge", f" {text}, thanks everybody"), strict=True):
        old.add_reading(row | {"ci_transcript": transcript})
    meta = json.loads((old.path / "run.json").read_text())
    meta["settings"] |= {"protocol": protocol} if protocol else {}
    meta["suite"] = "sentences"
    (old.path / "run.json").write_text(json.dumps(meta))
    assert command("judge", old.path, *JUDGE, *flags)[0] == 0
    report = evalkit.load(old.path)
    assert [result.judgement.ci_judge_pass for result in report.results] == passes
    assert (report.summary.panel.ci_rule, list(old.judges()), heard) == (rule, list(meta["panels"]), [])
    assert f"used the {rule} rule" in command("retry", old.path)[1]


@pytest.mark.parametrize(
    ("flags", "rule", "passes"), [((), "one-word", 2), (("--ci-rule", "chat"), "chat", 0)]
)
def test_london_forces_english_and_gives_both_rates(old, heard, command, flags, rule, passes):
    for row in list(old.iter_readings()):
        reading = row["ci"] | {"transcript": " London.", "detected_transcript": " 런던"}
        old.add_reading(row | {"ci": reading, "ci_transcript": " 런던"})
    assert command("judge", old.path, *JUDGE, *flags)[0] == 0
    report = evalkit.load(old.path)
    assert report.summary.panel.ci_rule == rule
    assert sum(result.judgement.ci_judge_pass for result in report.results) == passes
    assert all(result.judgement.ci_passes == {"forced": True, "detected": False} for result in report.results)


@pytest.fixture
def strict(old, monkeypatch):
    """Last judged at a threshold that fails both clips."""
    (record,) = old.judges().values()
    old.record_judge(replace(record, judge=replace(record.judge, threshold=1e-12)), current=True)
    monkeypatch.setattr(JudgingSession, "load", lambda judge: pytest.fail("A model was loaded."))
    return old


@pytest.mark.parametrize(("flags", "false_alarms"), [((), 1), (JUDGE, 1), (("--threshold", "0.5"), 0)])
def test_measure_uses_the_runs_judge_and_changes_nothing(strict, command, flags, false_alarms):
    before = contents(strict)
    code, out, err = command(*readers(strict)[3], *flags, "--json")
    assert code == 0, err
    found = json.loads(out)
    assert found["panel"]["name"] == "small"
    assert found["judges"]["panel"]["false_alarms"]["failures"] == false_alarms
    assert contents(strict) == before


def test_measure_by_listening_again_changes_nothing_either(old, heard, command):
    before = contents(old)
    assert command(*readers(old)[3], "--no-cache")[0] == 0
    assert len(heard) == 2 and contents(old) == before


def test_the_runs_calibration_goes_only_with_its_models(strict):
    judges = [session_as_recorded(strict, given) for given in ({}, {"panel": "small"}, {"panel": "turbo"})]
    found = [(judge.options.name, judge.calibration().line) for judge in judges]
    assert found == [("small", 1e-12), ("small", 1e-12), ("turbo", 0.5)]


def test_a_clip_is_read_once(old, monkeypatch):
    sample, opened, real = old.samples()[0], [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda path, *args, **kw: opened.append(path) or real(path, *args, **kw)
    )
    assert len(load_audio(old, sample).samples) == sum(sample.chunk_samples)
    assert opened == [old.audio_path(sample)]


def test_retry_gives_both_tests_and_says_what_the_run_lacks(old, command):
    out = " ".join(command("retry", old.path)[1].split())
    assert "10 attempts" in out and "29 of 40" in out and "28 of" in out
    assert json.loads(command("retry", old.path, "--json")[1])["quota"]["min_passes"] == 29


@pytest.mark.parametrize("out", ["run/run.json", "labels.csv"])
def test_a_calibration_replaces_neither_a_record_nor_its_labels(command, tmp_path, out):
    run = RunFolder.open(read_aloud(tmp_path / "run", 1, 1, ["london-000", "london-001"]).path)
    _, *arguments = readers(run)[3]
    before = (tmp_path / out).read_bytes()
    code, _, err = command("calibrate", *arguments, "--out", out)
    assert (code, f"Cannot write {out}" in err, (tmp_path / out).read_bytes()) == (2, True, before)
