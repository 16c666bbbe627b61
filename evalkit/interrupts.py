"""Ctrl-C that cannot be lost.

Python raises KeyboardInterrupt in whatever code is running. If that is a finaliser or a callback from C, it
prints "Exception ignored in" and carries on. A talker's own `except:` can swallow it too.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any


@contextmanager
def interruptible() -> Iterator[None]:
    """Make sure that Ctrl-C ends the block with KeyboardInterrupt, unless the block exits the program."""
    handler, hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield  # Python raises no interrupt here.
        return
    was_interrupted = False

    def note_interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal was_interrupted
        try:
            handler(number, frame)
        except KeyboardInterrupt:
            was_interrupted = True
            raise

    def recover_interrupt(unraisable: Any) -> None:
        if unraisable.exc_type is KeyboardInterrupt:
            sys.setprofile(_interrupt_next_call)  # A new signal would be raised in this hook, and lost again.
        else:
            hook(unraisable)

    try:
        signal.signal(signal.SIGINT, note_interrupt)
        sys.unraisablehook = recover_interrupt
        yield
    except Exception:
        if not was_interrupted:
            raise
    finally:
        signal.signal(signal.SIGINT, handler)
        sys.unraisablehook = hook
    if was_interrupted:
        raise KeyboardInterrupt


def _interrupt_next_call(frame: FrameType, event: str, called: Any) -> None:
    """Raise in the next call that does not release a lock. Python removes a profiler that raises."""
    name = called.__name__ if event == "c_call" else frame.f_code.co_name
    if event in ("call", "c_call") and name not in ("__exit__", "release"):
        raise KeyboardInterrupt
