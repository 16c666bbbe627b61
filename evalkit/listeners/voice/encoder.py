"""Resemblyzer's speaker encoder (Resemble AI, Apache-2.0): an LSTM over mel power."""

from collections.abc import Sequence
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torchaudio.transforms import MelSpectrogram

from evalkit.audio.embeddings import pack, unit
from evalkit.audio.sliding import moving_min, percentile
from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.batches import Batcher
from evalkit.listeners.checkpoints import require_weights
from evalkit.listeners.voice.contrast import most_different_part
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
"""The largest share of a short clip that a window covers, so that each half of the clip holds one."""
BATCH_FRAMES = {"cpu": 4_000, "cuda": 100_000}

_Windows = tuple[np.ndarray, np.ndarray]
"""The first frame of each window, and its embedding."""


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
        mels, times_s = zip(*map(_speech_frames, speeches, spectrograms), strict=True)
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
        """Compute the spectrograms in one pass, with the clips end to end and each on a frame boundary."""
        padded = [np.pad(speech.samples, FRAME // 2, "reflect") for speech in speeches]
        padded = [np.pad(samples, (0, -len(samples) % STEP)) for samples in padded]
        waves = torch.from_numpy(np.concatenate(padded)).to(self.linear.weight.device)
        mel = self.mel(waves).T.contiguous().cpu().numpy()
        starts = accumulate((len(samples) // STEP for samples in padded), initial=0)
        return [mel[at : at + _frames(speech)] for speech, at in zip(speeches, starts, strict=False)]

    def _windows(self, requests: Sequence[tuple[np.ndarray, int, int]]) -> list[_Windows]:
        """Embed evenly spaced windows from end to end of each spectrogram, given with its width and hop."""
        starts, windows = [], []
        for mel, width, hop in requests:
            spare = max(len(mel) - width, 0)
            starts.append(np.linspace(0, spare, -(-spare // hop) + 1).round().astype(int))
            windows += [mel[start : start + width] for start in starts[-1].tolist()]
        embeddings = iter(self._batcher().map(self._embed, windows, list(map(len, windows))))
        return [
            (clip_starts, unit(np.stack(list(islice(embeddings, len(clip_starts))))))
            for clip_starts in starts
        ]

    def _embed(self, windows: list[np.ndarray]) -> list[np.ndarray]:
        """Embed a batch of windows. An LSTM's state does not depend on the padding that follows it."""
        padded = np.zeros((len(windows), max(map(len, windows)), BANDS), dtype=np.float32)
        for row, window in zip(padded, windows, strict=True):
            row[: len(window)] = window
        states = self.lstm(torch.from_numpy(padded).to(self.linear.weight.device))[0]
        last = states[range(len(windows)), [len(window) - 1 for window in windows]]
        return list(self.linear(last).relu().cpu().numpy())

    def _contrasts(
        self, mels: Sequence[np.ndarray], times_s: Sequence[np.ndarray], whole: Sequence[_Windows]
    ) -> dict[int, VoiceContrast]:
        """Compare the most different part of each clip with its rest, for the clips that are long enough.

        The result is by clip index. Both sides are embedded again, in longer windows.
        """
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
            parts[index], rest = most_different_part(windows, starts, width)
            sides += [mels[index][parts[index]], np.concatenate([mels[index][piece] for piece in rest])]
        embedded = self._windows([(side, FULL_WINDOW, FULL_WINDOW // 2) for side in sides])
        contrasts = {}
        for at, (index, part) in zip(range(0, len(sides), 2), parts.items(), strict=True):
            one, other = (unit(windows.sum(0)) for _, windows in embedded[at : at + 2])
            start_s, end_s = (round(max(float(time_s), 0.0), 2) for time_s in times_s[index][part][[0, -1]])
            lengths_s = len(sides[at]) / FRAMES_PER_S, len(sides[at + 1]) / FRAMES_PER_S
            contrasts[index] = VoiceContrast(start_s, end_s, round(float(one @ other), 4), lengths_s)
        return contrasts


def _frames(speech: Speech) -> int:
    return len(speech.samples) // STEP + 1


def _speech_frames(speech: Speech, mel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the frames that hold speech, at a fixed level, and the time of each."""
    power = mel.sum(1)
    kept = np.flatnonzero(~moving_min(power < percentile(power, 95) * SILENCE_BELOW, KEPT_AROUND))
    speech_power = float(np.mean(speech.samples**2)) * len(power) / len(kept)
    return mel[kept] * (POWER / max(speech_power, 1e-20)), speech.offset_s + kept / FRAMES_PER_S
