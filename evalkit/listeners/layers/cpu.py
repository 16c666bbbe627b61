"""What this CPU's instructions are good for, and keeping its memory in bounds."""

import ctypes
import os
import platform

import torch

_CAPABILITY = torch.backends.cpu.get_cpu_capability()

ONEDNN = torch.backends.mkldnn.is_available() and _CAPABILITY.startswith("AVX")
AVX512 = ONEDNN and _CAPABILITY == "AVX512"
BFLOAT16 = AVX512 and torch.cpu._is_avx512_bf16_supported()
AMX = AVX512 and torch.cpu._is_amx_tile_supported()

KEPT_KERNELS = 256
"""oneDNN compiles one for each shape, of about half a megabyte. It and torch would each keep 1,024."""

os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", str(KEPT_KERNELS))
os.environ.setdefault("LRU_CACHE_CAPACITY", str(KEPT_KERNELS))


def release_freed_memory() -> None:
    """glibc keeps what tensors of many sizes have freed, and that adds up to several hundred megabytes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
