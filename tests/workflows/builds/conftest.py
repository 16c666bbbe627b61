import pytest
from build_jobs import Talkers
from heard_runs import script_judge


@pytest.fixture
def talkers(monkeypatch):
    """Builds whose every clip is heard as its text."""
    script_judge(monkeypatch, lambda sample: None)
    return Talkers()
