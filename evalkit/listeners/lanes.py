"""Hear several chunks of clips at once. Whatever takes a chunk from its files to its readings is a lane.

On a CPU the lanes are threads that share out the cores. Many of a model's steps can use only one core, and
threads that share a step must wait for the slowest, which on a busy machine may not be running at all.

With a GPU most of the work is Python's, so the lanes are worker processes, which share one copy of the
weights. They take seconds to start, so a small job is heard in the caller's own process.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from math import ceil
from operator import call
from typing import TypeVar

import torch

from evalkit.listeners.device import workers_that_fit
from evalkit.workers import Workers, cost_s, in_chunks, in_order, most_workers

MOST_THREADS = {"cpu": 4, "cuda": 1}
"""More would be no faster, since threads take turns to run Python."""
CHUNK_S = {"cpu": 90.0, "cuda": 180.0}
"""A lane is handed this much audio at a time, to sort into batches. A killed run loses a chunk in each."""
SLOW_PATH_FACTOR = 20
"""The slow paths gain nothing from large chunks, so theirs are this many times smaller."""
WORTH_STARTING_S = 600.0
"""The caller's process hears this much audio in the time that workers take to start."""
SMALLEST_SHARE_S = 40.0
"""A worker is given at least this much, since a GPU takes as long over a smaller batch."""

Item = TypeVar("Item")
Out = TypeVar("Out")


class Threads:
    """A pool of threads that share one device."""

    def __init__(self, device: torch.device, alone: bool = False) -> None:
        """Open as many threads as suit the device, or one if the work must run `alone`."""
        self._device, most = device, 1 if alone else MOST_THREADS[device.type]
        self.count = max(count for count in range(1, most + 1) if torch.get_num_threads() % count == 0)
        # The threads are kept, since the libraries cache their kernels and plans by thread.
        self._pool = ThreadPoolExecutor(self.count, "evalkit-lane", open_lane, (device,))

    def map(self, work: Callable[[Item], Out], items: Iterable[Item], total: int) -> Generator[Out]:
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


class Lanes:
    """Chooses between threads and workers for each job, and gives each lane its chunks."""

    def __init__(self, device: torch.device, alone: bool = False) -> None:
        self.device, self._threads = device, Threads(device, alone)
        self.workers = Workers(most_workers() if device.type == "cuda" and not alone else 0)
        self.is_slow = alone
        """Whether the models take a slow path."""

    @property
    def chunk_s(self) -> float:
        return CHUNK_S[self.device.type] / (SLOW_PATH_FACTOR if self.is_slow else 1)

    def worker_count(self, job_s: float, reserved_bytes: int = 0) -> int:
        """Return how many workers should share a job of this cost. With none, threads hear it.

        `reserved_bytes` of the GPU's free memory are about to be used for something else.
        """
        job_s *= SLOW_PATH_FACTOR if self.is_slow else 1
        count = min(self.workers.most, ceil(job_s / SMALLEST_SHARE_S))
        if count > (running := self.workers.running):
            more = workers_that_fit(self.device, reserved_bytes) if job_s >= WORTH_STARTING_S else 0
            count = min(count, running + more)
        return count if count > 1 else 0

    def hear(
        self,
        task_for: Callable[[list[tuple[Item, float]]], Callable[[], Out]],
        sized: Sequence[tuple[Item, float]],
    ) -> Iterator[tuple[Out, float]]:
        """Cut items, each with its seconds of audio, into chunks, and have a lane run the task for each.

        Yields each chunk's result, in order, with the chunk's seconds. `task_for` is called in the caller's
        thread, shortly before its task runs, and a task must be fit for pickling.
        """
        workers = self.worker_count(cost_s(seconds for _, seconds in sized))
        chunks = in_chunks(sized, self.chunk_s, workers or self._threads.count)
        tasks = map(task_for, chunks)
        if workers:
            results = self.workers.map(call, tasks, workers)
        else:
            results = self._threads.map(call, tasks, len(chunks))
        with closing(results):
            for chunk, result in zip(chunks, results, strict=True):
                yield result, sum(seconds for _, seconds in chunk)


def open_lane(device: torch.device) -> None:
    """Prepare the calling thread to run models. No graph can be recorded on a GPU's default stream."""
    torch.get_num_threads()  # A thread's first use of torch would undo a number that was set before it.
    if device.type == "cuda":
        torch.cuda.set_stream(torch.cuda.Stream(device))
