"""Commands that only collect or read runs start without the slow libraries."""

import subprocess
import sys

import pytest

SLOW = {"scipy.stats", "scipy.signal", "pandas", "matplotlib", "torch"}
SCRIPT = f"""
import sys, numpy, evalkit
import evalkit.pytest_plugin.assertions

noise = numpy.random.default_rng(0).normal(0, 0.1, 8000)
assert not evalkit.diff(noise, numpy.delete(noise, slice(4000, 4100)), rate=16000)
print(evalkit.compare("3/40", "9/40"), evalkit.load, evalkit.collect, evalkit.hunt, evalkit.bisect)
assert not (loaded := {SLOW} & set(sys.modules)), loaded
"""


@pytest.mark.process
def test_comparing_and_the_other_entry_points_import_no_slow_library():
    ended = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
