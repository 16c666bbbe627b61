"""Share out work on clips: in chunks, and over processes, since one core cannot keep up with a GPU."""

import gc
import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache, partial
from itertools import accumulate, chain, groupby, islice
from math import ceil
from multiprocessing import current_process
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, Protocol, TypeVar

from evalkit.process_settings import OBJECTS_PER_COLLECTION, tuned_for_judging

MAX_WORKERS = 14
SPARE_CORES = 2
TASK_S = 20.0
"""A worker is handed this much audio at a time. Less work than that stays in the caller's process."""
TASKS_AHEAD = 10
UNSHARED_CHUNK_S = 120.0
OVERHEAD_S = 1.5
"""Whatever its length, a clip costs a panel about as much as this much more audio would."""
IDLE_S = 60
EXIT_PRIORITY = 20
"""At exit, `multiprocessing` runs higher priorities first. It closes the workers' queues at 10, so this
stops the workers before that.
"""
THREADS = min(os.cpu_count() or 1, 4)
"""More threads would wait for the one that takes their results."""
ITEMS_AHEAD = 4 * THREADS
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",  # Otherwise loky takes loading the dictionaries for a leak.
    # Otherwise glibc returns each large array to the system, and the next one's pages must be faulted in.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}

Item = TypeVar("Item")
Ready = TypeVar("Ready")
Out = TypeVar("Out")


def usable_cores() -> int:
    """Return how many cores worker processes could use. A daemon process may start none."""
    from loky import cpu_count

    return 0 if current_process().daemon else int(cpu_count())


def spare_workers() -> int:
    """Return how many worker processes to start: one for each core, except those kept for this process."""
    return min(max(usable_cores() - SPARE_CORES, 0), MAX_WORKERS)


def worker_count(device_type: str) -> int:
    """Return how many worker processes to use for judging.

    Models on a CPU already use every core, so they get none.
    """
    return spare_workers() if device_type == "cuda" else 0


def in_chunks(
    sized: Sequence[tuple[Item, float]], most_s: float, multiple: int = 1
) -> list[list[tuple[Item, float]]]:
    """Cut items, each with its seconds of audio, into chunks of like cost, and keep their order.

    A chunk costs about `most_s` at most. With enough items, the number of chunks is a multiple of `multiple`.
    """
    costs = [seconds + OVERHEAD_S for _, seconds in sized]
    total = sum(costs)
    count = multiple * ceil(total / most_s / multiple)
    places = (
        int((end - cost / 2) / total * count) for end, cost in zip(accumulate(costs), costs, strict=True)
    )
    placed = zip(places, sized, strict=True)
    return [[item for _, item in chunk] for _, chunk in groupby(placed, key=lambda pair: pair[0])]


def in_order(futures: Iterator[Future[Out]], ahead: int) -> Iterator[Out]:
    """Yield the results of futures that are submitted as they are taken. The first `ahead` start at once.

    Each result makes room for one more. If the caller stops early, no work is left running.
    """
    running = deque(islice(futures, ahead))

    def results() -> Iterator[Out]:
        try:
            while running:
                yield running.popleft().result()
                running.extend(islice(futures, 1))
        finally:
            wait([future for future in running if not future.cancel()])

    return results()


def in_threads(work: Callable[[Item], Out], items: Iterable[Item]) -> Iterator[Out]:
    """Yield `work(item)` for each item, while threads do the next few. This suits audio codecs."""
    with tuned_for_judging(), ThreadPoolExecutor(THREADS) as pool:
        # The context holds the log of the files that were read.
        yield from in_order((pool.submit(copy_context().run, work, item) for item in items), ITEMS_AHEAD)


class Sharing(Protocol):
    """Whatever loads items and has chunks of them heard. `Panel.in_lanes` says how."""

    def __call__(
        self,
        load: Callable[[Item], Ready],
        hear: Callable[[list[Ready]], Out],
        sized: Sequence[tuple[Item, float]],
    ) -> Iterator[tuple[Out, float]]: ...


def in_this_thread(
    load: Callable[[Item], Ready], hear: Callable[[list[Ready]], Out], sized: Sequence[tuple[Item, float]]
) -> Iterator[tuple[Out, float]]:
    """Be the `Sharing` of a caller that has loaded no panel."""
    for chunk in in_chunks(sized, UNSHARED_CHUNK_S):
        yield hear([load(item) for item, _ in chunk]), sum(seconds for _, seconds in chunk)


def start_workers(workers: int, get_ready: Callable[[], None]) -> None:
    """Start the workers ahead of their work, and have each call `get_ready`. This does not wait for them."""
    for _ in range(workers):
        _submit(workers, get_ready)


def spread(
    work: Callable[[Item], Out], items: Iterable[tuple[Item, float]], workers: int, ahead: int = TASKS_AHEAD
) -> Iterator[Out]:
    """Yield `work(item)` for each pair of an item and its seconds of audio, in order, using worker processes.

    Workers start at once, and each runs up to `ahead` tasks ahead of the caller. They are fresh processes
    that do not import the user's script, and they end when idle.
    """
    items = iter(items)
    first = _take_task(items) if workers else []
    if not first or sum(seconds for _, seconds in first) < TASK_S:
        return (work(item) for item, _ in chain(first, items))
    tasks = chain([first], iter(lambda: _take_task(items), []))
    # The pool's own pickler can send any function, but it is several times as slow on many small objects.
    pickled = (pickle.dumps(task, pickle.HIGHEST_PROTOCOL) for task in tasks)
    futures = map(partial(_submit, workers, _run_task, Path.cwd(), work), pickled)
    return chain.from_iterable(map(pickle.loads, in_order(futures, ahead * workers)))


def _submit(workers: int, *call: Any) -> Future[Any]:
    try:
        return _pool(workers, os.getpid()).submit(*call)
    except BrokenExecutor:  # A worker was killed, which failed the work under way. New work gets a new pool.
        _pool.cache_clear()
        return _pool(workers, os.getpid()).submit(*call)


@cache
def _pool(workers: int, _process_id: int) -> Executor:
    """Return this process's pool of workers, which all its threads share.

    The process id is part of the cache key, so that a forked child makes a new pool. The one that it
    inherits would never answer. `loky.get_reusable_executor` is not used, since it makes a pool per thread.
    """
    from loky import ProcessPoolExecutor

    pool: Executor = ProcessPoolExecutor(workers, timeout=IDLE_S, env=WORKER_ENVIRONMENT)
    # A process that `multiprocessing` started waits for its children at exit, even for idle ones.
    Finalize(None, pool.shutdown, exitpriority=EXIT_PRIORITY)
    return pool


def _take_task(items: Iterator[tuple[Item, float]]) -> list[tuple[Item, float]]:
    task, total_s = [], 0.0
    for item in items:
        task.append(item)
        if (total_s := total_s + item[1]) >= TASK_S:
            break
    return task


def _run_task(folder: Path, work: Callable[[Any], Any], task: bytes) -> bytes:
    os.chdir(folder)  # The caller may have moved since this worker started, and a path may be relative.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    return pickle.dumps([work(item) for item, _ in pickle.loads(task)], pickle.HIGHEST_PROTOCOL)
