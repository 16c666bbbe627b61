"""A model's tensors on a GPU, which worker processes use without a copy of their own."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Every `Checkpoint` holds these, and finding a model does not import torch.
    from torch import Size, Tensor, dtype

ALIGNMENT_BYTES = 256

_Places = dict[str, tuple[int, "dtype", "Size"]]
"""Each tensor's first byte in a block, its type and its shape."""


class GpuTensors:
    """Tensors by name. A pickled copy opens the same memory, so it must be unpickled exactly once."""

    def __init__(self) -> None:
        self._tensors: dict[str, Tensor] = {}
        self._packed: tuple[Tensor, _Places] | None = None
        self._lock = threading.Lock()

    def get(self, name: str, make: Callable[[], "Tensor"]) -> "Tensor":
        """Return the tensor of this name, which is made if there is none yet."""
        if name not in self._tensors:
            self._tensors[name] = make()
        return self._tensors[name]

    def __reduce__(self) -> tuple[Any, ...]:
        from torch.multiprocessing.reductions import reduce_tensor

        if not self._tensors:
            return GpuTensors, ()
        with self._lock:
            block, places = self._packed = self._packed or self._pack()
            return _opened, (*reduce_tensor(block), places)

    def _pack(self) -> tuple["Tensor", _Places]:
        """Move the tensors into one block, since each block that a process opens takes milliseconds."""
        import torch

        places, size = {}, 0
        for name, tensor in self._tensors.items():
            places[name] = size, tensor.dtype, tensor.shape
            size += tensor.nbytes + -tensor.nbytes % ALIGNMENT_BYTES
        block = next(iter(self._tensors.values())).new_empty(size, dtype=torch.uint8)
        for name, tensor in self._tensors.items():
            tensor.data = _view(block, *places[name]).copy_(tensor)
        torch.cuda.synchronize(block.device)
        torch.cuda.empty_cache()
        return block, places


def _opened(open_block: Callable[..., "Tensor"], handle: tuple[Any, ...], places: _Places) -> GpuTensors:
    tensors, block = GpuTensors(), open_block(*handle)
    tensors._tensors = {name: _view(block, *place) for name, place in places.items()}
    return tensors


def _view(block: "Tensor", start: int, kind: "dtype", shape: "Size") -> "Tensor":
    return block[start : start + shape.numel() * kind.itemsize].view(kind).view(shape)
