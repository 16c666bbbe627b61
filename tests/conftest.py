"""Fixtures for every test: one voice, sandboxes that speak with it, and a scripted server."""

import os
import socket
from contextlib import ExitStack

import pytest
from scripted_server import ScriptedServer

pytest_plugins = ["tiers"]


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Keep the user's readings cache and API key out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        if "EVALKIT_CACHE_DIR" not in os.environ:
            patch.setenv("EVALKIT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("EVALKIT_API_KEY", raising=False)
        yield


@pytest.fixture(scope="session")
def voice():
    from evalkit.sandbox.voice import Voice

    return Voice()


@pytest.fixture(scope="session")
def start_sandbox(voice):
    """Call it with the fields of SandboxOptions. The server lasts until the session ends."""
    from evalkit.sandbox.server import Sandbox, SandboxOptions

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Sandbox(SandboxOptions(**options), voice))


@pytest.fixture(scope="session")
def sandbox(start_sandbox):
    """A sandbox that garbles nothing."""
    return start_sandbox()


@pytest.fixture(scope="session")
def garbling_sandbox(start_sandbox):
    """A sandbox that garbles half of its clips. `.injection(sample)` tells which."""
    return start_sandbox(garble_rate=0.5)


@pytest.fixture
def scripted():
    """A server on loopback that plays the replies a test gives it."""
    with ScriptedServer() as server:
        yield server


@pytest.fixture
def dead_url():
    """A port of this test's own that refuses connections."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture(scope="session")
def small_judge():
    """The real `small` panel, loaded once."""
    from evalkit.workflows.judge.job import Judge, JudgeOptions

    return Judge(JudgeOptions(panel="small", progress=False))


@pytest.fixture
def judge_clips(small_judge, tmp_path):
    """Judge `{id: (Audio, text)}`, with `add_clip`'s options as an optional third item."""
    from evalkit.store.run_folder import RunFolder, RunMeta
    from evalkit.workflows.judge.importing import add_clip

    def judge(clips, using=small_judge):
        run = RunFolder.create(tmp_path / "clips", RunMeta())
        for name, (audio, text, *options) in clips.items():
            add_clip(run, name, audio.samples, text, rate=audio.rate, **dict(*options))
        return {result.sample.id: result.judgement for result in using.judge(run, only=clips).results}

    return judge
