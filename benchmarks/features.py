"""Time every feature but the judge, through each of its interfaces, at a usual size and at ten times that.

    python benchmarks/features.py [--only FEATURE...] [--work DIR] [--cpu]

Each figure is one fresh process, from its start to its end. The inputs are judged beforehand, so only the
gates in pytest load the models, and those find every reading in the cache. `--work` keeps the inputs for
another time.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from feature_inputs import REPEATS, Inputs
from recorded_talker import PROMPT, RecordedTalker

SCALES = (1, 10)
INTERFACES = ("command", "python", "pytest")


@dataclass(frozen=True)
class Feature:
    """A row of the table: a command's arguments, a Python expression and the body of a test."""

    size: str
    command: str = ""
    python: str = ""
    pytest: str = ""
    statuses: tuple[int, ...] = (0,)
    """The exit statuses that show that the work was done, though a gate may not have passed."""
    tests: str = "1"
    """How many times the session has that test."""


FEATURES = {
    "start": Feature("`--help`, the import, an empty test", "--help", "None", "pass"),
    "collect": Feature(
        "100 requests",
        f"run {{it.suite}} --endpoint {{it.url}}/0 --repeats {REPEATS} --no-judge",
        f"evalkit.collect('{{it.suite}}', '{{it.url}}/0', repeats={REPEATS})",
    ),
    "summary": Feature("100 clips", "judge {it.run} --panel small", "evalkit.load('{it.run}')"),
    "export": Feature(
        "100 clips", "export {it.run} --out rows.csv", "evalkit.load('{it.run}').export('rows.csv')"
    ),
    "report": Feature(
        "100 clips", "report {it.run} --out page.html", "evalkit.load('{it.run}').write_html('page.html')"
    ),
    "compare": Feature(
        "two runs of 100 clips",
        "compare {it.run} {it.later_run} --max-increase 0.2",
        "evalkit.compare('{it.run}', '{it.later_run}', max_increase=0.2)",
        "speech.assert_no_worse('{it.run}', '{it.later_run}', max_increase=0.2)",
    ),
    "night": Feature("100 clips, after 365 such nights", "nightly {it.nightly_config} {it.run}"),
    "diff": Feature(
        "two runs of 100 clips",
        "diff {it.run} {it.later_run}",
        "evalkit.diff('{it.run}', '{it.later_run}')",
        "pytest.raises(AssertionError, speech.assert_same_audio, '{it.run}', '{it.later_run}')",
        statuses=(0, 1),
    ),
    "hunt": Feature(
        "20 words, 100 requests",
        "hunt {it.words} --endpoint {it.url}/0 --budget {it.hunt_budget} --out {it.hunt} --panel small",
        "evalkit.hunt('{it.words}', '{it.url}/0', budget={it.hunt_budget}, out='{it.hunt}', panel='small')",
    ),
    "bisect": Feature(
        "8 builds, 100 requests",
        "bisect {it.suite} {it.builds} --endpoint {it.url}/{{build}} --budget {it.bisect_budget} "
        "--out {it.bisection} --panel small",
        "evalkit.bisect('{it.suite}', '{it.builds}'.split(), '{it.url}/{{build}}', "
        "budget={it.bisect_budget}, out='{it.bisection}', panel='small')",
        statuses=(0, 3),
    ),
    "gates": Feature(
        "3 tests of 16 clips",
        pytest=f"speech.assert_rate({PROMPT!r}, gate='9/16', endpoint='{{it.url}}/0')",
        tests="{it.gates}",
    ),
}
TEST_FILE = """import pytest

@pytest.mark.parametrize("number", range({tests}))
def test_it(speech, number):
    {body}
"""


def arguments_for(feature: Feature, interface: str, inputs: Inputs, folder: Path) -> list[str]:
    """Return Python's arguments for one cell of the table. A test's file is written into `folder`."""
    text = getattr(feature, interface).format(it=inputs)
    if interface == "command":
        return ["-m", "evalkit", *shlex.split(text)]
    if interface == "python":
        return ["-c", f"import evalkit; print({text})"]
    (folder / "test_it.py").write_text(TEST_FILE.format(tests=feature.tests.format(it=inputs), body=text))
    return ["-m", "pytest", "--speech-panel=small", "--speech-seed=1"]


def seconds(feature: Feature, interface: str, inputs: Inputs, by_cpu: bool) -> float:
    """Time one process, in an empty folder. It fails if the work was not done."""
    clock = children_cpu_s if by_cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *arguments_for(feature, interface, inputs, Path(folder))]
        start = clock()
        ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        elapsed = clock() - start
    if ended.returncode not in (feature.statuses if interface == "command" else (0,)):
        sys.exit(f"{shlex.join(command)} ended with {ended.returncode}:\n{ended.stdout}{ended.stderr}")
    return elapsed


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def start_talker(work: Path) -> str:
    """Start the talker and return its URL. It keeps its port, since a search resumes only at the same one."""
    port_file = work / "port.txt"
    talker = RecordedTalker(work / "recorded", int(port_file.read_text()) if port_file.exists() else 0)
    port_file.write_text(str(talker.server_port))
    threading.Thread(target=talker.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{talker.server_port}"


def print_table(names: list[str], work: Path, by_cpu: bool) -> None:
    os.environ["EVALKIT_CACHE_DIR"] = str(work / "cache")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    url = start_talker(work)
    print("| feature | usual size | command | Python | pytest |\n|---|---|---|---|---|")
    for name in names:
        feature, cells = FEATURES[name], []
        for interface in INTERFACES:
            template = getattr(feature, interface)
            scales = SCALES if "{it." in template else SCALES[:1] if template else ()
            times = (seconds(feature, interface, Inputs(work / f"x{n}", url, n), by_cpu) for n in scales)
            cells.append(", ".join(f"{time_s:.2f}" for time_s in times))
        print(f"| {name} | {feature.size} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument("--work", type=Path, help="A folder in which to keep the inputs.")
    parser.add_argument("--cpu", action="store_true", help="Give CPU time, which other work disturbs less.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print_table(options.only, Path(options.work or scratch).resolve(), options.cpu)


if __name__ == "__main__":
    main()
