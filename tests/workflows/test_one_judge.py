"""A stored run, listened to again by the real panel."""

import shutil
from pathlib import Path

import pytest

from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge import listening
from evalkit.workflows.one_judge import NothingLeftError, OneJudge

STORED = Path(__file__).parents[1] / "stored/format-1/run"


@pytest.fixture
def run(tmp_path):
    return RunFolder.open(shutil.copytree(STORED, tmp_path / "run"))


@pytest.fixture
def one_judge(small_judge):
    return OneJudge(small_judge.load().describe()[0], None, small_judge)


@pytest.mark.parametrize("spoil", [Path.unlink, lambda path: path.write_bytes(b"other")])
def test_audio_that_is_lost_after_it_was_checked_becomes_no_error(run, one_judge, monkeypatch, spoil):
    listen = listening.listen

    def listen_too_late(*given):
        spoil(run.audio_path(run.samples()[1]))
        return listen(*given)

    monkeypatch.setattr(listening, "listen", listen_too_late)
    with pytest.raises(NothingLeftError):
        one_judge.decide(run)
    assert not any(row.get("error") for row in run.readings())


def test_it_listens_beside_worker_processes(run, one_judge, monkeypatch):
    monkeypatch.setattr("evalkit.workers.WORTH_STARTING_S", 0)
    monkeypatch.setattr(one_judge.judge.load(), "workers", 1)
    judged, source = one_judge.decide(run)
    assert ([result.judgement.verdict for result in judged.results], source) == (
        ["correct", "wrong"],
        "audio",
    )
