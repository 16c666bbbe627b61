"""What a release offered must be there in every later one."""

import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "0.1.0.json").read_text())


def test_the_released_surface_is_kept(tmp_path):
    """Recorded in a process of its own, since the recorder replaces the judge and starts pytest."""
    out = tmp_path / "today.json"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    subprocess.run([sys.executable, HERE / "record.py", out], env=environment, check=True)
    today = json.loads(out.read_text())
    assert [(part, fact) for part in RELEASED for fact in RELEASED[part] if fact not in today[part]] == []
