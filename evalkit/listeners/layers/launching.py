"""Launch a network's kernels on a GPU cheaply. A pass has hundreds, and each one is a call from Python.

No pass is recorded as a CUDA graph. When torch destroys a graph, it frees the cuBLAS workspace that the other
graphs of that stream still write to (pytorch/pytorch#193402), and that corrupts memory now and then.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""cuDNN's is left out: it is compiled anew for each shape, and few batches have the same shape."""

_turn = threading.RLock()


@contextmanager
def launching(device: torch.device) -> Iterator[None]:
    """Let one thread at a time launch kernels. Two would trade the interpreter's lock at every kernel."""
    if device.type != "cuda":
        yield
        return
    with _turn, sdpa_kernel(ATTENTION_KERNELS):
        yield
