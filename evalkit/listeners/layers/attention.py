"""Self-attention over the weights of one of transformers' layers."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from evalkit.listeners.layers import cpu

CACHED_SCORES = 500_000
"""The number of attention scores that fit in one core's cache."""
ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""cuDNN's is left out: it is compiled anew for each shape, and few batches have the same shape."""


def self_attention(
    attention: Any,
    hidden: Tensor,
    bias: Tensor | None,
    with_past: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None,
) -> Tensor:
    """Apply a layer's self-attention. `bias` has shape (clip, 1, 1, frame), or is a mask of booleans.

    `with_past` takes the new keys and values, and returns all those to attend to.
    """
    rounded = attention.q_proj.rounded(hidden)
    queries, keys, values = (
        project(rounded).unflatten(2, (attention.num_heads, -1)).transpose(1, 2)
        for project in (attention.q_proj, attention.k_proj, attention.v_proj)
    )
    if with_past:
        keys, values = with_past(keys, values)
    if bias is not None and bias.dtype == torch.bfloat16 and not cpu.AMX:
        mixed = _attention_by_heads(queries, keys, values, bias)
    else:
        with sdpa_kernel(ATTENTION_KERNELS) if hidden.is_cuda else nullcontext():
            mixed = scaled_dot_product_attention(queries, keys, values, attn_mask=bias)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))


def _attention_by_heads(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Compute attention through oneDNN, which torch's fused kernel uses only on a CPU with AMX."""
    clips, heads, frames, width = queries.shape
    parts = (queries, keys, values, bias.expand(-1, heads, -1, -1))
    groups = zip(
        *(part.flatten(0, 1).split(max(CACHED_SCORES // frames**2, 1)) for part in parts), strict=True
    )
    mixed = [
        torch.baddbmm(part_bias, query, key.mT, alpha=width**-0.5).softmax(-1) @ value
        for query, key, value, part_bias in groups
    ]
    return torch.cat(mixed).unflatten(0, (clips, heads))
