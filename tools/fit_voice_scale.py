"""Fit the network of evalkit/audio/voice_scale.py.

    python tools/fit_voice_scale.py AUDIO SYNTHETIC

It learns from the speech that flaw_speech.py picks, in ten languages, with each clip resampled three ways.
"""

from collections.abc import Iterable
from random import Random

import numpy as np
import torch
from flaw_speech import folders, recordings
from safetensors.torch import save_file
from scipy.fft import dct, idct
from torch import nn

from evalkit.audio.frames import AUDIBLE, HZ, Frames, frames_of
from evalkit.audio.voice_scale import WEIGHTS, moments
from evalkit.audio.wav import Audio

FACTORS = ((0.48, 0.72), (0.92, 1.1), (1.4, 2.1))
"""Slowed, natural and sped up. Natural speech is scaled a little too, which stands for more speakers."""
PITCH_FACTORS = (0.85, 1.7)
"""Readers are calm, and a lively voice must not pass for one that is sped up."""
ENVELOPE_TERMS = 18
MOMENTS_PER_CLIP = 80
HIDDEN = 96
EPOCHS, BATCH = 8, 256


def at_other_pitch(frames: Frames, factor: float) -> Frames:
    """Move the harmonics by `factor`, and leave the resonances where they are."""
    logs = np.log(frames.power + 1e-9)
    logs[:, ~AUDIBLE] = logs[:, AUDIBLE][:, :1]
    envelope = idct(dct(logs)[:, :ENVELOPE_TERMS], n=len(HZ))
    source = np.minimum(np.round(np.arange(len(HZ)) / factor).astype(int), len(HZ) - 1)
    power = np.exp(envelope + (logs - envelope)[:, source]) * AUDIBLE
    return Frames(power * (frames.power.sum(1) / power.sum(1))[:, None])


def examples(clips: Iterable[Audio]) -> tuple[torch.Tensor, torch.Tensor]:
    random, rows, labels = Random(0), [], []
    for clip in clips:
        for label, factors in enumerate(FACTORS):
            rate = int(round(clip.rate * random.uniform(*factors), -2))
            frames = frames_of(Audio(clip.samples, rate))
            other = at_other_pitch(frames, random.uniform(*PITCH_FACTORS))
            inputs = np.concatenate([moments(frames), moments(other)])
            rows.append(inputs[random.choices(range(len(inputs)), k=MOMENTS_PER_CLIP)])
            labels += [label] * MOMENTS_PER_CLIP
    return torch.from_numpy(np.concatenate(rows)).float(), torch.tensor(labels)


def fit(rows: torch.Tensor, labels: torch.Tensor) -> nn.Module:
    torch.manual_seed(0)
    network = nn.Sequential(
        nn.Linear(rows.shape[1], HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, HIDDEN),
        nn.ReLU(),
        nn.Linear(HIDDEN, 3),
    )
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(rows)).split(BATCH)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        heard = network(nn.functional.dropout(rows[batch], 0.2))
        nn.functional.cross_entropy(heard, labels[batch], label_smoothing=0.05).backward()
        optimiser.step()
        schedule.step()
    return network


def main() -> None:
    network = fit(*examples(recordings(*folders(__doc__))))
    save_file({name: values.half() for name, values in network.state_dict().items()}, WEIGHTS)


if __name__ == "__main__":
    main()
