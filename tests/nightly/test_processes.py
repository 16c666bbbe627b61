"""The commands in processes of their own: real file modes, size limits, locks and descriptors."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nights import LONDON
from scripted_judges import ScriptedJudges, collected

from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.job import NightlyJob
from evalkit.nightly.past import pin_baseline

pytestmark = [
    pytest.mark.process,
    pytest.mark.skipif(os.name != "posix", reason="needs file modes and resource limits"),
]

USUAL = "w" + "t" * 9 + "c" * 10
COMMAND = """
import os, resource, sys
import pytest
from scripted_judges import ScriptedJudges
from evalkit.cli import main
from evalkit.nightly.history import History

judges, deciding = ScriptedJudges(pytest.MonkeyPatch()), History.deciding
if size := os.environ.get("LARGEST_FILE"):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size), int(size)))
if os.environ.get("TOGETHER"):
    History.deciding = lambda *own: (print("ready", flush=True), input(), deciding(*own))[-1]
try:
    main()
finally:
    print("heard:", *judges.heard, file=sys.stderr)
"""
TALKER = """
import ctypes, os, subprocess, sys

def chatter(when):
    print(when, "print")
    print(when, "original", file=sys.__stdout__)
    os.write(1, f"{when} descriptor".encode())
    ctypes.CDLL(None).puts(f"{when} C".encode())
    subprocess.run(["echo", when, "child"])

chatter("import")

def speak(text, seed):
    chatter("call")
    return [0.1] * (999 + seed % 999), 24_000
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a command, on a history `h` of a pinned and a recent night that the small panel judged."""
    monkeypatch.chdir(tmp_path)
    Path("n.yaml").write_text("suite: london\nhistory: h\nsamples: 20\npanel: turbo\n")
    Path("talker.py").write_text(TALKER)
    job, judges = NightlyJob(NightlyConfig(LONDON, Path("h"), samples=20)), ScriptedJudges(monkeypatch)
    for hour in range(2):
        job.judge(collected(Path(f"h/runs/{hour}"), USUAL, hour), judges("small"))
    pin_baseline(job.history, {}, ["h/runs/0"], None)
    for hour in (2, 3):
        collected(Path(str(hour)), USUAL, hour)
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("root ignores file modes, and setpriv is not installed")
    tests = Path(__file__).parents[1]
    common = {**os.environ, "PYTHONPATH": f"{tests}:{tests.parent}", "TMPDIR": str(tmp_path)}

    def started(name, *arguments, **variables):
        command = [*unprivileged, sys.executable, "-B", "-c", COMMAND, name, "n.yaml", "--json", *arguments]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=common | variables, text=True, **pipes)

    yield started
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)


def ended(process):
    """The status, the JSON, the folders of the clips that were heard, and stderr."""
    out, err = process.communicate(timeout=300)
    assert out and "Traceback" not in err, err
    return process.returncode, json.loads(out), err.rpartition("heard:")[2].split(), err


def freeze(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    return contents(folder)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def stored_report(err):
    folder = Path(err.partition("The reports are in ")[2].partition(".\n")[0])
    assert "<error " in (folder / "nightly.xml").read_text()
    assert (folder / "nightly.md").read_text().startswith("Infrastructure: Cannot write")
    return json.loads((folder / "nightly.json").read_text())


def test_a_read_only_history_is_infrastructure_with_reports_and_can_be_shown(start):
    Path("n.yaml").write_text("suite: london\nhistory: h\nsamples: 20\npanel: small\n")
    files = freeze("h")
    for arguments in (["--endpoint", "python:talker.py:speak"], ["2"]):
        status, report, _, err = ended(start("nightly", *arguments))
        assert (status, stored_report(err), len(report["baseline"])) == (3, report, 1)
        assert "Permission denied" in report["headline"] and "No baseline" not in report["headline"]
    assert "have been: Known weakness" in report["problems"][1]
    assert len(ended(start("history"))[1]["nights"]) == 2 and contents("h") == files


def test_a_new_judge_on_a_read_only_history_asks_for_no_pin_and_loses_nothing(start):
    files = freeze("h")
    status, report, heard, _ = ended(start("nightly", "2", "--reports", "r"))
    assert (status, set(heard), contents("h")) == (3, {"2"}, files)
    assert "Cannot write to the history" in report["headline"] and "Pin" not in report["headline"]
    subprocess.run(["chmod", "-R", "u+w", "h"], check=True)
    status, report, heard, _ = ended(start("nightly", "2"))
    assert (status, set(heard), report["tests"][0]["reference_failures"]) == (0, {"0", "1"}, 10)


def test_read_only_runs_are_left_as_they_are_and_heard_once(start):
    files = freeze("h/runs")
    for night, wanted in (("2", {"0", "1", "2"}), ("3", {"3"})):
        status, report, heard, _ = ended(start("nightly", night))
        assert (status, set(heard), report["tests"][0]["reference_failures"]) == (0, wanted, 10)
    assert contents("h/runs") == files


def test_with_no_room_anywhere_the_report_is_still_printed(start):
    status, report, _, err = ended(start("nightly", "--endpoint", "python:talker.py:speak", LARGEST_FILE="9"))
    assert (status, report["outcome"]) == (3, "infrastructure")
    assert "File too large" in report["headline"] and "The reports are in" not in err


def test_two_processes_decide_each_night_once(start):
    jobs = [start("nightly", night, TOGETHER="1") for night in "23"]
    for job in jobs:
        assert "ready\n" in job.stderr
    for job in jobs:
        print(file=job.stdin, flush=True)
    statuses, reports, heard, _ = zip(*map(ended, jobs), strict=True)
    assert (statuses, [own["tests"][0]["reference_failures"] for own in reports]) == ((0, 0), [10, 10])
    assert sorted(heard[0] + heard[1]) == sorted("0123" * 20)
    assert len(Path("h/decided-again.jsonl").read_text().splitlines()) == 2


def test_json_is_alone_whenever_and_however_a_talker_prints(start):
    status, report, _, err = ended(start("nightly", "--endpoint", "python:talker.py:speak", "--no-judge"))
    assert (status, report["samples"]) == (0, 20)
    for way in ("print", "original", "descriptor", "C", "child"):
        assert f"import {way}" in err and f"call {way}" in err
