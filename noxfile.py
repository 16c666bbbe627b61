"""`nox` runs the linters, the type checker and the tests, each in an environment of its own."""

import nox

nox.options.sessions = ["lint", "types", "tests"]
TWO_WORKERS = ("-n", "2", "--dist", "loadfile")
VLLM_OMNI = ("vllm==0.30.0", "vllm-omni==0.30.0")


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
    """Run the tests that need no downloaded model, browser or notebook kernel."""
    session.install("-e", ".[test]")
    session.run("pytest", "--fast", "-n", "2", "--dist", "worksteal", *session.posargs)


@nox.session
def wheel(session: nox.Session) -> None:
    """Install the built wheel alone, and run the demo outside the checkout."""
    session.install(".[sandbox]")
    session.chdir(session.create_tmp())
    session.run("evalkit", "demo")


@nox.session(reuse_venv=True, venv_backend="uv|virtualenv")
def vllm_omni(session: nox.Session) -> None:
    """Collect from vllm-omni's own serving code, over a fake engine. It needs no GPU, and is not for CI."""
    session.install("-e", ".", "pytest", *VLLM_OMNI)
    checks = "tests/real_server/check_vllm_omni.py"
    session.run("pytest", "--noconftest", checks, *session.posargs, env={"HF_HUB_OFFLINE": "1"})
