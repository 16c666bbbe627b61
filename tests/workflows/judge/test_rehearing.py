"""A stored run, listened to again by the real panel."""

import shutil
from pathlib import Path

import pytest

import evalkit
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge import listening
from evalkit.workflows.judge.rehearing import NothingLeftError
from evalkit.workflows.judge.under_judge import Recording, bring_under

STORED = Path(__file__).parents[2] / "stored/format-1/run"


@pytest.fixture
def run(tmp_path):
    return RunFolder.open(shutil.copytree(STORED, tmp_path / "run"))


def hear_again(run, session):
    return bring_under(run, session.choose_judge(run), session, Recording.ALONGSIDE)


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"other")])
def test_audio_that_is_lost_after_it_was_checked_becomes_no_error(run, small_judge, monkeypatch, spoil):
    listen = listening.listen

    def listen_too_late(*given):
        spoil(run.audio_path(run.samples()[1]))
        return listen(*given)

    monkeypatch.setattr(listening, "listen", listen_too_late)
    with pytest.raises(NothingLeftError):
        hear_again(run, small_judge)
    assert not any(row.get("error") for row in run.readings())


def test_it_listens_beside_worker_processes(run, small_judge, monkeypatch):
    monkeypatch.setattr("evalkit.workers.TASK_S", 0)
    monkeypatch.setattr(small_judge.load(), "workers", 1)
    judged = hear_again(run, small_judge)
    assert [result.judgement.verdict for result in judged.results] == ["correct", "wrong"]
    assert all(result.judgement.measures for result in evalkit.load(run.path, panel=judged.panel.key).results)
    assert evalkit.load(run.path).summary.panel.key != judged.panel.key
