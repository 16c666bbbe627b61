"""Waveform checks that are killed in mid-request, and then resumed by the same command."""

import functools
import json
import signal
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from defective_sandboxes import rendition
from scripted_server import DONE, Play, audio_event, b64, text_event, wav, whole

import evalkit
from evalkit.errors import EndpointError
from evalkit.store.run_folder import RunFolder

RUN = "run suite.txt --repeats 3 --seed 1 --no-judge --out recorded"
PROBE = "determinism suite.txt --repeats 3"
PARITY = "parity suite.txt --repeats 3 --check stream"
REPLAY = "determinism recorded --replay LAST"
RESTART = "determinism recorded"
FUNCTION = """
import os, pathlib, signal
from scripted_talker import good

def speak(text, seed):
    calls = pathlib.Path("calls")
    with calls.open("a") as file:
        file.write("x")
    if calls.stat().st_size == 4:
        os.kill(os.getppid(), signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)
    return good(text, seed)
"""


@functools.cache
def clip(seed):
    samples, rate = rendition("", seed)
    return wav((samples.clip(-1, 1) * 32767).astype("<i2"), rate)


class Talker:
    """Stands for a scripted server's plays. Its audio follows the seed, or the requests since its start."""

    def __init__(self, server, command):
        self.server, self._command = server, command
        self.follows_order, self._started_at = False, 0
        self._doomed, self._kill_at = None, None
        server.plays = self

    def __len__(self):
        return 1

    def __getitem__(self, _):
        body, count = self.server.bodies[-1], len(self.server.bodies)
        if count == self._kill_at:
            return Play([self._doomed.kill, self._doomed.wait])
        audio = clip(
            count - self._started_at if self.follows_order else body["sampling_params_list"][1]["seed"]
        )
        if body["stream"]:
            return Play([text_event("Yellow"), audio_event(audio), DONE])
        return whole({"choices": [{"message": {"content": "Yellow", "audio": {"data": b64(audio)}}}]})

    def restart(self):
        self._started_at = len(self.server.bodies)

    def record(self):
        """Collect the run that a replay starts from, and leave the server fresh."""
        assert self._command(*RUN.split(), "--endpoint", self.server.url)[0] == 0
        self.server.bodies.clear()

    def arguments(self, check):
        if "LAST" in check:
            check = check.replace("LAST", RunFolder.open("recorded").samples()[-1].id)
        return [*check.split(), "--endpoint", self.server.url, "--out", "out"]

    def kill(self, check, after):
        """Start the check in a process of its own, and kill that while its next request is under way."""
        self._kill_at = len(self.server.bodies) + after + 1
        self._doomed = subprocess.Popen([sys.executable, "-m", "evalkit", *self.arguments(check)])
        assert self._doomed.wait(120) == -signal.SIGKILL

    def run(self, check):
        status, out, err = self._command(*self.arguments(check))
        return status, " ".join((out + err).split())


@pytest.fixture
def talker(scripted, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("suite.txt").write_text("Say: yellow\n")
    return Talker(scripted, command)


def stored_rows():
    return [line for path in Path("out").rglob("samples.jsonl") for line in path.read_text().splitlines()]


@pytest.mark.process
@pytest.mark.parametrize(
    ("check", "after", "total"),
    [(PROBE, 2, 6), (PARITY, 3, 6), (REPLAY, 1, 3), (RESTART, 4, 6)],
    ids=["determinism", "parity", "replay", "restart"],
)
def test_a_killed_check_resumes_once_and_a_finished_one_is_refused(talker, check, after, total):
    talker.record()
    talker.kill(check, after)
    before = stored_rows()
    status, said = talker.run(check)
    assert (status, "resumed" in said) == (0, True)
    assert (len(before), len(stored_rows()), set(before) < set(stored_rows())) == (after, total, True)
    assert len(talker.server.bodies) == total + 1, "only the request that was under way is sent again"
    assert talker.run(check)[0] == 2
    assert len(talker.server.bodies) == total + 1


@pytest.mark.process
def test_a_restart_between_the_requests_and_their_repeats_is_no_pass(talker):
    """The restarted server repeats its sequence, so that every repeat matches its original."""
    talker.follows_order = True
    talker.kill(PROBE, after=3)
    with pytest.raises(EndpointError, match="3 of 6 planned samples are missing"):
        evalkit.determinism("out")
    talker.restart()
    status, said = talker.run(PROBE)
    hashes = [sample.audio_sha256 for sample in RunFolder.open("out").samples()]
    assert (status, "resumed" in said, hashes[:3]) == (1, True, hashes[3:6])


@pytest.mark.process
@pytest.mark.parametrize("check", [REPLAY, f"{PARITY} --require"], ids=["replay", "parity"])
def test_audio_that_the_interruption_may_have_changed_is_no_fault(talker, check):
    talker.follows_order = True
    talker.record()
    talker.kill(check, after=1)
    status, said = talker.run(check)
    assert (status, "resumed" in said) == (3, True)


@pytest.mark.process
def test_a_resumed_restart_check_still_tells_order_from_chance(talker):
    talker.follows_order = True
    talker.record()
    talker.kill(RESTART, after=2)
    assert evalkit.determinism("recorded", talker.server.url, out="out", progress=False).fixed_by == "order"


@pytest.mark.process
def test_only_the_same_check_resumes_and_only_soon_on_the_same_server(talker):
    talker.server.identify("omni-1", "0.30.0")
    talker.record()
    talker.kill(REPLAY, after=1)
    assert talker.run(RESTART)[0] == 2
    talker.server.identify("omni-2", "0.30.0")
    assert talker.run(REPLAY)[0] == 2
    talker.server.identify("omni-1", "0.30.0")
    row = json.loads(stored_rows()[0])
    row["attempts"][0]["started_at"] = datetime(2020, 1, 1, tzinfo=UTC).isoformat()
    Path("out/samples.jsonl").write_text(json.dumps(row) + "\n")
    assert talker.run(REPLAY)[0] == 2
    assert len(talker.server.bodies) == 2


@pytest.mark.process
def test_a_function_check_that_is_killed_in_a_fresh_process_resumes(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    monkeypatch.setenv("PYTHONPATH", ":".join(sys.path))
    Path("doomed_function.py").write_text(FUNCTION)
    check = [
        "determinism",
        "--endpoint",
        "python:doomed_function.py:speak",
        "--repeats",
        "1",
        "--processes",
        "1",
        "--out",
        "out",
    ]
    assert subprocess.run([sys.executable, "-m", "evalkit", *check]).returncode == -signal.SIGKILL
    assert len(stored_rows()) == 3
    assert command(*check)[0] == 0
    assert len(RunFolder.open("out/here").samples()) == 2
    assert command(*check)[0] == 2


def test_a_check_that_stored_nothing_begins_anew_in_its_folder(talker):
    talker.follows_order = True
    talker.record()
    talker.server.plays = [whole({"error": "no such model"}, status=404)]
    assert talker.run(REPLAY)[0] == 3
    meta = Path("out/run.json")
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"created_at": "2020-01-01T00:00:00+00:00"}))
    talker.server.plays = talker
    status, said = talker.run(REPLAY)
    assert (status, "resumed" in said) == (1, False)
