"""Share out work on clips: in chunks, and over processes, since one core cannot keep up with a GPU."""

import atexit
import gc
import io
import os
import pickle
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import accumulate, chain, count, groupby, islice
from math import ceil
from pathlib import Path
from queue import LifoQueue
from typing import Any, Protocol, Self, TypeVar
from weakref import WeakKeyDictionary

from evalkit.process_settings import OBJECTS_PER_COLLECTION

MOST_WORKERS = 15
WORKER_BYTES = 2 * 2**30
"""The main memory that a worker needs, mostly for CUDA's libraries and the dictionaries."""
CONTAINER_MEMORY = Path("/sys/fs/cgroup/memory.max")
TASK_S = 60.0
"""Work that is not a panel's is done on this much audio at a time."""
OVERHEAD_S = 1.5
"""Whatever its length, a clip costs a panel about as much as this much more audio would."""
IDLE_S = 120
"""A worker that has had no work for this long counts as gone."""
GRACE_S = 30
"""It really ends this much later, so that it is never sent work just as it ends."""
WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e12",  # Otherwise loky takes loading the models for a leak.
    # Otherwise glibc returns each large array to the system, and the next one's pages must be faulted in.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**27),
}

Item = TypeVar("Item")
Out = TypeVar("Out")

_tokens = count()
_residents: dict[int, "Resident"] = {}
"""In a worker, the residents that it has loaded, by their tokens."""


class Resident(ABC):
    """An object, such as a model, that a worker loads when a task first holds it, and then keeps."""

    @abstractmethod
    def loader(self) -> Callable[[], Self]:
        """Return a function that can be pickled, and that makes the same object in another process."""


class Workers:
    """Fresh processes that do not import the user's script. Each starts when it is first needed."""

    def __init__(self, most: int) -> None:
        self._all = [_Worker() for _ in range(most)]

    @property
    def most(self) -> int:
        return len(self._all)

    @property
    def running(self) -> int:
        return sum(worker.is_running for worker in self._all)

    def start(self, number: int, get_ready: Callable[[], None]) -> None:
        """Start so many workers ahead of their work, and have each call `get_ready`. This does not wait."""
        for worker in self._all[:number]:
            worker.start().submit(get_ready)

    def settle(self, number: int, resident: Resident) -> None:
        """Wait until so many workers have loaded `resident`."""
        if number:
            list(self.map(id, [resident] * number, number))

    def map(self, work: Callable[[Item], Out], items: Iterable[Item], number: int) -> Generator[Out]:
        """Yield `work(item)` for each item, in order, from this number of workers."""
        idle: LifoQueue[_Worker] = LifoQueue()
        for worker in reversed(sorted(self._all, key=lambda worker: not worker.is_running)[:number]):
            idle.put(worker)

        def send(item: Item) -> Out:
            worker = idle.get()
            try:
                return worker.call(partial(work, item))
            finally:
                idle.put(worker)

        with ThreadPoolExecutor(number, "evalkit-worker") as senders:
            yield from in_order((senders.submit(send, item) for item in items), 3 * number)


class _Worker:
    def __init__(self) -> None:
        self._process: Any = None
        self._gone_at = 0.0
        self._held: WeakKeyDictionary[Resident, int] = WeakKeyDictionary()

    @property
    def is_running(self) -> bool:
        return time.monotonic() < self._gone_at

    def start(self) -> Any:
        """Return the executor of this worker's process, which is a new one unless it is running."""
        from loky import ProcessPoolExecutor

        if not self.is_running:
            self._process = ProcessPoolExecutor(
                1, timeout=IDLE_S + GRACE_S, initializer=_set_up_worker, env=WORKER_ENVIRONMENT
            )
            self._held.clear()
        self._gone_at = time.monotonic() + IDLE_S
        return self._process

    def call(self, task: Callable[[], Out]) -> Out:
        process, data = self.start(), io.BytesIO()
        self._gone_at = 0.0  # If the task raises, what the process holds is unknown, so it is replaced.
        _TaskPickler(data, self._held).dump(task)
        result: Out = pickle.loads(process.submit(_run_task, data.getvalue()).result())
        self._gone_at = time.monotonic() + IDLE_S
        return result


class _TaskPickler(pickle.Pickler):
    """Sends a resident's loader to a worker that lacks the resident, and otherwise only its token."""

    def __init__(self, file: io.BytesIO, held: WeakKeyDictionary[Resident, int]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._held = held

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, Resident):
            return NotImplemented
        if value in self._held:
            return _resident, (self._held[value],)
        self._held[value] = next(_tokens)
        return _resident, (self._held[value], value.loader())


def _resident(token: int, load: Callable[[], Resident] | None = None) -> Resident:
    if load:
        _residents[token] = load()
        gc.freeze()
    return _residents[token]


def _run_task(task: bytes) -> bytes:
    """Run a task. loky's own pickler is several times as slow on a result of many small objects."""
    return pickle.dumps(pickle.loads(task)(), pickle.HIGHEST_PROTOCOL)


def _set_up_worker() -> None:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(os._exit, 0)  # Taking its objects apart would keep the caller waiting for seconds.


def most_workers() -> int:
    """Return how many workers this machine has the cores and the memory for, within a container's limits."""
    import psutil
    from loky import cpu_count

    free_bytes = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # There may be no container, or no limit.
        free_bytes = min(free_bytes, int(CONTAINER_MEMORY.read_text()) - psutil.Process().memory_info().rss)
    return max(min(cpu_count() - 1, free_bytes // WORKER_BYTES - 1, MOST_WORKERS), 0)


def cost_s(lengths_s: Iterable[float]) -> float:
    """Return what clips of these lengths cost a panel, in seconds of audio."""
    return sum(seconds + OVERHEAD_S for seconds in lengths_s)


def in_chunks(
    sized: Sequence[tuple[Item, float]], most_s: float, multiple: int = 1
) -> list[list[tuple[Item, float]]]:
    """Cut items, each with its seconds of audio, into chunks of like cost, and keep their order.

    A chunk costs about `most_s` at most. With enough items, the number of chunks is a multiple of `multiple`.
    """
    costs = [seconds + OVERHEAD_S for _, seconds in sized]
    total = sum(costs)
    chunks = multiple * ceil(total / most_s / multiple)
    places = (
        int((end - cost / 2) / total * chunks) for end, cost in zip(accumulate(costs), costs, strict=True)
    )
    placed = zip(places, sized, strict=True)
    return [[item for _, item in chunk] for _, chunk in groupby(placed, key=lambda pair: pair[0])]


def in_order(futures: Iterator[Future[Out]], ahead: int) -> Iterator[Out]:
    """Yield the results of futures that are submitted as they are taken, up to `ahead` at a time.

    If the caller stops early, no work is left running.
    """
    running = deque(islice(futures, ahead))
    try:
        while running:
            yield running.popleft().result()
            running.extend(islice(futures, 1))
    finally:
        wait([future for future in running if not future.cancel()])


class Sharing(Protocol):
    """Whatever cuts work into chunks, and has each one done. `Lanes.hear` says how."""

    def __call__(
        self,
        task_for: Callable[[list[tuple[Item, float]]], Callable[[], Out]],
        sized: Sequence[tuple[Item, float]],
    ) -> Iterator[tuple[Out, float]]: ...


def in_this_thread(
    task_for: Callable[[list[tuple[Item, float]]], Callable[[], Out]], sized: Sequence[tuple[Item, float]]
) -> Iterator[tuple[Out, float]]:
    """Be the `Sharing` of a caller that has no lanes."""
    for chunk in in_chunks(sized, TASK_S):
        yield task_for(chunk)(), sum(seconds for _, seconds in chunk)


def each_in_groups(
    share: Sharing, work: Callable[[Item], Out], groups: Sequence[Sequence[tuple[Item, float]]]
) -> list[list[Out]]:
    """Return `work(item)` for each item of each group. All the groups are shared out together."""
    chunks = share(lambda chunk: partial(_each, work, [item for item, _ in chunk]), list(chain(*groups)))
    results = iter([result for of_chunk, _ in chunks for result in of_chunk])
    return [list(islice(results, len(group))) for group in groups]


def spread(
    work: Callable[[Item], Out], sized: Iterable[tuple[Item, float]], workers: Workers | None
) -> Iterator[Out]:
    """Yield `work(item)` for each pair of an item and its seconds of audio, in order.

    This is for light work, which is shared among the workers that are running anyway, and starts none.
    """
    if workers is None or not (number := workers.running):
        return (work(item) for item, _ in sized)
    return chain.from_iterable(workers.map(partial(_each, work), _tasks(sized), number))


def _tasks(sized: Iterable[tuple[Item, float]]) -> Iterator[list[Item]]:
    task, total_s = [], 0.0
    for item, seconds in sized:
        task.append(item)
        if (total_s := total_s + seconds) >= TASK_S:
            yield task
            task, total_s = [], 0.0
    if task:
        yield task


def _each(work: Callable[[Item], Out], items: Iterable[Item]) -> list[Out]:
    return list(map(work, items))
