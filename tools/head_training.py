"""What the scripts that train a phoneme head share."""

import random
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import ctc_loss, pad
from transformers import Wav2Vec2ForCTC

from evalkit.listeners.checkpoints import HEADS
from evalkit.listeners.layers.precision import choose_precision, float_type, to_bfloat16
from evalkit.listeners.panels import OWN_HEAD
from evalkit.listeners.phonemes.head import PhonemeHead, head_features
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones

BATCH_FRAMES = 1500
FRAME_STEP = 16
"""Batches are padded to a multiple of this, since oneDNN compiles a kernel for each new shape."""
PRECISION = float_type(choose_precision("auto", torch.device("cpu")))

Example = tuple[Tensor, list[int], bool]
"""A clip's features, its phones as output columns, and whether its speaker is held out."""


def base_model(layers: int | None = None) -> Wav2Vec2ForCTC:
    model = Wav2Vec2ForCTC.from_pretrained(OWN_HEAD)
    model.wav2vec2.encoder.layers = model.wav2vec2.encoder.layers[:layers]
    if torch.bfloat16 == PRECISION:
        to_bfloat16(model.wav2vec2.feature_extractor, PRECISION, keep=("conv_layers.0.conv",))
        to_bfloat16(model.wav2vec2.encoder.layers, torch.float32)
        model.wav2vec2.feature_extractor.register_forward_hook(lambda _, __, frames: frames.float())
    return model


def listen(model: Wav2Vec2ForCTC, phone_set: PhoneSet, clips: np.ndarray) -> tuple[Tensor, Tensor]:
    """Return the head's input and the letters' log-probabilities, for clips of one length."""
    wave = torch.from_numpy(clips)
    wave = (wave - wave.mean(1, keepdim=True)) / wave.std(1, keepdim=True)
    with torch.no_grad():
        output = model(wave, output_hidden_states=True)
    return head_features(phone_set.head, output.hidden_states).to(torch.bfloat16), output.logits.log_softmax(
        -1
    )


def columns(phone_set: PhoneSet, phones: Phones) -> list[int]:
    return [phone_set.columns[phone] for phone in phones]


def train(
    phone_set: PhoneSet,
    examples: list[Example],
    epochs: int,
    augment: Callable[[Tensor], Tensor] = Tensor.clone,
) -> PhonemeHead:
    """Train a head and save its weights. `augment` varies a clip's features each time they are used."""
    torch.manual_seed(0)
    random.seed(0)
    head = PhonemeHead(phone_set)
    steps = [batch for _ in range(epochs) for batch in _batches(examples)]
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=len(steps), pct_start=0.1)
    for batch in steps:
        features, targets = [augment(frames) for frames, _, _ in batch], [target for _, target, _ in batch]
        frames = -(-max(map(len, features)) // FRAME_STEP) * FRAME_STEP
        padded = torch.stack([pad(rows, (0, 0, 0, 0, 0, frames - len(rows))) for rows in features])
        with torch.autocast("cpu", enabled=torch.bfloat16 == PRECISION):
            logp = head(padded.to(PRECISION))
        loss = ctc_loss(
            logp.transpose(0, 1),
            torch.tensor([token for target in targets for token in target]),
            tuple(map(len, features)),
            tuple(map(len, targets)),
            zero_infinity=True,
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 2.0)
        optimiser.step()
        schedule.step()
    weights = {name: tensor.half() for name, tensor in head.state_dict().items()}
    save_file(weights, HEADS / phone_set.head.weights_file)
    return head.eval()


def _batches(examples: list[Example]) -> list[list[Example]]:
    grouped: list[list[Example]] = [[]]
    for example in sorted(examples, key=lambda example: len(example[0]) * random.uniform(0.9, 1.1)):
        if len(example[0]) * len(grouped[-1]) > BATCH_FRAMES:
            grouped.append([])
        grouped[-1].append(example)
    return random.sample(grouped, len(grouped))


@torch.no_grad()
def phoneme_error(head: PhonemeHead, examples: list[Example]) -> float:
    errors = 0
    for features, target, _ in examples:
        path = head(features[None].float())[0].argmax(-1).unique_consecutive()
        errors += Levenshtein.distance(path[path != 0].tolist(), target)
    return errors / sum(len(target) for _, target, _ in examples)


def cached_on_disk(path: Path, make: Callable[[], object]) -> list:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        torch.save(make(), path)
    return torch.load(path, weights_only=False)
