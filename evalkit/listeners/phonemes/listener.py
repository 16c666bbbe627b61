"""The phoneme listener. It recognises sounds and knows no words, so it cannot correct a garbled one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch

from evalkit.audio.speech import Speech, split_at_pauses
from evalkit.listeners.batches import Batcher
from evalkit.listeners.checkpoints import Checkpoint, head_revision
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.layers.precision import float_type
from evalkit.listeners.phonemes.encoders import Encoders
from evalkit.listeners.phonemes.head import PhonemeHead
from evalkit.listeners.phonemes.head_readings import read_clip
from evalkit.listeners.roles import Asked
from evalkit.listeners.whisper.folding import frames_reached
from evalkit.listeners.whisper.listener import WINDOW_S, WhisperListener
from evalkit.readings import PhonemeReading
from evalkit.text.language_table import find_language
from evalkit.workers import spread, worker_count

BATCH_FRAMES = {"cpu": 800, "cuda": 24_000}


class PhonemeListener:
    builds_on = ("whisper",)

    def __init__(self, checkpoint: Checkpoint, whispers: Iterable[WhisperListener] = ()) -> None:
        """Load the head over this wav2vec2, and over whisper-small, which may be among `whispers`."""
        self._checkpoint = checkpoint
        self._encoders, self._head = Encoders(checkpoint, whispers), PhonemeHead.trained()
        self.whisper = self._encoders.whisper

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "model": self._checkpoint.name,
            "revision": self._checkpoint.revision + head_revision(),
            "whisper_encoder": self.whisper.encoder_fingerprint,
            "dtype": str(self._precision).removeprefix("torch."),
        }

    def gpu_bytes(self) -> int:
        return self._encoders.gpu_bytes()

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self._encoders.move(device, precision)
        self._project = self._head.to(device).projection(float_type(precision))
        self._precision, self._workers = precision, worker_count(device.type)
        self._batcher = Batcher(BATCH_FRAMES[device.type])

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> Iterator[list[PhonemeReading]]:
        """Read each text of each clip. With a GPU, worker processes score them while the caller continues."""
        pieces = [split_at_pauses(speech, WINDOW_S) for speech, _ in clips]
        inputs = [
            (piece, find_language(texts[0].language).code)
            for (_, texts), clip_pieces in zip(clips, pieces, strict=True)
            for piece in clip_pieces
        ]
        logits = iter(self.logits(inputs))
        heard = [
            ((clip, np.concatenate(list(islice(logits, len(clip_pieces))))), clip[0].duration_s)
            for clip, clip_pieces in zip(clips, pieces, strict=True)
        ]
        return spread(read_clip, heard, self._workers)

    def logits(self, inputs: Sequence[tuple[Speech, str]]) -> list[np.ndarray]:
        """Run the head on clips of at most 30 s, each given with the code of its language."""
        return self._batcher.map(
            self._logits, inputs, [frames_reached(len(speech.samples)) for speech, _ in inputs]
        )

    def _logits(self, batch: Sequence[tuple[Speech, str]]) -> list[np.ndarray]:
        speeches, languages = zip(*batch, strict=True)
        features, counts = self._encoders.features(speeches, languages)
        logits = self._head.from_projected(self._project(features).float(), counts).cpu().numpy()
        return [rows[:count] for rows, count in zip(logits, counts, strict=True)]
