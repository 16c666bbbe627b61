"""Self-attention, in the kernel that a device is fastest in."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.linear import Linear

CACHED_SCORES = 2_000_000
"""The number of attention scores that stay in a core's caches."""
KEY_STEP = 16
"""The keys are filled out to a multiple of this, since softmax is slow on a row with a remainder."""
FEW_QUERIES = 32
"""With no more queries than this in a row, attention always uses torch's fused kernel."""


@dataclass(frozen=True)
class SelfAttention:
    project: Linear
    """Gives the queries, keys and values, side by side."""
    output: Linear
    heads: int

    def __call__(
        self, hidden: Tensor, bias: Tensor, with_past: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        """Attend within each row. `bias` has shape (row, 1, query, key), where `query` may be 1.

        `with_past` takes the new keys and values, of shape (row, token, 2, head, width), and returns all
        those to attend to.
        """
        projected = self.project(hidden).unflatten(2, (3, self.heads, -1))
        queries, new = projected[:, :, 0].transpose(1, 2), projected[:, :, 1:]
        keys, values = (with_past(new) if with_past else new).permute(2, 0, 3, 1, 4)
        if bias.dtype == torch.bfloat16 and not cpu.AMX and hidden.shape[1] > FEW_QUERIES:
            mixed = _attention_by_heads(queries, keys, values, bias)
        else:
            mixed = scaled_dot_product_attention(queries, keys, values, attn_mask=bias)
        return self.output(mixed.transpose(1, 2).flatten(2))


def _attention_by_heads(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    """Compute attention through oneDNN, which torch's fused kernel uses only on a CPU with AMX."""
    heads, count, width = queries.shape[1:]
    spare = -keys.shape[2] % KEY_STEP
    keys, values = (pad(part, (0, 0, 0, spare)) for part in (keys, values))
    bias = pad(bias, (0, spare), value=-torch.inf)
    mixed = queries.new_empty(queries.shape)
    parts = (queries, keys, values, bias.expand(-1, heads, -1, -1), mixed)
    at_once = max(CACHED_SCORES // (count * keys.shape[2]), 1)
    for query, key, value, own_bias, output in zip(
        *(part.flatten(0, 1).split(at_once) for part in parts), strict=True
    ):
        torch.bmm(torch.baddbmm(own_bias, query, key.mT, alpha=width**-0.5).softmax(-1), value, out=output)
    return mixed
