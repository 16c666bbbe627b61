import json
import subprocess
import sys
from pathlib import Path

import pytest
from nights import Nights

from evalkit.errors import InputError
from evalkit.nightly.history import History, Night

JOB = """
import sys
from pathlib import Path
from nights import Nights, clips
from evalkit.store.run_folder import RunFolder

nights = Nights(Path(sys.argv[1]), first=int(sys.argv[2]), samples=20, keep_audio_nights=2)
print("ready", flush=True)
input()
for _ in range(10):
    assert nights.pin(clips(2, trials=20)).exit_status == 0
    assert nights.add(clips(2, trials=20), run=RunFolder.open(sys.argv[3])).exit_status == 0
"""
FIRST_FORMAT = (
    '{"format_version": 1, "id": "n", "collected_at": "2026-01-01T02:00:00.000+00:00", '
    '"tags": {"gpu": "h100"}, '
    '"seed": 7, "run": "runs/n", "setup": {"voice": "chelsie"}, "judged_by": "k c", '
    '"default_rate": "garbled", '
    '"cases": {"london": {"digest": "d", "trials": 200, "wrong": 9, "garbled": 26, "thinker_faults": 0, '
    '"false_alarms": 5}}, "errors": 0, "problems": [], "canary": {}, "outcome": "known_weakness"}\n'
)


@pytest.mark.process
def test_jobs_in_separate_processes_lose_and_double_nothing(tmp_path):
    shared = Nights(tmp_path).folder()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs = [
        subprocess.Popen(
            [sys.executable, "-c", JOB, tmp_path, first, shared.path], cwd=Path(__file__).parents[1], **pipes
        )
        for first in ("100", "200", "300")
    ]
    assert [job.stdout.readline() for job in jobs] == ["ready\n"] * 3
    for job in jobs:
        print(file=job.stdin, flush=True)
    for job in jobs:
        job.communicate(timeout=120)
    assert [job.returncode for job in jobs] == [0] * 3
    seeds = [json.loads(line)["seed"] for line in (tmp_path / "nights.jsonl").read_text().splitlines()]
    expected = [0, *range(100, 110), *range(200, 210), *range(300, 310)]
    assert sorted(seeds) == [night.seed for night in History(tmp_path).nights()] == expected
    assert len([json.loads(line) for line in (tmp_path / "baselines.jsonl").read_text().splitlines()]) == 30


def test_the_first_format_opens_and_a_torn_line_is_survived(tmp_path):
    (tmp_path / "nights.jsonl").write_text(FIRST_FORMAT + FIRST_FORMAT[:50])
    history = History(tmp_path)
    history.record(Night("m", "2026-01-02", {}))
    assert history.nights({"gpu": "h100"})[0].cases["london"].garbled == 26
    assert [night.id for night in history.nights()] == ["n", "m"]


@pytest.mark.parametrize(
    ("row", "message"), [('{"format_version": 2}', "Upgrade evalkit"), ('{"format_version": 1}', "row 2: id")]
)
def test_a_row_that_cannot_be_read_is_named(tmp_path, row, message):
    (tmp_path / "nights.jsonl").write_text(f"{FIRST_FORMAT}{row}\n")
    with pytest.raises(InputError, match=message):
        History(tmp_path).nights()
