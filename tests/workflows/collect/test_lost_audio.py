"""`--resend-errors` collects lost audio again, and gives a failure no second chance."""

import json

import pytest
from heard_runs import script_judge
from scripted_server import DONE, Play, audio_event, text_event, tone, wav

from evalkit.records import Verdict
from evalkit.workflows.collect import CollectOptions, collect
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.results import load_results

DAMAGES = {
    "missing": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:999]),
    "changed": lambda path: path.write_bytes(wav(tone(0.3, 900))),
}
FIRST, SECOND, NEW = (wav(tone(0.3, hertz)) for hertz in (200, 300, 400))


def reply(audio, text="London"):
    return Play([text_event(text), audio_event(audio), DONE])


@pytest.fixture
def gather(scripted, tmp_path):
    def gather(*plays, **options):
        scripted.plays = list(plays)
        return collect("london", CollectOptions(scripted.url, repeats=2, progress=False, **options), tmp_path)

    return gather


def judge(run, monkeypatch, said=None):
    script_judge(monkeypatch, lambda sample: said if sample.repeat else None)
    JudgingSession(JudgeOptions(panel="small")).judge(run)


def audio_of(run):
    return [run.audio_path(sample).read_bytes() for sample in run.samples()]


@pytest.mark.parametrize("again", [SECOND, NEW], ids=["same", "new"])
@pytest.mark.parametrize("is_judged", [False, True])
@pytest.mark.parametrize("damage", DAMAGES)
def test_lost_audio_is_collected_again(gather, scripted, monkeypatch, damage, is_judged, again):
    run = gather(reply(FIRST), reply(SECOND))
    if is_judged:
        judge(run, monkeypatch)
    DAMAGES[damage](run.audio_path(run.samples()[1]))
    assert gather(reply(again)).sent == 0
    run = gather(reply(again), resend_errors=True)
    assert (run.sent, scripted.bodies[2], audio_of(run)) == (1, scripted.bodies[1], [FIRST, again])
    heard = [row["sample"] for row in run.iter_readings()]
    assert ("london-001" in heard) == (is_judged and again == SECOND), "new audio has yet to be heard"
    assert gather(reply(again), resend_errors=True).sent == 0


def test_other_audio_in_a_samples_place_is_kept(gather):
    run = gather(reply(FIRST), reply(SECOND))
    run.audio_path(run.samples()[1]).write_bytes(NEW)
    gather(reply(SECOND), resend_errors=True)
    assert {path.read_bytes() for path in (run.path / "audio").iterdir()} == {FIRST, SECOND, NEW}


@pytest.mark.parametrize(("text", "said"), [("London", ["Monday"]), ("Paris", None)])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_failure_is_replaced_only_by_the_same_audio(gather, monkeypatch, damage, text, said):
    run = gather(reply(FIRST), reply(SECOND, text))
    judge(run, monkeypatch, said)
    before = load_results(run.path).results[1]
    assert before.judgement.verdict is Verdict.WRONG or before.judgement.thinker_fault
    DAMAGES[damage](run.audio_path(before.sample))
    assert "london-001" in gather(reply(NEW), resend_errors=True).note
    after = load_results(run.path).results[1]
    assert (after.sample, after.judgement.reason) == (before.sample, before.judgement.reason)
    run = gather(reply(SECOND, text), resend_errors=True)
    assert audio_of(run) == [FIRST, SECOND] and "london-001" not in run.note


def test_a_reading_by_the_first_release_is_not_taken_for_the_new_audio(gather, monkeypatch):
    run = gather(reply(FIRST), reply(SECOND))
    judge(run, monkeypatch)
    rows = [{key: value for key, value in row.items() if key != "inputs"} for row in run.readings()]
    (run.path / "readings.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    run.audio_path(run.samples()[1]).unlink()
    run = gather(reply(NEW), resend_errors=True)
    assert [row["sample"] for row in run.iter_readings()] == ["london-000"]
