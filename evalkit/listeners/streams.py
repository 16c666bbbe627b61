"""A listener beside the Whispers on a GPU, so that one's work on the host fills the other's waits.

The Whispers themselves take turns. They launch so many small kernels that two would fight over Python's lock.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache

import torch
from torch.nn.attention import sdpa_kernel

from evalkit.listeners.device import has_room_for
from evalkit.listeners.layers.attention import ATTENTION_KERNELS

BATCHES_AT_ONCE = 3
"""A Whisper's, the phoneme listener's and an optional one's. With less room, one could leave another none."""
PRIORITY = -1
"""torch reuses the streams of each priority, and these must not be one that records a CUDA graph."""


@contextmanager
def meanwhile(device: torch.device, name: str, job: Callable[[], None]) -> Iterator[None]:
    """On a GPU with room, do the job during the block, in the thread of this name. Elsewhere, do it first."""
    if device.type != "cuda" or not has_room_for(BATCHES_AT_ONCE, device):
        job()
        yield
        return
    thread, stream = _thread(device, name)
    stream.wait_stream(torch.cuda.current_stream(device))  # The weights may still be on their way.
    with sdpa_kernel(ATTENTION_KERNELS):  # The choice is the process's, so one thread would undo another's.
        future = thread.submit(job)
        try:
            yield
        finally:
            wait([future])
    future.result()


@cache
def _thread(device: torch.device, name: str) -> tuple[ThreadPoolExecutor, torch.cuda.Stream]:
    """Both are kept, since cuDNN's plans belong to a thread, and freed memory to a stream."""
    stream = torch.cuda.Stream(device, PRIORITY)
    return ThreadPoolExecutor(1, name, torch.cuda.set_stream, (stream,)), stream
