"""Work on several threads, which Ctrl-C ends at once."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from queue import SimpleQueue
from typing import TypeVar

_Item = TypeVar("_Item")


def in_threads(work: Callable[[_Item], object], items: Iterable[_Item], concurrency: int) -> None:
    """Start on the items in order. A failure starts no more, and is raised when those under way have ended.

    An interrupt waits for nothing. A ThreadPoolExecutor would wait for its threads, even at exit.
    """
    if concurrency == 1:  # Stay in the caller's thread, whose state a Python function may need.
        for item in items:
            work(item)
        return
    waiting = deque(items)
    endings: SimpleQueue[BaseException | None] = SimpleQueue()

    def drain() -> None:
        try:
            while True:
                try:
                    item = waiting.popleft()
                except IndexError:
                    break
                work(item)
        except BaseException as error:
            waiting.clear()
            endings.put(error)
        else:
            endings.put(None)

    count = min(concurrency, len(waiting))
    try:
        for _ in range(count):
            threading.Thread(target=drain, daemon=True).start()
        failures = [error for _ in range(count) if (error := endings.get()) is not None]
    finally:
        waiting.clear()
    if failures:
        raise failures[0]
