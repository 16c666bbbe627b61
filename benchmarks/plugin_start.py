"""What the plugin adds to pytest's start when it is installed and unused.

    python benchmarks/plugin_start.py [PAIRS]

Sessions of one empty test run in pairs, with the plugin and with `-p no:evalkit`, in alternating order. The
measure is CPU time, which other work on the machine disturbs less than it does the clock.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from scipy.stats import t

DEFAULT_PAIRS = 30


def cpu_ms(folder: Path, *options: str) -> float:
    """Time one pytest session, with bytecode cached as in an ordinary installation."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env["PYTHONPYCACHEPREFIX"] = str(folder / ".bytecode")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "pytest", "-q", *options]
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def main(pairs: int) -> None:
    sides = {"with": (), "without": ("-p", "no:evalkit")}
    times: dict[str, list[float]] = {side: [] for side in sides}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "test_nothing.py").write_text("def test_nothing():\n    pass\n")
        cpu_ms(folder)
        for pair in range(pairs):
            for side in sorted(sides, reverse=bool(pair % 2)):
                times[side].append(cpu_ms(folder, *sides[side]))
    added = [on - off for on, off in zip(times["with"], times["without"], strict=True)]
    mean, half = statistics.mean(added), t.ppf(0.975, pairs - 1) * statistics.stdev(added) / pairs**0.5
    for side, times_ms in times.items():
        print(f"{side:8} median {statistics.median(times_ms):.0f} ms, least {min(times_ms):.0f} ms")
    print(f"added    {mean:.1f} ms (95% interval {mean - half:.1f} to {mean + half:.1f}), over {pairs} pairs")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else DEFAULT_PAIRS)
