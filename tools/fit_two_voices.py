"""Fit the network of evalkit/audio/two_voices.py.

    python tools/fit_two_voices.py AUDIO SYNTHETIC

It learns from the speech that flaw_speech.py picks. Nearly half of the examples get a second voice, or the
same voice again. Rooms, noise, music, gaps and filters are added to both kinds, so that none of them passes
for a voice.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from flaw_speech import folders, recordings
from safetensors.torch import save_file
from scipy.ndimage import maximum_filter1d
from scipy.signal import butter, fftconvolve, lfilter
from torch import nn

from evalkit.audio.frames import RATE, STEP_S, frames_of
from evalkit.audio.speech import RATE as SPEECH_RATE
from evalkit.audio.speech import at_rate, prepare
from evalkit.audio.two_voices import CONTEXT, STRIDE, WEIGHTS, spectrogram
from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.recording import Recording

LAYERS = ((16, 3, 8), (24, 3, 5), (32, 3, 5), (48, 1, 17), (48, 9, 1), (48, 9, 1), (32, 9, 1))
"""Each hidden layer's channels, and its kernel's size in time and in frequency."""
SPEEDS = (0.8, 0.9, 1.0, 1.0, 1.1, 1.25)
"""Each clip is played at these speeds, which stands for more voices."""
EXAMPLE_SAMPLES = 2 * RATE
FRAME_SAMPLES = round(STRIDE * STEP_S * RATE)
SECOND_VOICE_DB = (-10.0, -2.0)
SOUNDING_DB = -18.0
STEPS, BATCH = 5000, 16


def voices(clips: Sequence[Audio]) -> list[np.ndarray]:
    """Return each clip at `RATE`, without the silence at its ends, and at unit level."""
    trimmed = [at_rate(prepare(clip).samples, SPEECH_RATE, RATE) for clip in clips]
    return [samples / samples.std() for samples in trimmed]


def excerpt(voice: np.ndarray, speed: float, random: Random) -> np.ndarray:
    """Return a random part of a voice. It may begin before the voice does, or end after it."""
    length = round(EXAMPLE_SAMPLES * speed)
    padded = np.pad(voice, max(length // 4, length - len(voice)))
    start = random.randrange(len(padded) - length + 1)
    return at_rate(padded[start : start + length], round(RATE * speed), RATE)


def sounding(samples: np.ndarray) -> np.ndarray:
    """Return the mask of the network's frames in which a voice sounds, or next to which it does."""
    power = np.square(samples).reshape(-1, FRAME_SAMPLES).mean(1)
    return maximum_filter1d(power > 10 ** (SOUNDING_DB / 10), 3)


def in_room(samples: np.ndarray, random: Random) -> np.ndarray:
    """Add a few early reflections and a tail that dies away."""
    decay_s, noise = random.uniform(0.15, 1.2), np.random.default_rng(random.getrandbits(32))
    times = np.arange(round(min(decay_s, 0.8) * RATE)) / RATE
    response = noise.standard_normal(len(times)) * 10 ** (-3 * times / decay_s)
    response[noise.integers(20, 400, 4)] *= random.uniform(1, 8)
    response = lfilter([1], [1, -random.uniform(0, 0.7)], response)
    response *= 10 ** (random.uniform(-14, 10) / 20) / np.linalg.norm(response)
    response[0] = 1
    return fftconvolve(samples, response)[: len(samples)]


def with_background(samples: np.ndarray, random: Random) -> np.ndarray:
    fault = FAULTS[random.choice(("hiss", "hiss", "hum", "music"))]
    mixed = fault.make(Recording(Audio(samples, RATE)), random).audio.samples
    return samples + (mixed - samples) * 10 ** (random.uniform(-25, 0) / 20)


def filtered(samples: np.ndarray, random: Random) -> np.ndarray:
    """Tilt the spectrum, and cut the lowest frequencies as a telephone or a small loudspeaker does."""
    tilted = lfilter([1, random.uniform(-0.8, 0.8)], 1, samples)
    return lfilter(*butter(2, random.uniform(40, 350), "high", fs=RATE), tilted)


def with_gaps(samples: np.ndarray, random: Random) -> np.ndarray:
    return FAULTS["lost-packets"].make(Recording(Audio(samples, RATE)), random).audio.samples


def example(clips: Sequence[np.ndarray], random: Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a spectrogram, the mask of its frames with two voices, and the mask of those to learn from."""
    voice, speed = random.choice(clips), random.choice(SPEEDS)
    samples = excerpt(voice, speed, random)
    both = np.zeros(EXAMPLE_SAMPLES // FRAME_SAMPLES, bool)
    if random.random() < 0.45:
        other = (voice, speed) if random.random() < 0.4 else (random.choice(clips), random.choice(SPEEDS))
        second = excerpt(*other, random)
        both = sounding(samples) & sounding(second)
        samples = samples + second * 10 ** (random.uniform(*SECOND_VOICE_DB) / 20)
    for change, chance in ((in_room, 0.1 if both.any() else 0.55), (filtered, 0.4)):
        samples = change(samples, random) if random.random() < chance else samples
    for change, chance in ((with_background, 0.3), (with_gaps, 0.08)):
        quiet = (samples / max(10 * np.abs(samples).max(), 1e-9)).astype(np.float32)
        samples = change(quiet, random) if quiet.any() and random.random() < chance else quiet
    is_clear = both | ~maximum_filter1d(both, 2 * CONTEXT + 1)
    return spectrogram(frames_of(Audio(samples, RATE)))[: len(both)], both, is_clear


class Fitting:
    def __init__(self) -> None:
        torch.manual_seed(0)
        layers: list[nn.Module] = []
        inputs = 1
        for outputs, *kernel in LAYERS:
            layers += [nn.Conv2d(inputs, outputs, kernel, (1, 2)), nn.BatchNorm2d(outputs), nn.ReLU()]
            inputs = outputs
        self.network = nn.Sequential(*layers, nn.Conv2d(inputs, 1, 1)).to(memory_format=torch.channels_last)
        self.optimiser = torch.optim.AdamW(self.network.parameters(), weight_decay=0.05)
        self.schedule = torch.optim.lr_scheduler.OneCycleLR(self.optimiser, 5e-3, STEPS, pct_start=0.1)

    def step(self, clips: Sequence[np.ndarray], random: Random) -> float:
        examples = [example(clips, random) for _ in range(BATCH)]
        spectra, both, is_clear = (torch.from_numpy(np.stack(part)) for part in zip(*examples, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            nats = self.network(nn.functional.pad(spectra, (0, 0, CONTEXT, CONTEXT), value=-1)[:, None])
        loss = nn.functional.binary_cross_entropy_with_logits(
            nats.flatten(1)[is_clear].float(), both[is_clear].float()
        )
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.schedule.step()
        return loss.item()

    def save(self) -> None:
        """Store the convolutions, each with the normalisation after it folded in."""
        *hidden, last = self.network.eval()
        fused = map(nn.utils.fuse_conv_bn_eval, hidden[::3], hidden[1::3])
        weights = nn.Sequential(*fused, last).state_dict()
        save_file({name: values.half().contiguous() for name, values in weights.items()}, WEIGHTS)


def main() -> None:
    clips, fitting = voices(list(recordings(*folders(__doc__)))), Fitting()
    for step in range(STEPS):
        fitting.step(clips, Random(step))
    fitting.save()


if __name__ == "__main__":
    main()
