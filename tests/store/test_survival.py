"""Real processes that are killed, run out of room, or meet on one folder. Nothing already saved is lost."""

import json
import random
import signal
import subprocess
import sys

import doomed_writer
import pytest
from doomed_writer import CONCURRENCY, SAMPLES
from scripted_server import london, tone, wav

from evalkit.store.run_folder import RunFolder

IDS = [f"london-{repeat:03d}" for repeat in range(SAMPLES)]

pytestmark = pytest.mark.process


@pytest.fixture(scope="module")
def forker():
    command = [sys.executable, doomed_writer.__file__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process


@pytest.fixture
def write(forker, scripted, tmp_path):
    """Run a process for each job, and give their exit statuses and their messages."""

    def write(*jobs):
        jobs = [{"url": scripted.url, "out": str(tmp_path)} | job for job in jobs]
        print(json.dumps(jobs), file=forker.stdin, flush=True)
        messages = []
        while isinstance(said := json.loads(forker.stdout.readline()), str):
            messages.append(said)
        return said, messages

    return write


def saved(path):
    """The samples and the readings of a folder that opens, and whose every sample has its whole audio."""
    if not RunFolder.exists(path):
        return [], []
    run = RunFolder.open(path)
    assert all(run.audio_path(sample).read_bytes() == wav(tone(0.1)) for sample in run.samples())
    return run.samples(), run.readings()


def assert_kept(before, path):
    for earlier, now in zip(before, saved(path), strict=True):
        assert all(row in now for row in earlier)


def assert_finished(path):
    """Plain JSON readers get every row, once."""
    for name, key in (("samples.jsonl", "id"), ("readings.jsonl", "sample")):
        assert sorted(json.loads(line)[key] for line in (path / name).read_text().splitlines()) == IDS


@pytest.mark.parametrize("seed", range(2))
def test_kill_9_at_random_points(write, scripted, tmp_path, seed):
    chance, stages = random.Random(seed), []
    for _ in range(80):
        before = saved(tmp_path)
        [status], _ = write({"kill_after": [chance.randint(12, 30), chance.randint(0, 12)]})
        assert_kept(before, tmp_path)
        if status == 0:
            break
        assert status == -signal.SIGKILL
        stages.append(tuple(map(len, saved(tmp_path))))
    assert_finished(tmp_path)
    assert any(0 < samples < SAMPLES for samples, _ in stages)
    assert any(0 < readings < SAMPLES for _, readings in stages)
    assert len(scripted.bodies) <= SAMPLES + CONCURRENCY * len(stages)


def test_a_full_disk_at_each_kind_of_write(write, tmp_path):
    counts = []
    # No room for run.json, for a clip, for all the samples, and for all the readings.
    for room in (100, 4000, 6000, 40_000):
        before = saved(tmp_path)
        statuses, [message] = write({"room": room})
        assert statuses == [2]
        assert "File too large. What was saved is kept" in message
        assert_kept(before, tmp_path)
        counts.append(tuple(map(len, saved(tmp_path))))
    assert counts[:2] == [(0, 0), (0, 0)]
    assert 0 < counts[2][0] < SAMPLES
    assert counts[3] == (SAMPLES, 4)
    before = saved(tmp_path)
    assert write({"room": 100})[0] == [2]  # run.json is being replaced.
    assert write({}) == ([0], [])
    assert_kept(before, tmp_path)
    assert_finished(tmp_path)
    assert list(tmp_path.rglob("*.partial")) == []


def test_of_two_processes_on_one_folder_one_collects(write, scripted, tmp_path):
    scripted.plays = [london(0.5)] * CONCURRENCY * 2 + [london()]
    statuses, [message] = write({}, {})
    assert sorted(statuses) == [0, 2]
    assert "Another evalkit is collecting" in message
    assert len(scripted.bodies) == SAMPLES
    assert_finished(tmp_path)
