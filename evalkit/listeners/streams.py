"""Run a listener on a GPU at the same time as the Whisper models, so that neither leaves it idle.

The Whisper models run one at a time. They launch so many small kernels that two would contend for the GIL.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache

import torch
from torch.nn.attention import sdpa_kernel

from evalkit.listeners.device import has_room_for
from evalkit.listeners.layers.attention import ATTENTION_KERNELS

BATCHES_AT_ONCE = 2
"""The GPU must have room for one batch of the panel and one of an optional listener."""
PRIORITY = -1
"""torch reuses the streams of each priority, and these must not be one that records a CUDA graph."""


@contextmanager
def meanwhile(device: torch.device, name: str, job: Callable[[], None]) -> Iterator[None]:
    """Run the job in the named thread during the block. Without a GPU that has room, run it first."""
    if device.type != "cuda" or not has_room_for(BATCHES_AT_ONCE, device):
        job()
        yield
        return
    thread, stream = _thread(device, name)
    stream.wait_stream(torch.cuda.current_stream(device))  # The weights may still be on their way.
    with sdpa_kernel(ATTENTION_KERNELS):  # This setting is global, so it is held for both threads.
        future = thread.submit(job)
        try:
            yield
        finally:
            wait([future])
    future.result()


@cache
def _thread(device: torch.device, name: str) -> tuple[ThreadPoolExecutor, torch.cuda.Stream]:
    """Make a thread and its stream once, since cuDNN caches plans by thread, and torch memory by stream."""
    stream = torch.cuda.Stream(device, PRIORITY)
    return ThreadPoolExecutor(1, name, torch.cuda.set_stream, (stream,)), stream
