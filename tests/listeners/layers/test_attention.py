import pytest
import torch
from transformers.models.whisper.modeling_whisper import WhisperAttention

from evalkit.listeners.layers import cpu
from evalkit.listeners.layers.attention import self_attention
from evalkit.listeners.layers.precision import use_precision


@pytest.mark.skipif(not cpu.BFLOAT16, reason="no bfloat16")
@torch.no_grad()
def test_both_kernels_give_the_same_attention(monkeypatch):
    torch.manual_seed(0)
    layer, hidden = WhisperAttention(64, 4), 3 * torch.randn(2, 400, 64)
    use_precision(layer, torch.bfloat16)
    bias = torch.randint(0, 9, (2, 1, 1, 400)).log().bfloat16()
    outputs = []
    for amx in (False, True):
        monkeypatch.setattr(cpu, "AMX", amx)
        outputs.append(self_attention(layer, hidden, bias).float())
    assert 0 < (outputs[0] - outputs[1]).norm() / outputs[0].norm() < 0.02
