"""A real SIGINT, delivered where Python or a talker would lose it."""

import signal
import subprocess
import sys

import pytest
from scripted_talker import good

import evalkit
from evalkit.store.run_folder import RunFolder

IN_A_FINALISER = """
import signal, sys
from filelock import FileLock
from evalkit.cli import main
from evalkit.store.run_folder import RunFolder

finalise = FileLock.__del__

def interrupted(lock):
    if RunFolder.exists("out") and len(RunFolder.open("out").samples()) == 2:
        FileLock.__del__ = finalise
        signal.raise_signal(signal.SIGINT)

FileLock.__del__ = interrupted
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.fixture(autouse=True)
def _usual_handler():
    """A shell that runs pytest in the background has it ignore the signal."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.process
@pytest.mark.parametrize("name", ["run", "merge"])
def test_ctrl_c_in_a_locks_finaliser_stops_the_command(command, scripted, tmp_path, name):
    arguments = ["run", "london", f"--endpoint={scripted.url}", "--repeats=6", "--seed=1", "--no-judge"]
    if name == "merge":
        for number in (1, 2):
            command(*arguments, f"--shard={number}/2", f"--out={number}")
        arguments = ["merge", "1", "2"]
    program = [sys.executable, "-c", IN_A_FINALISER, *arguments, "--out=out"]
    ended = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, "Traceback" in ended.stderr) == (130, False)
    assert len(RunFolder.open(tmp_path / "out").samples()) == 2
    assert command(*arguments, "--out=out")[0] == 0
    assert len(RunFolder.open(tmp_path / "out").samples()) == len(scripted.bodies) == 6


class Finalised:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def swallow():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        return


def convert():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt as error:
        raise RuntimeError("stopped") from error


@pytest.mark.parametrize("lose", [Finalised, swallow, convert])
def test_ctrl_c_that_a_talker_loses_stops_python_too(tmp_path, lose):
    calls, hook = [], sys.unraisablehook

    def talker(text, seed):
        calls.append(seed)
        if len(calls) == 2:
            lose()
        return good(text, seed)

    with pytest.raises(KeyboardInterrupt):
        evalkit.collect("london", talker, out=tmp_path)
    assert (len(calls), [sample.error for sample in RunFolder.open(tmp_path).samples()]) == (2, [None])
    assert (signal.getsignal(signal.SIGINT), sys.unraisablehook) == (signal.default_int_handler, hook)
