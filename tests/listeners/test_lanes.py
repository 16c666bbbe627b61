"""Chunks of like cost, and the threads that hear several of them at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from evalkit.listeners.lanes import Lanes
from evalkit.workers import OVERHEAD_S, in_chunks

CPU = torch.device("cpu")


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@given(st.lists(st.floats(0, 30), max_size=80), st.floats(1, 200), st.integers(1, 4))
def test_chunks_keep_every_item_in_order_and_exceed_the_limit_by_one_item_at_most(seconds, most_s, multiple):
    sized = list(enumerate(seconds))
    chunks = in_chunks(sized, most_s, multiple)
    assert [item for chunk in chunks for item in chunk] == sized
    for chunk in chunks:
        costs = [own + OVERHEAD_S for _, own in chunk]
        assert sum(costs) <= most_s + max(costs) + 1e-6


def test_a_little_audio_still_gives_each_lane_an_even_share():
    sized = list(enumerate([14.0, 4.0, 4.0, 1.0, 1.0]))
    assert [len(chunk) for chunk in in_chunks(sized, 90, multiple=2)] == [1, 4]
    assert in_chunks(sized, 90) == [sized]


@pytest.mark.parametrize(("available", "items", "lanes", "each"), [(2, 6, 2, 1), (6, 3, 3, 2), (8, 1, 1, 8)])
def test_lanes_run_together_on_a_share_of_the_threads_and_give_them_back(
    threads, available, items, lanes, each
):
    threads(available)
    together = threading.Barrier(lanes, timeout=60)

    def work(item):
        together.wait()
        return item, torch.get_num_threads()

    assert list(Lanes(CPU).map(work, range(items), items)) == [(item, each) for item in range(items)]
    assert ThreadPoolExecutor().submit(torch.get_num_threads).result() == torch.get_num_threads() == available


def test_an_error_reaches_the_caller_after_the_earlier_results_and_stops_the_rest(threads):
    threads(2)
    begun, ended = [], []

    def work(item):
        begun.append(item)
        try:
            return 1 / (item - 1)
        finally:
            ended.append(item)

    results = Lanes(CPU).map(work, range(100), 100)
    assert next(results) == -1
    with pytest.raises(ZeroDivisionError):
        next(results)
    assert len(ended) == len(begun) <= 5
