"""Share out work on clips: in chunks, and over processes, since one core cannot keep up with a GPU."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain, groupby
from math import ceil
from typing import Any, TypeVar

MAX_WORKERS = 14
SPARE_CORES = 2
OBJECTS_PER_COLLECTION = 100_000
# In seconds of audio: the least work that gets workers, one task, and the most work in flight.
WORTH_STARTING_S = 120.0
TASK_S = 20.0
AHEAD_S = 3_000.0
OVERHEAD_S = 1.5
"""Whatever its length, a clip costs a panel about as much as this much more audio would."""
IDLE_S = 60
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


def start_workers(workers: int, get_ready: Callable[[], None]) -> None:
    """Start the workers ahead of their work, and have each call `get_ready`. This does not wait for them."""
    for _ in range(workers):
        _pool(workers).submit(get_ready)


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
    pool = _pool(workers)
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
    """Run Python's garbage collector seldom. A full pass visits all of torch's many objects."""
    previous = gc.get_threshold()
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    try:
        yield
    finally:
        gc.set_threshold(*previous)


def _pool(workers: int) -> Any:
    from loky import get_reusable_executor

    return get_reusable_executor(workers, timeout=IDLE_S, env=WORKER_ENVIRONMENT)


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
