"""Detect this CPU's instruction sets, and limit the memory that listening keeps."""

import ctypes
import os
import platform

import torch

_CAPABILITY = torch.backends.cpu.get_cpu_capability()

ONEDNN = torch.backends.mkldnn.is_available() and _CAPABILITY.startswith("AVX")
AVX512 = ONEDNN and _CAPABILITY == "AVX512"
BFLOAT16 = AVX512 and torch.cpu._is_avx512_bf16_supported()
AMX = AVX512 and torch.cpu._is_amx_tile_supported()

KEPT_KERNELS, KEPT_BY_TORCH = 96, 32
"""oneDNN compiles a kernel of about half a megabyte for each shape. By default it and torch keep 1,024."""

os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(KEPT_KERNELS))
os.environ.setdefault("LRU_CACHE_CAPACITY", str(KEPT_BY_TORCH))


def release_freed_memory() -> None:
    """Make glibc give back the memory of freed tensors, which adds up to several hundred megabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
