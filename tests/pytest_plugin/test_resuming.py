"""A session that is killed in the middle of a gate, and then run again in the same folder."""

import json
import os
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest
from huggingface_hub.constants import HF_HOME
from scripted_server import DONE, Play, audio_event, text_event

from evalkit.audio.wav import to_pcm16, wav_bytes
from evalkit.records import Attempt, Sample
from evalkit.store.run_folder import RunFolder

TESTS = """
import os, pathlib
from defective_sandboxes import rendition

pathlib.Path("pid").write_text(str(os.getpid()))

def test_clip(speech):
    speech.assert_says("said.wav", "Please close the door.", on="wrong")

def test_function(speech):
    speech.assert_deterministic(rendition, processes=0, repeats=1)

def test_early(speech):
    speech.assert_rate("Say: Please close the door.", accept=0.05, reject=0.6, sequential=True, on="wrong")

def test_fixed(speech):
    speech.assert_rate("Say it again: Please close the door.", gate="2/3", on="wrong")
"""


class Talker:
    """Stands for a scripted server's plays. It kills the session at the second request of the last gate."""

    def __init__(self, server, voice, pid_file):
        self._server, self._voice, self._pid_file = server, voice, pid_file

    def __len__(self):
        return 1

    def clip(self, seed):
        audio = self._voice.speak("Please close the door.", seed)
        return wav_bytes(to_pcm16(audio.samples), audio.rate)

    def __getitem__(self, _):
        bodies = self._server.bodies
        if sum("again" in str(body["messages"]) for body in bodies) == 2:
            return Play([lambda: os.kill(int(self._pid_file.read_text()), signal.SIGKILL)])
        clip = self.clip(bodies[-1]["sampling_params_list"][1]["seed"])
        return Play([text_event("Please close the door."), audio_event(clip), DONE])


@pytest.mark.usefixtures("shared_panel")
def test_a_killed_session_is_undecided_until_it_is_resumed(pytester, scripted, voice, command, monkeypatch):
    monkeypatch.chdir(pytester.path)
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    scripted.plays = talker = Talker(scripted, voice, pytester.path / "pid")
    (pytester.path / "said.wav").write_bytes(talker.clip(1))
    pytester.makepyfile(test_it=TESTS)
    options = ("--speech-panel=small", f"--speech-endpoint={scripted.url}", "--speech-out=out")
    gate = ("judge", "out", "--panel", "small", "--max-wrong", 0.5, "--max-errors", 0.9)

    assert pytester.runpytest_subprocess(*options, "--speech-seed=7").ret == -signal.SIGKILL
    kept = RunFolder.open("out").samples()
    assert command(*gate)[0] == 3
    assert pytester.runpytest(*options, "--speech-seed=8").ret == pytest.ExitCode.USAGE_ERROR

    pytester.runpytest_subprocess(*options).assert_outcomes(passed=4)
    samples = RunFolder.open("out").samples()
    assert (samples[:-2], [sample.order for sample in samples]) == (kept, list(range(len(kept) + 2)))
    sent = sum(sample.request is not None for sample in samples)
    assert len(scripted.bodies) == sent + 1, "only the request that was under way is sent again"
    assert command(*gate[:-1], 0)[0] == 0, "a gate that stopped early lacks nothing"
    assert pytester.runpytest(*options).ret == pytest.ExitCode.USAGE_ERROR


STOPPED_TESTS = """
import os, pathlib, random
from scripted_talker import good

def speak(text, seed):
    return good(text, random.getrandbits(30) if pathlib.Path("changed").exists() else seed)

def test_function(speech):
    speech.assert_deterministic(os.environ.get("TALKER", speak), processes=0, repeats=1)

def test_stop():
    if pathlib.Path("stop").exists():
        pathlib.Path("stop").unlink()
        raise KeyboardInterrupt
"""


@pytest.fixture
def session(pytester, monkeypatch):
    """Give a function that runs a session in `out`. The first is interrupted, after one waveform check."""
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    pytester.makepyfile(test_it=STOPPED_TESTS)
    (pytester.path / "stop").touch()
    return lambda *options: pytester.runpytest("--speech-out=out", *options, no_reraise_ctrlc=True)


def test_a_resumed_session_checks_the_waveforms_of_the_talker_as_it_is_now(session, pytester):
    assert session().ret == pytest.ExitCode.INTERRUPTED
    (pytester.path / "changed").touch()
    session().assert_outcomes(failed=1, passed=1)
    assert session().ret == pytest.ExitCode.USAGE_ERROR, "a session that failed has finished"


@pytest.mark.process
def test_a_session_resumes_after_a_worker_was_interrupted(session):
    assert session("-n1").ret == pytest.ExitCode.INTERRUPTED
    session().assert_outcomes(passed=2)


def test_neither_listing_the_tests_nor_a_dead_server_finishes_a_session(session, monkeypatch, dead_url):
    session()
    assert session("--collect-only").ret == pytest.ExitCode.OK
    monkeypatch.setenv("TALKER", dead_url)
    session().assert_outcomes(errors=1, passed=1)
    monkeypatch.delenv("TALKER")
    session().assert_outcomes(passed=2)


def test_the_age_of_a_session_counts_from_its_first_start(session, pytester):
    session()
    attempt = Attempt(datetime.now(UTC).isoformat(), 0.0, None, None)
    RunFolder.open("out").add_sample(Sample("new", "hello", None, attempts=(attempt,)), None)
    path = pytester.path / "out" / "run.json"
    began = (datetime.now(UTC) - timedelta(hours=13)).isoformat()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"created_at": began}))
    assert session().ret == pytest.ExitCode.USAGE_ERROR


def test_a_session_that_is_still_running_is_not_resumed(session, pytester):
    inner = (
        "def test_inner():\n    import pytest\n    assert pytest.main(['--speech-out=out', '--co']) == 4\n"
    )
    pytester.makepyfile(test_it=STOPPED_TESTS + inner)
    session("-k", "not stop").assert_outcomes(passed=2)


@pytest.mark.parametrize("options", [["--collect-only"], ["-k", "not function"]])
def test_a_session_that_stores_nothing_makes_no_folder(session, pytester, options):
    (pytester.path / "stop").unlink()
    assert session(*options).ret == pytest.ExitCode.OK
    assert not (pytester.path / "out").exists()
