"""Fixtures for every test: one voice and one panel, sandboxes, a scripted server, and the command line."""

import gc
import os
import socket
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

import pytest
from scripted_server import ScriptedServer

from evalkit import secrets

pytest_plugins = ["tiers"]


def pytest_configure(config):
    gc.set_threshold(50_000)
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # The xdist workers already fill the cores.


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "dont_write_bytecode", False)  # Rewriting the assertions takes seconds.
        outcome = yield
    gc.freeze()  # Or every full collection visits all that the tests have imported.
    return outcome


@pytest.fixture(scope="session", autouse=True)
def _own_environment(pytestconfig, tmp_path_factory):
    """Keep the user's readings cache and API key out. Subprocesses and xdist workers share one new cache."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if hasattr(pytestconfig, "workerinput") else base
    with pytest.MonkeyPatch.context() as patch:
        if "EVALKIT_CACHE_DIR" not in os.environ:
            patch.setenv("EVALKIT_CACHE_DIR", str(shared / "readings-cache"))
        patch.delenv("EVALKIT_API_KEY", raising=False)
        patch.delenv("CI", raising=False)  # It turns the plugin's skips into errors.
        patch.delenv("COLUMNS", raising=False)  # xdist's workers inherit it from readline.
        yield


@pytest.fixture(scope="session", autouse=True)
def _keep_libraries_loaded(tmp_path_factory):
    """pytester unloads all that an inner session imported, which compiled libraries do not survive."""
    base = str(tmp_path_factory.getbasetemp())

    def unload_only_test_files(_snapshot):
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(base):
                del sys.modules[name]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("_pytest.pytester.SysModulesSnapshot.restore", unload_only_test_files)
        yield


@pytest.fixture(autouse=True)
def _forget_secrets():
    """Keep a test's secrets from later tests, in which they would hide a leak and slow every message."""
    known = secrets._known
    yield
    secrets._known = known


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
def _parser_for():
    """Build each command's parser once, since that takes longer than running most commands."""
    from typer.main import get_command

    from evalkit.cli import build_app

    built = cache(lambda named: get_command(build_app(named)))
    return lambda named: built(frozenset(named))


@pytest.fixture
def command(monkeypatch, capsys, tmp_path, _parser_for):
    """Run `evalkit ...` in this process, in tmp_path. Gives its status, stdout and stderr."""
    from evalkit.cli import execute

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["evalkit", *map(str, arguments)])
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr("evalkit.cli.build_app", _parser_for)
            execute()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def only_our_plugin(monkeypatch):
    """Spare an inner pytest session the search of every installed package for plugins."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "evalkit.pytest_plugin")


@pytest.fixture(scope="session")
def small_judge():
    """The real `small` panel, loaded once."""
    from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

    return JudgingSession(JudgeOptions(panel="small", progress=False))


@pytest.fixture(scope="session")
def float32_judge(small_judge):
    """The `small` panel in float32, since coarser rounding would hide a small fault of the arithmetic."""
    if small_judge.load().listeners["forced"].identity["dtype"] == "float32":
        return small_judge
    return type(small_judge)(replace(small_judge.options, precision="float32"))


@pytest.fixture
def shared_panel(small_judge, monkeypatch):
    """Every judge in this process, as a command or `evalkit.judge` makes one, gets the session's panel."""
    panel = small_judge.load()
    monkeypatch.setattr(type(small_judge), "load", lambda self: panel)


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
