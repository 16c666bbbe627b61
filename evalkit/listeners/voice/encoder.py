"""Resemblyzer's speaker encoder (Resemble AI, Apache-2.0): an LSTM over mel power."""

from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d
from torch import nn
from torchaudio.transforms import MelSpectrogram

from evalkit.audio.embeddings import pack, unit
from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.batches import Batcher
from evalkit.listeners.checkpoints import require_weights
from evalkit.listeners.voice.contrast import odd_part
from evalkit.readings import VoiceContrast, VoiceReading, require_finite

BANDS, WIDTH, LAYERS = 40, 256, 3
FRAMES_PER_S = 100
FRAME, STEP = RATE // 40, RATE // FRAMES_PER_S
POWER = 3e-3
"""The speech's mean power. The input is not logarithmic, so level matters."""
SILENCE_BELOW = 1e-3
KEPT_AROUND = 7
# In frames of speech.
WINDOW, HOP = 120, 40
FULL_WINDOW = 160
SHORTEST_CONTRASTED = 160
WINDOW_SHARE = 0.42
"""Of a short clip, so that its two halves each hold a window."""
BATCH_FRAMES = {"cpu": 4_000, "cuda": 100_000}

_Windows = tuple[np.ndarray, np.ndarray]
"""Their first frames, and their embeddings."""


class Encoder(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.lstm = nn.LSTM(BANDS, WIDTH, LAYERS, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)
        state = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]
        require_weights(str(weights), self.state_dict().keys() - state.keys())
        self.load_state_dict({name: state[name] for name in self.state_dict()})
        self.mel = MelSpectrogram(
            RATE, FRAME, hop_length=STEP, n_mels=BANDS, center=False, norm="slaney", mel_scale="slaney"
        )

    def forward(self, speeches: Sequence[Speech]) -> list[VoiceReading]:
        spectrograms = self._batcher().map(self._mels, speeches, list(map(_frames, speeches)))
        mels, times_s = zip(*map(_spoken, speeches, spectrograms), strict=True)
        whole = self._windows([(mel, WINDOW, HOP) for mel in mels])
        require_finite([windows.max() for _, windows in whole], "the speaker embedding")
        contrasts = self._contrasts(mels, times_s, whole)
        return [
            VoiceReading(pack(windows.sum(0)), len(mel) / FRAMES_PER_S, contrasts.get(index))
            for index, (mel, (_, windows)) in enumerate(zip(mels, whole, strict=True))
        ]

    def _batcher(self) -> Batcher:
        return Batcher(BATCH_FRAMES[self.linear.weight.device.type])

    def _mels(self, speeches: Sequence[Speech]) -> list[np.ndarray]:
        """In one pass over the clips end to end, each with its own edges and on a frame's boundary."""
        padded = [np.pad(speech.samples, FRAME // 2, "reflect") for speech in speeches]
        padded = [np.pad(own, (0, -len(own) % STEP)) for own in padded]
        waves = torch.from_numpy(np.concatenate(padded)).to(self.linear.weight.device)
        mel = self.mel(waves).T.contiguous().cpu().numpy()
        starts = accumulate((len(own) // STEP for own in padded), initial=0)
        return [mel[at : at + _frames(own)] for own, at in zip(speeches, starts, strict=False)]

    def _windows(self, asked: Sequence[tuple[np.ndarray, int, int]]) -> list[_Windows]:
        """For each spectrogram, width and hop: windows that are evenly spaced from end to end."""
        starts, windows = [], []
        for mel, width, hop in asked:
            spare = max(len(mel) - width, 0)
            starts.append(np.linspace(0, spare, -(-spare // hop) + 1).round().astype(int))
            windows += [mel[start : start + width] for start in starts[-1].tolist()]
        embeddings = iter(self._batcher().map(self._embed, windows, list(map(len, windows))))
        return [(own, unit(np.stack(list(islice(embeddings, len(own)))))) for own in starts]

    def _embed(self, windows: list[np.ndarray]) -> list[np.ndarray]:
        """An LSTM's state does not depend on the padding that follows it."""
        padded = np.zeros((len(windows), max(map(len, windows)), BANDS), dtype=np.float32)
        for row, window in zip(padded, windows, strict=True):
            row[: len(window)] = window
        states = self.lstm(torch.from_numpy(padded).to(self.linear.weight.device))[0]
        last = states[range(len(windows)), [len(window) - 1 for window in windows]]
        return list(self.linear(last).relu().cpu().numpy())

    def _contrasts(
        self, mels: Sequence[np.ndarray], times_s: Sequence[np.ndarray], whole: Sequence[_Windows]
    ) -> dict[int, VoiceContrast]:
        """By index, for the clips that are long enough. Each side is heard again in longer windows."""
        widths = {
            index: min(WINDOW, int(len(mel) * WINDOW_SHARE))
            for index, mel in enumerate(mels)
            if len(mel) >= SHORTEST_CONTRASTED
        }
        short = [index for index in widths if len(mels[index]) < 3 * WINDOW]
        finer = dict(zip(short, self._windows([(mels[i], widths[i], HOP // 2) for i in short]), strict=True))
        parts, sides = {}, []
        for index, width in widths.items():
            starts, windows = finer.get(index, whole[index])
            parts[index], rest = odd_part(windows, starts, width)
            sides += [mels[index][parts[index]], np.concatenate([mels[index][piece] for piece in rest])]
        heard = self._windows([(side, FULL_WINDOW, FULL_WINDOW // 2) for side in sides])
        contrasts = {}
        for at, (index, part) in zip(range(0, len(sides), 2), parts.items(), strict=True):
            one, other = (unit(windows.sum(0)) for _, windows in heard[at : at + 2])
            start_s, end_s = (round(max(float(own), 0.0), 2) for own in times_s[index][part][[0, -1]])
            lengths_s = len(sides[at]) / FRAMES_PER_S, len(sides[at + 1]) / FRAMES_PER_S
            contrasts[index] = VoiceContrast(start_s, end_s, round(float(one @ other), 4), lengths_s)
        return contrasts


def _frames(speech: Speech) -> int:
    return len(speech.samples) // STEP + 1


def _spoken(speech: Speech, mel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames that hold speech, and when each is."""
    power = mel.sum(1)
    kept = np.flatnonzero(maximum_filter1d(power >= np.percentile(power, 95) * SILENCE_BELOW, KEPT_AROUND))
    own_power = float(np.mean(speech.samples**2)) * len(power) / len(kept)
    return mel[kept] * (POWER / max(own_power, 1e-20)), speech.offset_s + kept / FRAMES_PER_S
