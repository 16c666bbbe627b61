"""Marks for what a test needs. A test without a mark is denied what the mark stands for.

The fast tier is the tests with no mark. Denial goes through the environment, so it holds in subprocesses too.
"""

import tempfile

import pytest
from huggingface_hub import constants

MARKS = {
    "model": "needs a downloaded model: Whisper, wav2vec2, the speaker model or the Piper voice",
    "browser": "needs Chromium",
    "kernel": "needs a notebook kernel",
    "process": "starts another Python process, which a test with any of the other marks may do too",
}
FIXTURE_MARKS = {"voice": "model", "small_judge": "model", "tiny": "model", "browser": "browser"}
"""A test that uses one of these, directly or through another fixture, gets the mark."""


def needs(item):
    return {mark.name for mark in item.iter_markers()} & MARKS.keys()


def pytest_addoption(parser):
    parser.addoption(
        "--fast",
        action="store_true",
        help="Only tests that need no model, browser, kernel or other Python process.",
    )


def pytest_configure(config):
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


@pytest.hookimpl(tryfirst=True)  # Before -m selects.
def pytest_collection_modifyitems(config, items):
    for item in items:
        for fixture in FIXTURE_MARKS.keys() & item.fixturenames:
            item.add_marker(FIXTURE_MARKS[fixture])
    fast, slow = [item for item in items if not needs(item)], [item for item in items if needs(item)]
    if config.option.fast:
        config.hook.pytest_deselected(items=slow)
    # The fast tests go first, so that none can live off a model that another test has loaded.
    items[:] = fast if config.option.fast else fast + slow


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Deny what a test is not marked for. An autouse fixture would start after those of wider scope."""
    marks = needs(item)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as empty:
        if "model" not in marks:
            patch.setenv("HF_HUB_CACHE", empty)
            patch.setenv("HF_HUB_OFFLINE", "1")
            patch.setenv("HF_ASSETS_CACHE", empty)
            patch.setattr(constants, "HF_HUB_CACHE", empty)
            patch.setattr(constants, "HF_ASSETS_CACHE", empty)
            patch.setattr(constants, "HF_HUB_OFFLINE", True)
        if "browser" not in marks:
            patch.setenv("PLAYWRIGHT_NODEJS_PATH", f"{empty}/this-test-needs-the-browser-mark")
        if "kernel" not in marks:
            patch.setenv("JUPYTER_DEFAULT_PROVISIONER_NAME", "this-test-needs-the-kernel-mark")
        if not marks:
            patch.setenv("PYTHONHOME", "this-test-needs-the-process-mark")
        return (yield)
