"""A block of a GPU's memory that other processes can open, from CUDA's driver.

torch can share a tensor too, but not under every setting of its allocator, and it prints a warning at exit
unless every process has freed the tensor first.
"""

import ctypes
import weakref
from functools import cache
from typing import Any

import torch
from torch import Tensor

from evalkit.errors import Mention, ModelError

DRIVER = "libcuda.so.1"
LAZY_PEER_ACCESS = 1
"""The only flag that `cuIpcOpenMemHandle` takes."""


class _Handle(ctypes.Structure):
    _fields_ = (("reserved", ctypes.c_ubyte * 64),)


class _Memory:
    """Bytes on a GPU, in the form from which torch makes a tensor. That tensor keeps this object alive."""

    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }


def shared_block(device: torch.device, size: int) -> tuple[Tensor, bytes]:
    """Allocate bytes, which last as long as any view of them. Also return the handle that opens them."""
    address, handle = ctypes.c_uint64(), _Handle()
    _call(device, "cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
    memory = _Memory(address.value, size)
    weakref.finalize(memory, _call, device, "cuMemFree_v2", address).atexit = False
    _call(device, "cuIpcGetMemHandle", ctypes.byref(handle), address)
    return torch.as_tensor(memory, device=device), bytes(handle)


def open_block(device: torch.device, size: int, handle: bytes) -> Tensor:
    """Open another process's block, for the rest of this process's life."""
    address, opened = ctypes.c_uint64(), _Handle.from_buffer_copy(handle)
    _call(device, "cuIpcOpenMemHandle_v2", ctypes.byref(address), opened, LAZY_PEER_ACCESS)
    return torch.as_tensor(_Memory(address.value, size), device=device)


@cache
def can_share(device: torch.device) -> bool:
    """Tell whether processes can share this GPU's memory. They cannot on Windows, or on a card by AMD."""
    try:
        shared_block(device, 1)
    except (OSError, ModelError):
        return False
    return True


def _call(device: torch.device, name: str, *arguments: Any) -> None:
    with torch.cuda.device(device):
        torch.cuda.synchronize()  # This also gives the thread the device's context.
        if code := getattr(ctypes.CDLL(DRIVER), name)(*arguments):
            raise ModelError(
                f"Cannot share the weights on {device}: CUDA's {name} failed with error {code}. Free some of "
                "the GPU's memory, or use ",
                Mention("device", "cpu"),
                ".",
            )
