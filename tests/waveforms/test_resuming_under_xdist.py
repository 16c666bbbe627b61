"""A pytest session is killed while two xdist workers are in waveform checks, and is then resumed."""

import os
import signal
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.process

TESTS = """
import os, pathlib, random, signal, time
import pytest
from scripted_talker import good

calls = []

def kill_when_both_workers_are_here():
    pathlib.Path("doomed", os.environ["PYTEST_XDIST_WORKER"]).touch()
    for _ in range(6000):
        if len(os.listdir("doomed")) == 2:
            os.killpg(0, signal.SIGKILL)
        time.sleep(0.01)

def steady(text, seed):
    calls.append(seed)
    if len(calls) == 2 and pathlib.Path("doomed").exists():
        kill_when_both_workers_are_here()
    return good(text, seed)

def changed_meanwhile(text, seed):
    return steady(text, seed if pathlib.Path("doomed").exists() else random.getrandbits(30))

@pytest.mark.parametrize("talker", [steady, changed_meanwhile])
def test_it(speech, talker):
    speech.assert_deterministic(talker, processes=0, repeats=1)
"""


def test_each_worker_checks_the_talker_as_it_is_now_and_nothing_is_lost(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    pytester.makepyfile(test_it=TESTS)
    doomed, options = pytester.mkdir("doomed"), ("-n2", "--speech-out=out")
    command = [sys.executable, "-m", "pytest", *options]
    with pytester.popen(command, stdout=None, stderr=None, start_new_session=True) as session:
        assert session.wait(300) == -signal.SIGKILL
    kept = {path: path.read_bytes() for path in Path("out").rglob("*.wav")}
    assert len(kept) == 2
    doomed.rename("killed")

    resumed = pytester.runpytest(*options)
    resumed.assert_outcomes(passed=1, failed=1)
    resumed.stdout.fnmatch_lines(["FAILED*changed_meanwhile*"])
    assert all(path.read_bytes() == audio for path, audio in kept.items())
    assert pytester.runpytest(*options).ret == pytest.ExitCode.USAGE_ERROR
