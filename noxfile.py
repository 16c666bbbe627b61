"""`nox` runs the linters, the type checker and the tests, each in an environment of its own."""

import shutil
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "tests"]
TWO_WORKERS = ("-n", "2", "--dist", "loadfile")
VLLM_FOR_OMNI = {"0.30.0": "0.30.0", "0.32.0rc1": "0.32.0"}
"""Each release of vllm-omni that is checked, with the release of vLLM that it needs."""


@nox.session
def lint(session: nox.Session) -> None:
    session.install("ruff", "import-linter")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("lint-imports")


@nox.session
def types(session: nox.Session) -> None:
    session.install("-e", ".[dev]")
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    session.install("-e", ".[test]")
    session.run("pytest", *TWO_WORKERS, *session.posargs)


@nox.session(reuse_venv=True)
def fast(session: nox.Session) -> None:
    """Run the tests that need no downloaded model, browser, notebook kernel or second Python process."""
    session.install("-e", ".[test]")
    session.run("pytest", "--fast", "-n", "2", "--dist", "worksteal", *session.posargs)


@nox.session
def wheel(session: nox.Session) -> None:
    """Install the built wheel, and run the demo, a gate, a night and a test from outside the checkout."""
    session.install("build")
    with tempfile.TemporaryDirectory() as folder:
        session.run("python", "-m", "build", "--wheel", "--outdir", folder)
        (built,) = Path(folder).glob("*.whl")
        session.install(f"{built}[sandbox]", "pytest")
        shutil.copy("tests/installed/check_wheel.py", folder)
        with session.chdir(folder):
            session.run("pytest", "check_wheel.py", *session.posargs, env={"PYTHONPATH": None})


@nox.session(reuse_venv=True, venv_backend="uv|virtualenv")
@nox.parametrize("release", list(VLLM_FOR_OMNI), ids=list(VLLM_FOR_OMNI))
def vllm_omni(session: nox.Session, release: str) -> None:
    """Collect from vllm-omni's own serving code, over a fake engine. It needs no GPU, and is not for CI."""
    session.install("-e", ".", "pytest", f"vllm=={VLLM_FOR_OMNI[release]}", f"vllm-omni=={release}")
    checks = ["tests/real_server/check_vllm_omni.py", "tests/real_server/check_sockets.py"]
    session.run("pytest", "--noconftest", *checks, *session.posargs, env={"HF_HUB_OFFLINE": "1"})
