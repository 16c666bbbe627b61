"""Work that is spread over real processes."""

import gc
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy  # noqa: F401  It loads the library whose threads are counted.
import pytest
from threadpoolctl import threadpool_info

from evalkit import workers
from evalkit.process_settings import tuned_for_judging
from evalkit.workers import spread

pytestmark = pytest.mark.process


def test_workers_give_the_results_in_order_and_little_work_stays_in_this_process():
    def work(number):
        return number, os.getpid()

    numbers, processes = zip(*spread(work, ((number, 2.0) for number in range(100)), 2), strict=True)
    assert (numbers, os.getpid() in processes) == (tuple(range(100)), False)
    assert set(spread(work, [(1, 2.0)], 2)) == set(spread(work, [(1, 1e4)], 0)) == {(1, os.getpid())}


def test_workers_stay_only_so_far_ahead_of_the_reader(tmp_path):
    paths = [tmp_path / str(number) for number in range(20)]
    results = spread(Path.touch, [(path, workers.TASK_S) for path in paths], 2, ahead=2)
    for taken, _ in enumerate(results, 1):
        assert taken <= sum(map(Path.exists, paths)) <= taken + 3
    assert taken == 20


def test_a_child_of_multiprocessing_ends_without_waiting_for_its_workers_to_give_up(tmp_path):
    script = tmp_path / "parent.py"
    script.write_text(
        "import multiprocessing\n"
        "from evalkit import workers\n"
        "def work():\n"
        "    workers.IDLE_S = 600\n"
        "    print(*workers.spread(abs, [(-7, 100.0)], 1))\n"
        "if __name__ == '__main__':\n"
        "    multiprocessing.get_context('spawn').Process(target=work).start()\n"
    )
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)
    assert ended.stdout.split() == ["7"]


def test_workers_follow_the_caller_into_another_folder(tmp_path, monkeypatch):
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "note").write_text(name)
        monkeypatch.chdir(tmp_path / name)
        assert list(spread(Path.read_text, [(Path("note"), 100.0)], 1)) == [name]


def test_all_threads_share_the_same_workers():
    def process_of_the_worker(_):
        return next(spread(lambda _: os.getpid(), [(None, 100.0)], 1))

    with ThreadPoolExecutor(3) as threads:
        assert {process_of_the_worker(None)} == set(threads.map(process_of_the_worker, range(6)))


def test_a_killed_worker_fails_its_work_but_not_the_next():
    with pytest.raises(BrokenExecutor):
        list(spread(os._exit, [(1, 100.0)], 1))
    assert list(spread(abs, [(-7, 100.0)], 1)) == [7]


def test_a_daemon_process_counts_on_no_workers():
    with multiprocessing.get_context("spawn").Pool(1) as daemons:
        assert daemons.apply(workers.usable_cores) == 0 < workers.usable_cores()


def test_a_forked_child_gets_workers_of_its_own(tmp_path):
    script = tmp_path / "parent.py"
    script.write_text(
        "import multiprocessing\n"
        "from evalkit import workers\n"
        "def work():\n"
        "    print(*workers.spread(abs, [(-7, 100.0)], 1), flush=True)\n"
        "work()\n"
        "child = multiprocessing.get_context('fork').Process(target=work)\n"
        "child.start(), child.join(60), child.kill()\n"
    )
    ended = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert ended.stdout.split() == ["7", "7"]


def test_a_workers_error_reaches_the_reader():
    with pytest.raises(ValueError, match="seven"):
        list(spread(int, [("6", 100.0), ("seven", 100.0)], 2))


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
