"""Spread work on clips over processes, since one core cannot keep up with a GPU."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import TypeVar

MAX_WORKERS = 14
SPARE_CORES = 2
OBJECTS_PER_COLLECTION = 100_000
# In seconds of audio: the least work that gets workers, one task, and the most work in flight.
WORTH_STARTING_S = 120.0
TASK_S = 20.0
AHEAD_S = 3_000.0
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "4e9",  # Otherwise loky takes importing torch for a leak.
}

Item = TypeVar("Item")
Out = TypeVar("Out")


def worker_count(device_type: str) -> int:
    """Return how many workers to start: none if the models run on the CPU, since they use every core."""
    from loky import cpu_count

    return min(max(cpu_count() - SPARE_CORES, 0), MAX_WORKERS) if device_type == "cuda" else 0


def spread(work: Callable[[Item], Out], items: Iterable[tuple[Item, float]], workers: int) -> Iterator[Out]:
    """Apply `work` to each item, in order. Each item comes with its length in seconds of audio.

    Workers start at once, and run up to `AHEAD_S` ahead of the caller. They are fresh processes that do not
    import the user's script, and they end when idle.
    """
    items = iter(items)
    first = _take(items, WORTH_STARTING_S if workers else 0)
    waiting = chain(first, items)
    if not workers or _seconds(first) < WORTH_STARTING_S:
        return (work(item) for item, _ in waiting)
    from loky import get_reusable_executor

    pool = get_reusable_executor(workers, timeout=60, env=WORKER_ENVIRONMENT)
    running: deque[tuple[Callable[[], list[Out]], float]] = deque()

    def submit() -> None:
        while _seconds(running) < AHEAD_S and (task := _take(waiting, TASK_S)):
            running.append((pool.submit(_run_task, work, [item for item, _ in task]).result, _seconds(task)))

    def results() -> Iterator[Out]:
        while running:
            yield from running.popleft()[0]()
            submit()

    submit()
    return results()


@contextmanager
def infrequent_gc() -> Iterator[None]:
    """Run Python's garbage collector seldom. A full pass visits torch's and transformers' million objects."""
    previous = gc.get_threshold()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*previous)


def _take(items: Iterator[tuple[Item, float]], seconds: float) -> list[tuple[Item, float]]:
    taken = []
    while seconds > 0 and (item := next(items, None)):
        taken.append(item)
        seconds -= item[1]
    return taken


def _seconds(items: Iterable[tuple[object, float]]) -> float:
    return sum(size for _, size in items)


def _run_task(work: Callable[[Item], Out], items: Sequence[Item]) -> list[Out]:
    return list(map(work, items))
