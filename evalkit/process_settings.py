"""Change a setting of the whole process for the time of some work, and then put it back."""

import gc
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

OBJECTS_PER_COLLECTION = 100_000
SWITCH_INTERVAL_S = 0.0002


def shared_by_threads(change: Callable[[ExitStack], None]) -> Callable[[], AbstractContextManager[None]]:
    """Turn `change`, which puts its undoing on a stack, into a context manager whose blocks may overlap.

    The first block makes the change, and the last one to end undoes it, in whichever thread that is.
    """
    lock, undo, open_blocks = threading.Lock(), ExitStack(), 0

    @contextmanager
    def block() -> Iterator[None]:
        nonlocal open_blocks
        with lock:
            if not open_blocks:
                change(undo)
            open_blocks += 1
        try:
            yield
        finally:
            with lock:
                open_blocks -= 1
                if not open_blocks:
                    undo.close()

    return block


@shared_by_threads
def tuned_for_judging(undo: ExitStack) -> None:
    """Adjust garbage collection, thread switching and NumPy's threads, to make judging in threads faster."""
    # A full collection visits all of torch's many objects.
    undo.callback(gc.set_threshold, *gc.get_threshold())
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    # A thread gives up the interpreter at each call of torch, and would then wait 5 ms to get it back.
    undo.callback(sys.setswitchinterval, sys.getswitchinterval())
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    # NumPy's own threads would compete with the lanes, and round otherwise than a worker's single thread.
    undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))


@cache
def _thread_pools() -> Any:
    import numpy  # noqa: F401  Only the libraries that are loaded are found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
