"""What a release offered must be there in every later one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "0.1.0.json").read_text())


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """Recorded in a process of its own, since the recorder replaces the judge and starts pytest."""
    out = tmp_path_factory.mktemp("surface") / "today.json"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    subprocess.run([sys.executable, HERE / "record.py", out], env=environment, check=True)
    return json.loads(out.read_text())


@pytest.mark.parametrize("part", RELEASED)
def test_the_released_surface_is_kept(today, part):
    assert [fact for fact in RELEASED[part] if fact not in today[part]] == []
