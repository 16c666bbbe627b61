"""What this CPU's instructions are good for, and oneDNN's settings."""

import os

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
