"""Resemblyzer's speaker encoder (Resemble AI, Apache-2.0): an LSTM over mel power."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torchaudio.transforms import MelSpectrogram

from evalkit.audio.embeddings import pack, unit
from evalkit.audio.sliding import moving_min, percentile
from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.batches import Batcher, on_device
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

_Rows = np.ndarray
"""Row indices into `mel`, the one spectrogram that holds the frames of all the clips end to end."""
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
        """Return each clip's voice reading.

        The spectrogram is never copied back from a GPU. The later steps pass indices into it instead.
        """
        mel = torch.cat(self._batcher().map(self._mels, speeches, list(map(_frames, speeches))))
        starts = np.cumsum([0, *map(_frames, speeches)])
        powers = np.split(mel.sum(1).cpu().numpy(), starts[1:-1])
        kept, gains = zip(*map(_speech_frames, speeches, powers), strict=True)
        mel *= on_device(mel.device, np.repeat(gains, np.diff(starts)).astype(np.float32))[:, None]
        rows = [start + frames for start, frames in zip(starts, kept, strict=False)]
        times_s = [one.offset_s + frames / FRAMES_PER_S for one, frames in zip(speeches, kept, strict=True)]
        whole = self._windows(mel, [(own, WINDOW, HOP) for own in rows])
        require_finite([windows.max() for _, windows in whole], "the speaker embedding")
        contrasts = self._contrasts(mel, rows, times_s, whole)
        return [
            VoiceReading(pack(windows.sum(0)), len(own) / FRAMES_PER_S, contrasts.get(index))
            for index, (own, (_, windows)) in enumerate(zip(rows, whole, strict=True))
        ]

    def _batcher(self) -> Batcher:
        return Batcher(BATCH_FRAMES[self.linear.weight.device.type])

    def _mels(self, speeches: Sequence[Speech]) -> list[Tensor]:
        """Compute the spectrograms in one pass, with the clips end to end and each on a frame boundary."""
        edge = FRAME // 2
        starts = np.cumsum([0, *(ceil((len(speech.samples) + FRAME) / STEP) for speech in speeches)])
        device = self.linear.weight.device
        waves = torch.zeros(starts[-1] * STEP, pin_memory=device.type == "cuda")
        for speech, start in zip(speeches, starts, strict=False):
            padded = np.pad(speech.samples, edge, "reflect")
            waves.numpy()[start * STEP :][: len(padded)] = padded
        mel = self.mel(waves.to(device, non_blocking=True)).T
        return [mel[at : at + _frames(speech)] for speech, at in zip(speeches, starts, strict=False)]

    def _windows(self, mel: Tensor, requests: Sequence[tuple[_Rows, int, int]]) -> list[_Windows]:
        """Cover each stretch of speech with evenly spaced windows, and return their starts and embeddings.

        A request holds the stretch's rows of `mel`, the windows' width, and the largest step between them.
        """
        starts, windows = [], []
        for rows, width, hop in requests:
            spare = max(len(rows) - width, 0)
            starts.append(np.linspace(0, spare, -(-spare // hop) + 1).round().astype(int))
            windows += [rows[start : start + width] for start in starts[-1].tolist()]
        embeddings = iter(self._batcher().map(partial(self._embed, mel), windows, list(map(len, windows))))
        return [(own, np.array(list(islice(embeddings, len(own))))) for own in starts]

    def _embed(self, mel: Tensor, windows: list[_Rows]) -> list[np.ndarray]:
        """Embed a batch of windows. An LSTM's state does not depend on the padding that follows it."""
        lengths = np.array(list(map(len, windows)))
        padded = np.zeros((len(windows), lengths.max()), dtype=np.int64)
        padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(windows)
        states = self.lstm(mel[on_device(mel.device, padded)])[0]
        row, last = on_device(mel.device, [np.arange(len(windows)), lengths - 1])
        return list(unit(self.linear(states[row, last]).relu().cpu().numpy()))

    def _contrasts(
        self, mel: Tensor, rows: Sequence[_Rows], times_s: Sequence[np.ndarray], whole: Sequence[_Windows]
    ) -> dict[int, VoiceContrast]:
        """Compare the most different part of each clip with its rest, for the clips that are long enough.

        The result is by clip index. Both sides are embedded again, in longer windows.
        """
        widths = {
            index: min(WINDOW, int(len(own) * WINDOW_SHARE))
            for index, own in enumerate(rows)
            if len(own) >= SHORTEST_CONTRASTED
        }
        short = [index for index in widths if len(rows[index]) < 3 * WINDOW]
        requests = [(rows[index], widths[index], HOP // 2) for index in short]
        finer = dict(zip(short, self._windows(mel, requests), strict=True))
        parts, sides = {}, []
        for index, width in widths.items():
            starts, windows = finer.get(index, whole[index])
            parts[index], rest = most_different_part(windows, starts, width)
            sides += [rows[index][parts[index]], np.concatenate([rows[index][piece] for piece in rest])]
        embedded = self._windows(mel, [(side, FULL_WINDOW, FULL_WINDOW // 2) for side in sides])
        contrasts = {}
        for at, (index, part) in zip(range(0, len(sides), 2), parts.items(), strict=True):
            one, other = (unit(windows.sum(0)) for _, windows in embedded[at : at + 2])
            start_s, end_s = (round(max(float(time_s), 0.0), 2) for time_s in times_s[index][part][[0, -1]])
            lengths_s = len(sides[at]) / FRAMES_PER_S, len(sides[at + 1]) / FRAMES_PER_S
            contrasts[index] = VoiceContrast(start_s, end_s, round(float(one @ other), 4), lengths_s)
        return contrasts


def _frames(speech: Speech) -> int:
    return len(speech.samples) // STEP + 1


def _speech_frames(speech: Speech, power: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the frames whose power shows speech, and the gain that brings them to `POWER`."""
    kept = np.flatnonzero(~moving_min(power < percentile(power, 95) * SILENCE_BELOW, KEPT_AROUND))
    speech_power = float(speech.samples @ speech.samples) / len(speech.samples) * len(power) / len(kept)
    return kept, POWER / max(speech_power, 1e-20)
