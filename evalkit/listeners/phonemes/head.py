"""evalkit's own phoneme heads: small CTC networks on the middle layers of a frozen wav2vec2-base-960h.

`tools/train_head.py` and `tools/train_mandarin_head.py` make their weights.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, layer_norm

from evalkit.listeners.checkpoints import HEADS, Checkpoint, digest_files
from evalkit.listeners.panels import OWN_HEAD
from evalkit.text.phone_set import HeadDesign, PhoneSet

BASE_WEIGHTS_DIGEST = "40e703c63c450360fe7791479d037ab9c9a37c3b"
BASE_WIDTH = 768
WIDTH = 256
CONTEXT_FRAMES = 5
"""Kept short, so that a head hears sounds and cannot learn to repair words."""
DROPOUT = 0.2


def head_features(design: HeadDesign, hidden_states: Sequence[Tensor]) -> Tensor:
    """Stack and normalise the hidden states that a head reads, as (clip, frame, layer, width)."""
    return layer_norm(torch.stack([hidden_states[layer] for layer in design.layers], dim=2), (BASE_WIDTH,))


def is_base_of_heads(checkpoint: Checkpoint) -> bool:
    """Return whether the heads were trained on this model, going by its hub name or by its weights."""
    weights = Path(checkpoint.name) / "model.safetensors"
    return checkpoint.name == OWN_HEAD or (
        weights.is_file() and digest_files([weights]) == BASE_WEIGHTS_DIGEST
    )


class PhonemeHead(nn.Module):
    def __init__(self, phone_set: PhoneSet) -> None:
        super().__init__()
        self.design = design = phone_set.head
        self.mix = nn.Parameter(torch.full((len(design.layers), BASE_WIDTH), 1 / len(design.layers)))
        self.project = nn.Linear(BASE_WIDTH, WIDTH)
        self.context = _convolution(1)
        self.further = nn.ModuleList(map(_convolution, design.dilations))
        self.output = nn.Linear(WIDTH, len(phone_set.phones) + 1)

    @classmethod
    def trained(cls, phone_set: PhoneSet) -> "PhonemeHead":
        head = cls(phone_set)
        head.load_state_dict(load_file(HEADS / phone_set.head.weights_file))
        return head.eval()

    def forward(self, features: Tensor) -> Tensor:
        """Return log-probabilities of the blank and the phones, for each frame of `head_features`."""
        hidden = gelu(self.project(self._dropout((features * self.mix.to(features.dtype)).sum(2))))
        hidden = hidden + gelu(self.context(hidden.mT)).mT
        for convolution in self.further:
            hidden = hidden + gelu(convolution(self._dropout(layer_norm(hidden, (WIDTH,))).mT)).mT
        return self.output(self._dropout(hidden)).float().log_softmax(-1)

    def _dropout(self, values: Tensor) -> Tensor:
        return dropout(values, DROPOUT, self.training)


def _convolution(dilation: int) -> nn.Conv1d:
    return nn.Conv1d(WIDTH, WIDTH, CONTEXT_FRAMES, padding=CONTEXT_FRAMES // 2 * dilation, dilation=dilation)
