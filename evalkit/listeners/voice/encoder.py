"""Resemblyzer's speaker encoder (Resemble AI, Apache-2.0): an LSTM over mel power."""

from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d
from torch import nn
from torchaudio.transforms import MelSpectrogram

from evalkit.audio.embeddings import pack, unit
from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.voice.contrast import odd_part
from evalkit.readings import VoiceContrast, VoiceReading

BANDS, WIDTH, LAYERS = 40, 256, 3
FRAMES_PER_S = 100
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
BATCH = 64


class Encoder(nn.Module):
    def __init__(self, weights: Path) -> None:
        super().__init__()
        self.lstm = nn.LSTM(BANDS, WIDTH, LAYERS, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)
        state = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]
        self.load_state_dict({name: state[name] for name in self.state_dict()})
        self.mel = MelSpectrogram(
            RATE, RATE // 40, hop_length=RATE // FRAMES_PER_S, n_mels=BANDS, norm="slaney", mel_scale="slaney"
        )

    def forward(self, speech: Speech) -> VoiceReading:
        mel, times_s = self._spoken(speech)
        starts, windows = self._windows(mel, WINDOW, HOP)
        embedding, contrast = pack(windows.sum(0)), None
        if len(mel) >= SHORTEST_CONTRASTED:
            width = min(WINDOW, int(len(mel) * WINDOW_SHARE))
            if width < WINDOW or len(mel) < 3 * WINDOW:
                starts, windows = self._windows(mel, width, HOP // 2)
            contrast = self._contrast(mel, times_s, *odd_part(windows, starts, width))
        return VoiceReading(embedding, len(mel) / FRAMES_PER_S, contrast)

    def _spoken(self, speech: Speech) -> tuple[torch.Tensor, np.ndarray]:
        """The frames that hold speech, and when each is."""
        mel = self.mel(torch.from_numpy(speech.samples).to(self.linear.weight.device)).T
        power = mel.sum(1).cpu().numpy()
        kept = np.flatnonzero(
            maximum_filter1d(power >= np.percentile(power, 95) * SILENCE_BELOW, KEPT_AROUND)
        )
        own_power = float(np.mean(speech.samples**2)) * len(power) / len(kept)
        return mel[kept] * (POWER / max(own_power, 1e-20)), speech.offset_s + kept / FRAMES_PER_S

    def _windows(self, mel: torch.Tensor, width: int, hop: int) -> tuple[np.ndarray, np.ndarray]:
        """Evenly spaced from end to end: their first frames, and their embeddings."""
        spare = max(len(mel) - width, 0)
        starts = np.linspace(0, spare, -(-spare // hop) + 1).round().astype(int)
        embeddings = []
        for first in range(0, len(starts), BATCH):
            batch = torch.stack([mel[start : start + width] for start in starts[first : first + BATCH]])
            embeddings.append(self.linear(self.lstm(batch)[0][:, -1]).relu().cpu().numpy())
        return starts, unit(np.concatenate(embeddings))

    def _contrast(
        self, mel: torch.Tensor, times_s: np.ndarray, part: slice, rest: list[slice]
    ) -> VoiceContrast:
        """Each side is heard again in the longer windows that the encoder is best with."""
        sides = mel[part], torch.cat([mel[piece] for piece in rest])
        one, other = (unit(self._windows(side, FULL_WINDOW, FULL_WINDOW // 2)[1].sum(0)) for side in sides)
        start_s, end_s = (round(max(float(at), 0.0), 2) for at in times_s[part][[0, -1]])
        lengths_s = len(sides[0]) / FRAMES_PER_S, len(sides[1]) / FRAMES_PER_S
        return VoiceContrast(start_s, end_s, round(float(one @ other), 4), lengths_s)
