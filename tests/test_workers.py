"""Work that is spread over real processes."""

import os
from pathlib import Path

import pytest

from evalkit import workers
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


def test_a_workers_error_reaches_the_reader():
    with pytest.raises(ValueError, match="seven"):
        list(spread(int, [("6", 100.0), ("seven", 100.0)], 2))
