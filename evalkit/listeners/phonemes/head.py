"""evalkit's phoneme head: a small CTC network on the hidden layers of two frozen encoders.

One head serves all languages. `tools/head/train_head.py` makes its weights.
"""

from collections.abc import Sequence

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, layer_norm

from evalkit.listeners.batches import on_device
from evalkit.listeners.checkpoints import HEADS
from evalkit.listeners.layers.linear import FloatLinear, Linear
from evalkit.listeners.phonemes.columns import COLUMNS

WEIGHTS_FILE = HEADS / "phoneme-head.safetensors"
WHISPER_LAYERS = (4, 6, 8, 10, 12)
WAV2VEC2_LAYERS = (3, 5, 7, 8, 9)
"""Its later layers have already turned sounds into English spelling."""
ENCODER_WIDTH = 768
WHISPER_FEATURES = len(WHISPER_LAYERS) * ENCODER_WIDTH
FEATURES = WHISPER_FEATURES + len(WAV2VEC2_LAYERS) * ENCODER_WIDTH
WIDTH = 320
DILATIONS = (1, 2, 1)
"""One for each convolution. They reach only a few sounds, so the head cannot learn to repair words."""
KERNEL_FRAMES = 5
DROPOUT = 0.15


class PhonemeHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(FEATURES))
        self.spread = nn.Buffer(torch.ones(FEATURES))
        self.project = nn.Linear(FEATURES, WIDTH)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(WIDTH, WIDTH, KERNEL_FRAMES, padding="same", dilation=dilation)
            for dilation in DILATIONS
        )
        self.output = nn.Linear(WIDTH, len(COLUMNS))

    @classmethod
    def trained(cls) -> "PhonemeHead":
        head = cls()
        head.load_state_dict(load_file(WEIGHTS_FILE))
        return head.eval()

    def forward(self, features: Tensor, counts: Sequence[int]) -> Tensor:
        """Return logits of shape (clip, frame, column). Frames beyond a clip's count have no effect."""
        return self.from_projected(
            self.project(self._dropout((features - self.centre) / self.spread)), counts
        )

    @torch.no_grad()
    def projection(self, kind: torch.dtype) -> Linear:
        """Return one layer that standardises the features and projects them, in this float type.

        This step is most of the head's work, and the only one that has to touch the wide features.
        """
        weight = (self.project.weight / self.spread).to(kind)
        return FloatLinear(weight, (self.project.bias - weight.float() @ self.centre).to(kind))

    def from_projected(self, projected: Tensor, counts: Sequence[int]) -> Tensor:
        """Return the same logits as `forward`, given the projected features."""
        frames = torch.arange(projected.shape[1], device=projected.device)
        is_real = (frames < on_device(projected.device, counts)[:, None])[..., None]
        hidden = gelu(projected)
        for convolution in self.convolutions:
            hidden = hidden + gelu(convolution((self._dropout(layer_norm(hidden, (WIDTH,))) * is_real).mT)).mT
        return self.output(self._dropout(layer_norm(hidden, (WIDTH,)))).float()

    def _dropout(self, values: Tensor) -> Tensor:
        return dropout(values, DROPOUT, self.training)
