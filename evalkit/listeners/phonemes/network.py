"""A CTC model's forward pass over a batch, with each clip's output as it would be alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize
from torch.nn.utils.rnn import pad_sequence

from evalkit.audio.speech import RATE
from evalkit.listeners.batches import Batcher
from evalkit.listeners.phonemes.head import PhonemeHead
from evalkit.listeners.precision import to_bfloat16

SHORTEST_SAMPLES = 1_600
BATCH_SECONDS = {"cpu": 16, "cuda": 240}


class PhonemeNetwork(nn.Module):
    """wav2vec2's convolutions may normalise across time, and then padding changes them, masked or not.

    So they are taken out of the model and see one clip at a time. The layers after them take a batch and a
    mask. A model of another architecture is left whole, and hears one clip at a time.
    """

    def __init__(self, model: Any, extractor: Any, heads: Sequence[PhonemeHead]) -> None:
        super().__init__()
        self._model, self._extractor, self._heads = model, extractor, nn.ModuleList(heads)
        self._convolutions: nn.Module | None = None
        if model.config.model_type == "wav2vec2" and not model.config.add_adapter:
            base = model.wav2vec2
            self._convolutions, base.feature_extractor = base.feature_extractor, nn.Identity()
        for module in list(model.modules()):
            if parametrize.is_parametrized(module, "weight"):  # Or it is normalised anew in every pass.
                parametrize.remove_parametrizations(module, "weight")
        self.move(torch.device("cpu"))

    def move(self, device: torch.device, precision: torch.dtype = torch.float32) -> None:
        self.to(device)
        self.precision = torch.float32 if self._convolutions is None else precision
        if self._convolutions is not None and precision == torch.bfloat16:
            to_bfloat16(self._convolutions, precision, keep=("conv_layers.0.conv",))
            to_bfloat16(self._model.wav2vec2, torch.float32)
        self._device = device
        self._batcher = Batcher(0 if self._convolutions is None else BATCH_SECONDS[device.type] * RATE)

    def listen(self, clips: Sequence[np.ndarray]) -> list[tuple[Tensor, ...]]:
        """For each clip, log-probabilities of the model's own tokens and then of each head's, on the CPU."""
        padded = [np.pad(clip, (0, max(SHORTEST_SAMPLES - len(clip), 0))) for clip in clips]
        return self._batcher.map(self._listen, padded, [len(clip) for clip in padded])

    def _listen(self, clips: Sequence[np.ndarray]) -> list[tuple[Tensor, ...]]:
        inputs, counts = self._inputs(clips)
        output = self._model(**inputs, output_hidden_states=bool(self._heads))
        heard = [
            [logp[:count] for logp, count in zip(output.logits.log_softmax(-1).cpu(), counts, strict=True)]
        ]
        head: Any
        for head in self._heads:
            features = zip(head.design.features(output.hidden_states), counts, strict=True)
            heard.append([head(row[None, :count])[0].cpu() for row, count in features])
        return list(zip(*heard, strict=True))

    def _inputs(self, clips: Sequence[np.ndarray]) -> tuple[dict[str, Tensor], Sequence[int | None]]:
        """The model's arguments, and how many frames of each row are the clip's."""
        each = [
            self._extractor(clip, sampling_rate=RATE, return_tensors="pt").to(self._device) for clip in clips
        ]
        if self._convolutions is None:
            return dict(each[0]), [None]
        frames = [self._convolutions(own.input_values)[0].T.float() for own in each]
        mask = pad_sequence([torch.ones(len(clip), dtype=torch.long) for clip in clips], batch_first=True)
        values = pad_sequence(frames, batch_first=True).transpose(1, 2)
        return {"input_values": values, "attention_mask": mask.to(self._device)}, [len(own) for own in frames]
