"""Launch a network's kernels on a GPU cheaply. A pass has hundreds, and each one is a call from Python."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""cuDNN's is left out: it is compiled anew for each shape, and few batches have the same shape."""

_lane = threading.local()


def launching(device: torch.device) -> AbstractContextManager[object]:
    """Choose the kernels for the passes inside a `with` block."""
    return sdpa_kernel(ATTENTION_KERNELS) if device.type == "cuda" else nullcontext()


class Replayed:
    """A pass that a GPU records as a graph when it is called twice in a row with the same shapes.

    The pass may change other tensors in place, but they must stay the same tensors. Its result holds until
    the thread's next pass. No graph can be recorded on the default stream, so there the pass is only called.
    """

    def __init__(self, run: Callable[..., Tensor]) -> None:
        self._run = run
        self._inputs: tuple[Tensor, ...] = ()
        self._recorded: tuple[torch.cuda.CUDAGraph, Tensor] | None = None

    def __call__(self, *inputs: Tensor) -> Tensor:
        is_repeated = [one.shape for one in inputs] == [one.shape for one in self._inputs]
        if not (is_repeated and _can_record(inputs[0].device)):
            self._inputs, self._recorded = inputs, None
            return self._run(*inputs)
        for kept, new in zip(self._inputs, inputs, strict=True):
            kept.copy_(new)
        graph, output = self._recorded = self._recorded or self._record()
        graph.replay()
        return output

    def _record(self) -> tuple[torch.cuda.CUDAGraph, Tensor]:
        """Record the pass in the memory of the thread's last graph, which is kept alive for that purpose."""
        graph, last = torch.cuda.CUDAGraph(), getattr(_lane, "graph", None)
        with launching(self._inputs[0].device):
            # `torch.cuda.graph` would first wait for every stream, and empty the cache of memory.
            graph.capture_begin(last and last.pool(), capture_error_mode="thread_local")
            try:
                output = self._run(*self._inputs)
            finally:
                graph.capture_end()
        _lane.graph = graph
        return graph, output


def _can_record(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.current_stream(device) != torch.cuda.default_stream(device)
