"""Batches by length, and running out of memory."""

import pytest
import torch

from evalkit.errors import ModelError
from evalkit.listeners.batches import Batcher, by_length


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
