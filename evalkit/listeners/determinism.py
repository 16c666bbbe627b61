"""Make cuDNN give the same results on every run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from evalkit.process_settings import shared_by_threads


@contextmanager
def deterministic() -> Iterator[None]:
    """Let cuDNN use only its deterministic algorithms, inside a `with` block or a decorated function.

    The flag belongs to the process, so it is restored when the last open block ends, in whichever thread and
    however it ends. No other setting is touched.
    """
    with _cudnn_flag():
        yield


@shared_by_threads
def _cudnn_flag(undo: ExitStack) -> None:
    import torch  # Imported late, so that `from evalkit import *` does not load it.

    undo.callback(setattr, torch.backends.cudnn, "deterministic", torch.backends.cudnn.deterministic)
    torch.backends.cudnn.deterministic = True
