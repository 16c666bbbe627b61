"""Work that is spread over real processes."""

import gc
import os
import sys
import tempfile
import time
from functools import partial
from operator import call
from pathlib import Path
from types import SimpleNamespace

import numpy  # noqa: F401  It loads the library whose threads are counted.
import pytest
from threadpoolctl import threadpool_info

from evalkit import workers
from evalkit.process_settings import tuned_for_judging
from evalkit.workers import Resident, Workers, spread

pytestmark = pytest.mark.process


class Model(Resident):
    """Its loader makes an empty directory, so that each load can be counted."""

    def __init__(self, folder):
        self.folder = folder

    def loader(self):
        return partial(tempfile.mkdtemp, dir=self.folder)


@pytest.fixture(scope="module")
def two():
    return Workers(2)


def test_workers_give_the_results_in_order_from_other_processes(two):
    assert list(two.map(abs, range(0, -50, -1), 2)) == list(range(50))
    assert os.getpid() not in set(two.map(call, [os.getpid] * 10, 2))


def test_light_work_uses_the_running_workers_and_starts_none(two):
    idle, sized = Workers(2), [(os.getpid, 25.0)] * 10
    assert (set(spread(call, sized, idle)), idle.running) == ({os.getpid()}, 0)
    list(two.map(abs, [1], 1))
    processes = list(spread(call, sized, two))
    assert (len(processes), os.getpid() in processes) == (10, False)


def test_workers_stay_only_so_far_ahead_of_the_reader(two, tmp_path):
    paths = [tmp_path / str(number) for number in range(20)]
    for taken, _ in enumerate(two.map(Path.touch, paths, 2), 1):
        assert taken <= sum(map(Path.exists, paths)) <= taken + 6
    assert taken == 20


def test_a_worker_loads_a_resident_once_and_again_after_an_error_or_a_long_rest(tmp_path, monkeypatch):
    one, model = Workers(1), Model(tmp_path)

    def loads_after_use():
        assert len(set(one.map(str, [model] * 3, 1))) == 1
        return len(list(tmp_path.iterdir()))

    assert (loads_after_use(), loads_after_use()) == (1, 1)
    with pytest.raises(ValueError, match="seven"):
        list(one.map(int, ["6", "seven"], 1))
    assert loads_after_use() == 2
    later = time.monotonic() + workers.IDLE_S
    monkeypatch.setattr(workers, "time", SimpleNamespace(monotonic=lambda: later))
    assert (one.running, loads_after_use()) == (0, 3)


def test_overlapping_judges_leave_the_process_as_they_found_it():
    def settings():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return gc.get_threshold(), sys.getswitchinterval(), blas

    first, second, before = tuned_for_judging(), tuned_for_judging(), settings()
    first.__enter__(), second.__enter__()
    tuned = settings()
    first.__exit__(None, None, None)
    assert settings() == tuned != before
    second.__exit__(None, None, None)
    assert settings() == before
