"""evalkit's own phoneme head: a small CTC network on the middle layers of a frozen wav2vec2-base-960h.

`tools/train_head.py` makes its weights.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, layer_norm

from evalkit.listeners.checkpoints import HEAD_WEIGHTS, Checkpoint, digest_files
from evalkit.listeners.panels import OWN_HEAD
from evalkit.text.phones import ENGLISH_PHONES

BASE_MODEL = OWN_HEAD
BASE_WEIGHTS_DIGEST = "40e703c63c450360fe7791479d037ab9c9a37c3b"
WEIGHTS = HEAD_WEIGHTS
LAYERS = (6, 7, 8, 9)
"""Later layers have turned sounds into spelling."""
TOKENS = ("<blank>", *ENGLISH_PHONES)
BASE_WIDTH = 768
WIDTH = 256
CONTEXT_FRAMES = 5
"""Kept short, so that the head hears sounds and cannot learn to repair words."""
DROPOUT = 0.2


def fits(checkpoint: Checkpoint) -> bool:
    """Whether the head was trained on this model: by its hub name, or a folder with its weights."""
    weights = Path(checkpoint.name) / "model.safetensors"
    return checkpoint.name == BASE_MODEL or (
        weights.is_file() and digest_files([weights]) == BASE_WEIGHTS_DIGEST
    )


def head_input(hidden_states: Sequence[Tensor]) -> Tensor:
    """The base model's hidden states as (clip, frame, layer, width), each normalised."""
    return layer_norm(torch.stack([hidden_states[layer] for layer in LAYERS], dim=2), (BASE_WIDTH,))


class PhonemeHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Parameter(torch.full((len(LAYERS), BASE_WIDTH), 1 / len(LAYERS)))
        self.project = nn.Linear(BASE_WIDTH, WIDTH)
        self.context = nn.Conv1d(WIDTH, WIDTH, CONTEXT_FRAMES, padding="same")
        self.output = nn.Linear(WIDTH, len(TOKENS))

    @classmethod
    def trained(cls) -> "PhonemeHead":
        head = cls()
        head.load_state_dict(load_file(WEIGHTS))
        return head.eval()

    def forward(self, features: Tensor) -> Tensor:
        """Log-probabilities of `TOKENS` for each frame of `head_input`."""
        hidden = gelu(self.project(dropout((features * self.mix).sum(2), DROPOUT, self.training)))
        hidden = hidden + gelu(self.context(hidden.transpose(1, 2))).transpose(1, 2)
        return self.output(dropout(hidden, DROPOUT, self.training)).log_softmax(-1)
