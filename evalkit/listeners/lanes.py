"""Hear several chunks of clips at once, each in a thread of its own, which is called a lane.

On a CPU the lanes share out the cores. Many of a model's steps can use only one core, and threads that share
a step must wait for the slowest, which on a busy machine may not be running at all. With a GPU each lane has
a stream, so the card works on one chunk while another waits for its files, its workers or Python.
"""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from evalkit.listeners.device import batches_that_fit
from evalkit.workers import in_order

MOST_LANES = {"cpu": 4, "cuda": 3}
"""The most lanes for each kind of device. More would be no faster, since threads take turns to run Python."""

Item = TypeVar("Item")
Out = TypeVar("Out")


class Lanes:
    """A pool of threads that share one device."""

    def __init__(self, device: torch.device, alone: bool = False) -> None:
        """Open as many lanes as suit the device, or one if the work must run `alone`."""
        self._device, most = device, 1 if alone else MOST_LANES[device.type]
        if device.type == "cuda":
            self.count = min(max(batches_that_fit(device), 1), most)
        else:
            self.count = max(count for count in range(1, most + 1) if torch.get_num_threads() % count == 0)
        # The threads are kept, since the libraries cache their kernels and plans by thread.
        self._pool = ThreadPoolExecutor(self.count, "evalkit-lane", self._open_lane)

    def map(self, work: Callable[[Item], Out], items: Iterable[Item], total: int) -> Iterator[Out]:
        """Yield the result for each of `total` items, in order. A lane is at most two ahead of the caller."""
        threads = torch.get_num_threads()

        def on_a_share_of_the_threads(item: Item) -> Out:
            torch.set_num_threads(max(threads // min(self.count, total), 1))
            return work(item)

        if self._device.type == "cuda":
            torch.cuda.synchronize(self._device)  # The weights may still be on their way.
        futures = (self._pool.submit(on_a_share_of_the_threads, item) for item in items)
        try:
            yield from in_order(futures, 2 * self.count)
        finally:
            torch.set_num_threads(threads)  # New threads start with the number that was set last.

    def _open_lane(self) -> None:
        torch.get_num_threads()  # A thread's first use of torch would undo a number that was set before it.
        if self._device.type == "cuda":
            torch.cuda.set_stream(torch.cuda.Stream(self._device))
