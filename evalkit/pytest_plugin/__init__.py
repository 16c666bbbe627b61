"""The pytest plugin. Every pytest session imports this module, so slow imports wait until first use."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from evalkit.pytest_plugin.options import SUITE_FILES_KEY, add_options
from evalkit.pytest_plugin.session import SESSION, SpeechSession

if TYPE_CHECKING:
    from evalkit.pytest_plugin.assertions import Speech

__all__ = ["Speech"]


def __getattr__(name: str) -> Any:
    if name != "Speech":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from evalkit.pytest_plugin.assertions import Speech

    return Speech


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "speech: the test uses evalkit's `speech` fixture, or is a suite's case"
    )
    config.stash[SESSION] = SpeechSession(config)
    config.pluginmanager.register(config.stash[SESSION], "evalkit-session")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not any(map(file_path.match, parent.config.getini(SUITE_FILES_KEY))):
        return None
    from evalkit.pytest_plugin.suites import SuiteFile

    return SuiteFile.from_parent(parent, path=file_path)


@pytest.fixture(scope="session")
def speech_endpoint(pytestconfig: pytest.Config) -> str | None:
    """Give the URL that `speech` samples from: --speech-endpoint, unless you override this fixture."""
    return pytestconfig.stash[SESSION].settings.get("endpoint")


@pytest.fixture
def speech(request: pytest.FixtureRequest, speech_endpoint: str | None) -> "Speech":
    """Assertions about speech: `assert_says`, `assert_rate`, `assert_same_audio`, and more."""
    from evalkit.pytest_plugin.assertions import Speech

    session = request.config.stash[SESSION]
    return Speech(session.workbench, session.begin(request.node), speech_endpoint)
