"""Batches by length, and running out of memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from evalkit.errors import ModelError
from evalkit.listeners.batches import Batcher, by_length, halves, side_by_side


def test_batches_hold_like_lengths_within_the_budget_and_a_giant_alone():
    assert list(by_length([9, 2, 50, 3, 8, 2], 20)) == [[2], [0, 4], [3, 1, 5]]


def test_running_out_of_memory_halves_the_batch_for_good_and_keeps_the_order():
    tried = []

    def work(batch):
        tried.append(len(batch))
        if len(batch) > 3:
            raise torch.OutOfMemoryError
        return [-item for item in batch]

    batcher, items = Batcher(100), list(range(8))
    assert batcher.map(work, items, [10] * 8) == [-item for item in items]
    batcher.map(work, items[:4], [10] * 4)
    assert tried == [8, 4, 2, 2, 2, 2, 2, 2]


def test_no_room_for_one_clip_is_an_error_that_names_the_fix():
    def work(batch):
        raise torch.OutOfMemoryError

    with pytest.raises(ModelError, match="--device cpu"):
        Batcher(100).map(work, [1, 2, 3], [1, 1, 1])


def test_halves_are_even_by_size_and_not_by_count():
    assert halves({"a": 1, "long": 14, "b": 4, "c": 8}) == [{"long"}, {"a", "b", "c"}]


def test_jobs_side_by_side_share_the_threads_and_give_them_back():
    before, both = torch.get_num_threads(), threading.Barrier(2, timeout=60)
    torch.set_num_threads(4)
    try:
        jobs = [lambda name=name: (both.wait() >= 0 and name, torch.get_num_threads()) for name in "ab"]
        assert side_by_side(jobs) == [("a", 2), ("b", 2)]
        with pytest.raises(ZeroDivisionError):
            side_by_side([lambda: 1 / 0])
        assert ThreadPoolExecutor().submit(torch.get_num_threads).result() == torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(before)
