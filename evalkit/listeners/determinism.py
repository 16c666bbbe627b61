"""Make cuDNN give the same results on every run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_saved_flags: list[bool] = []
"""The flag's value at the start of each open block. The first is the caller's own setting."""


@contextmanager
def deterministic() -> Iterator[None]:
    """Let cuDNN use only its deterministic algorithms, inside a `with` block or a decorated function.

    The flag belongs to the process, so it is restored when the last open block ends, in whichever thread and
    however it ends. No other setting is touched.
    """
    import torch  # Imported late, so that `from evalkit import *` does not load it.

    with _lock:
        _saved_flags.append(torch.backends.cudnn.deterministic)
        torch.backends.cudnn.deterministic = True
    try:
        yield
    finally:
        with _lock:
            torch.backends.cudnn.deterministic = _saved_flags.pop()
