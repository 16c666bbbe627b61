"""A session that is killed in the middle of a gate, and then run again in the same folder."""

import os
import signal
import sys

import pytest
from huggingface_hub.constants import HF_HOME
from scripted_server import DONE, Play, audio_event, text_event

from evalkit.audio.wav import to_pcm16, wav_bytes
from evalkit.store.run_folder import RunFolder

TESTS = """
import os, pathlib
from defective_sandboxes import rendition

pathlib.Path("pid").write_text(str(os.getpid()))

def test_clip(speech):
    speech.assert_says("said.wav", "Mail me a lemon.", on="wrong")

def test_function(speech):
    speech.assert_deterministic(rendition, processes=0, repeats=1)

def test_early(speech):
    speech.assert_rate("Say: Mail me a lemon.", accept=0.05, reject=0.6, sequential=True, on="wrong")

def test_fixed(speech):
    speech.assert_rate("Say it again: Mail me a lemon.", gate="2/3", on="wrong")
"""


class Talker:
    """Stands for a scripted server's plays. It kills the session at the second request of the last gate."""

    def __init__(self, server, voice, pid_file):
        self._server, self._voice, self._pid_file = server, voice, pid_file

    def __len__(self):
        return 1

    def clip(self, seed):
        audio = self._voice.speak("Mail me a lemon.", seed)
        return wav_bytes(to_pcm16(audio.samples), audio.rate)

    def __getitem__(self, _):
        bodies = self._server.bodies
        if sum("again" in str(body["messages"]) for body in bodies) == 2:
            return Play([lambda: os.kill(int(self._pid_file.read_text()), signal.SIGKILL)])
        clip = self.clip(bodies[-1]["sampling_params_list"][1]["seed"])
        return Play([text_event("Mail me a lemon."), audio_event(clip), DONE])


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
