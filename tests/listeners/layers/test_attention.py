import pytest
import torch

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.attention import SelfAttention
from evalkit.listeners.layers.linear import FloatLinear


@pytest.mark.skipif(not cpu.BFLOAT16, reason="no bfloat16")
@pytest.mark.parametrize("queries", [1, 400], ids=["a bias for each key", "a bias for each pair"])
def test_both_kernels_give_the_same_attention(monkeypatch, queries):
    torch.manual_seed(0)
    project, output = (FloatLinear(torch.randn(width, 64).bfloat16() / 8, None) for width in (192, 64))
    attention, hidden = SelfAttention(project, output, heads=4), torch.randn(2, 400, 64)
    bias = torch.randint(0, 9, (2, 1, queries, 400)).log().bfloat16()
    outputs = []
    for amx in (False, True):
        monkeypatch.setattr(cpu, "AMX", amx)
        outputs.append(attention(hidden, bias).float())
    assert 0 < (outputs[0] - outputs[1]).norm() / outputs[0].norm() < 0.02
