"""A model's tensors on a GPU, which worker processes use without a copy of their own."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Every `Checkpoint` holds these, and finding a model does not import torch.
    from torch import Size, Tensor, device, dtype

ALIGNMENT_BYTES = 256

_Places = dict[str, tuple[int, "dtype", "Size"]]
"""Each tensor's first byte in a block, its type and its shape."""
_Shared = tuple["device", int, bytes, _Places]
"""A block's device, size and handle, and the places of its tensors."""


class GpuTensors:
    """Tensors by name. A copy that another process unpickles opens the same memory."""

    def __init__(self) -> None:
        self._tensors: dict[str, Tensor] = {}
        self._shared: _Shared | None = None
        self._lock = threading.Lock()

    def get(self, name: str, make: Callable[[], "Tensor"]) -> "Tensor":
        """Return the tensor of this name, which is made if there is none yet."""
        if name not in self._tensors:
            self._tensors[name] = make()
        return self._tensors[name]

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._tensors:
            return GpuTensors, ()
        with self._lock:
            self._shared = self._shared or self._share()
            return _opened, self._shared

    def _share(self) -> _Shared:
        """Move the tensors into one block that other processes can open."""
        import torch

        from evalkit.listeners.gpu_memory import shared_block

        places, size = {}, 0
        for name, tensor in self._tensors.items():
            places[name] = size, tensor.dtype, tensor.shape
            size += tensor.nbytes + -tensor.nbytes % ALIGNMENT_BYTES
        block, handle = shared_block(tensor.device, size)
        for name, tensor in self._tensors.items():
            tensor.data = _view(block, *places[name]).copy_(tensor)
        torch.cuda.synchronize(block.device)
        torch.cuda.empty_cache()
        return block.device, size, handle, places


def _opened(on: "device", size: int, handle: bytes, places: _Places) -> GpuTensors:
    from evalkit.listeners.gpu_memory import open_block

    tensors, block = GpuTensors(), open_block(on, size, handle)
    tensors._tensors = {name: _view(block, *place) for name, place in places.items()}
    return tensors


def _view(block: "Tensor", start: int, kind: "dtype", shape: "Size") -> "Tensor":
    return block[start : start + shape.numel() * kind.itemsize].view(kind).view(shape)
