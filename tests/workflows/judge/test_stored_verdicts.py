"""A judged run opens with the verdicts that it stored, and never with one that has gone stale."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from scripted_judges import keep_the_recorded_judge

import evalkit
from evalkit.errors import InputError
from evalkit.records import Case
from evalkit.store import jsonl
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

STORED = Path(__file__).parents[2] / "stored"
RELEASED = STORED / "release-0.2.0/run"
WITHOUT_VERDICT_CODE = """
import sys, evalkit
verdicts = [result.judgement.verdict for result in evalkit.load(sys.argv[1]).results]
assert not {"evalkit.verdicts.decide", "evalkit.workflows.judge.flaw_finding"} & set(sys.modules)
print(*verdicts)
"""


@pytest.fixture(autouse=True)
def no_models(monkeypatch):
    """The stored run's judge is kept, whatever has become of the models. Its readings must suffice."""
    session = "evalkit.workflows.judge.judging_session"
    keep_the_recorded_judge(monkeypatch)
    monkeypatch.setattr(JudgingSession, "load", lambda _: pytest.fail("A model was loaded."))
    monkeypatch.setattr(f"{session}.OptionalHearing.finish", lambda hearing, _: hearing._records)


@pytest.fixture
def unstored(tmp_path):
    """A run of 0.2.0, which has readings and no verdicts."""
    return RunFolder.open(shutil.copytree(RELEASED, tmp_path / "run"))


@pytest.fixture
def run(unstored):
    evalkit.judge(unstored.path, panel="small")
    return unstored


@pytest.fixture
def decided(monkeypatch):
    """The ids of the samples that are decided from here on."""
    from evalkit.workflows.judge import deciding

    names, decide = [], deciding._decide
    monkeypatch.setattr(deciding, "_decide", lambda *given: names.append(given[-1][0].id) or decide(*given))
    return names


def judgements(path, **options):
    return {result.sample.id: result.judgement for result in evalkit.load(path, **options).results}


def from_readings(run, tmp_path):
    copy = shutil.copytree(run.path, tmp_path / "copy", ignore=shutil.ignore_patterns("verdicts.jsonl"))
    return judgements(copy)


def test_a_verdict_that_was_stored_with_no_fault_records_has_one(run, decided):
    before = judgements(run.path)
    path = run.path / "verdicts.jsonl"
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    path.write_text(
        "".join(json.dumps({k: v for k, v in row.items() if k != "faults"}) + "\n" for row in rows)
    )
    assert judgements(run.path) == before and not decided
    failing = [one for one in before.values() if one.verdict.counts_as("garbled")]
    assert failing and all([fault.reason for fault in one.faults] == [one.reason] for one in failing)


def edit_lines(path, name, **changes):
    rows = map(json.loads, path.read_text().splitlines())
    edited = (row | changes if name in (row.get("id"), row.get("sample")) else row for row in rows)
    path.write_text("".join(json.dumps(row) + "\n" for row in edited))


def test_stored_verdicts_are_those_of_the_readings_in_every_field(run, decided):
    stored = judgements(run.path)
    assert decided == []
    assert stored == judgements(RELEASED)


def test_a_stored_run_of_format_2_opens_without_deciding_again(decided):
    """Its files are never regenerated, so this also fails if a digest has changed."""
    stored = judgements(STORED / "format-2/run")
    # Its flaws are found again, since it lacks the newer kinds. So is an error, which a check may cause.
    assert decided == ["missing-file"]
    assert [one.verdict for one in stored.values()] == [one.verdict for one in judgements(RELEASED).values()]


@pytest.mark.process
def test_a_run_opens_without_any_verdict_code(run):
    out = subprocess.check_output([sys.executable, "-c", WITHOUT_VERDICT_CODE, run.path], text=True)
    assert out.split() == [judgement.verdict for judgement in judgements(RELEASED).values()]


def test_another_threshold_decides_from_the_readings_and_judging_again_adds_only_changes(run, decided):
    size = (run.path / "verdicts.jsonl").stat().st_size
    assert judgements(run.path, threshold=1e-9)["word"].verdict != "correct"
    evalkit.judge(run.path, panel="small")
    assert (run.path / "verdicts.jsonl").stat().st_size == size
    evalkit.judge(run.path, panel="small", threshold=1e-9)
    decided.clear()
    assert judgements(run.path)["word"].verdict != "correct"
    assert judgements(run.path, threshold=0.5)["word"].verdict == "correct"
    assert decided == []


def test_an_edited_case_is_decided_again(unstored, decided):
    edit_lines(unstored.path / "samples.jsonl", "word", case="capital")
    unstored.add_case(Case("capital", "Which city?", ("London",)))
    assert not evalkit.judge(unstored.path, panel="small").summary.thinker_faults
    meta = unstored.path / "run.json"
    meta.write_text(meta.read_text().replace('"London"', '"Paris"'))
    decided.clear()
    assert judgements(unstored.path)["word"].thinker_fault
    assert set(decided) == {"word", "missing-file"}


@pytest.mark.parametrize("change", [{"text": "Paris"}, {"audio_sha256": "0" * 64}])
def test_an_edited_text_or_another_take_has_no_verdict(run, change):
    edit_lines(run.path / "samples.jsonl", "word", **change)
    with pytest.raises(InputError, match="has not heard 1 of"):
        evalkit.load(run.path)


def test_replaced_audio_and_an_added_sample_are_refused(run):
    word, other = run.samples()[:2]
    recorded = run.audio_path(word).read_bytes()
    shutil.copy(run.audio_path(other), run.audio_path(word))
    with pytest.raises(InputError, match="has changed since it was judged"):
        evalkit.load(run.path)
    run.audio_path(word).write_bytes(recorded)
    run.add_sample(replace(word, id="later"), recorded)
    with pytest.raises(InputError, match="'later'"):
        evalkit.load(run.path)


def test_a_later_reading_is_decided_again(run):
    (monday,) = run.iter_readings(run.meta.current_panel, ["other-word"])
    run.add_reading(monday | {"sample": "word"})
    assert judgements(run.path)["word"].verdict == "wrong"


def test_flaws_that_are_relative_to_the_run_follow_its_samples(run, decided, tmp_path):
    """With enough clips there is a usual loudness, and the one quiet clip is found."""
    word, quiet = run.samples(["word", "markup"])
    (signal,) = run.iter_readings("signal-1", [quiet.id])
    run.add_reading(signal | {"reading": signal["reading"] | {"loudness_lufs": -70.0}})
    evalkit.judge(run.path, panel="small")
    assert not judgements(run.path)[quiet.id].flaws
    copies = [f"copy-{number}" for number in range(6)]
    for name in copies:
        run.add_sample(replace(word, id=name), run.audio_path(word).read_bytes())
        run.add_readings([row | {"sample": name} for row in run.iter_readings(only=[word.id])])
    JudgingSession(JudgeOptions(panel="small")).judge(run, only=copies)
    decided.clear()
    opened = judgements(run.path)
    assert ([flaw.kind for flaw in opened[quiet.id].flaws], decided) == (["level"], ["missing-file"])
    assert opened == from_readings(run, tmp_path)


def test_sessions_that_each_judge_a_part_leave_every_verdict(unstored, decided):
    def judge_one(name):
        JudgingSession(JudgeOptions(panel="small")).judge(RunFolder.open(unstored.path), only=[name])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(judge_one, [sample.id for sample in unstored.samples()]))
    decided.clear()
    opened = judgements(unstored.path)
    assert decided == ["missing-file"], "only an error is decided again"
    assert opened == judgements(RELEASED)


@pytest.mark.parametrize("share", [0, 0.3, 0.99])
def test_a_kill_while_verdicts_are_written_loses_nothing(run, share):
    path = run.path / "verdicts.jsonl"
    whole = path.read_bytes()
    path.write_bytes(whole[: int(share * len(whole))])
    assert judgements(run.path) == judgements(RELEASED)
    evalkit.judge(run.path, panel="small")
    assert path.read_bytes() == whole


@pytest.mark.parametrize(
    "damage",
    [
        lambda line: line.replace(b'"verdict":"', b'"verdict":"very '),
        lambda line: line[:40],
        lambda line: bytes(len(line)),
        lambda line: b'{"inputs": ["\\ud800"]}',
    ],
    ids=["no verdict", "cut short", "zeroed", "no digest"],
)
def test_a_damaged_verdict_is_decided_from_the_readings_and_judging_replaces_it(run, decided, damage):
    path, expected = run.path / "verdicts.jsonl", judgements(run.path)
    first, rest = path.read_bytes().split(b"\n", 1)
    path.write_bytes(damage(first) + b"\n" + rest)
    assert judgements(run.path) == expected
    evalkit.judge(run.path, panel="small")
    decided.clear()
    assert (judgements(run.path), decided) == (expected, [])


def test_a_run_opens_though_its_verdicts_cannot_be_read(unstored):
    (unstored.path / "verdicts.jsonl").mkdir()
    assert judgements(unstored.path) == judgements(RELEASED)


def test_opening_a_run_parses_each_reading_once(run, monkeypatch):
    parsed, loads = [], jsonl.decode
    monkeypatch.setattr(jsonl, "decode", lambda line: parsed.append(line) or loads(line))
    evalkit.load(run.path)
    assert set(map(parsed.count, parsed)) == {1}


def test_a_damaged_record_of_a_panel_is_named(unstored):
    meta = unstored.path / "run.json"
    meta.write_text(meta.read_text().replace('"engine"', '"motor"'))
    with pytest.raises(InputError, match=r"damaged \(judge\.panel\.engine"):
        evalkit.load(unstored.path)


def test_the_current_judge_does_not_depend_on_the_order_of_the_records(run):
    stored = json.loads((run.path / "run.json").read_text())
    stored["panels"]["other"] = stored["panels"][stored["current_panel"]]
    (run.path / "run.json").write_text(json.dumps(stored))
    for panel in (None, "small"):
        assert evalkit.load(run.path, panel=panel).summary.panel.key == stored["current_panel"]
