"""Hear clips with a hub CTC model whose tokens are IPA or ARPAbet, in the common phones of all languages."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch

from evalkit.audio.speech import split_at_pauses
from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, loading
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.roles import Asked
from evalkit.listeners.second_opinion.ctc_network import open_ctc_network
from evalkit.listeners.second_opinion.scoring import score_texts
from evalkit.listeners.second_opinion.vocabulary import Vocabulary
from evalkit.listeners.weights import read_settings
from evalkit.readings import PhonemeReading
from evalkit.workers import spread, worker_count

LONGEST_S = 30.0
MIN_COVERED_PHONES = 30
"""A vocabulary that covers fewer of the common phones holds letters or words."""


class SecondOpinionListener:
    builds_on = ("phonemes",)

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint, name = checkpoint, checkpoint.name
        config = read_settings(checkpoint)
        with loading(name):
            by_id = {index: token for token, index in read_settings(checkpoint, "vocab.json").items()}
            tokens = [by_id.get(index, "<unk>") for index in range(config["vocab_size"])]
            self._vocabulary = Vocabulary(tokens, blank=config["pad_token_id"])
        if len(self._vocabulary.covered_phones) < MIN_COVERED_PHONES:
            raise ModelError(f"cannot use {name}: its vocab.json holds neither IPA nor ARPAbet phonemes.")
        self._network = open_ctc_network(checkpoint)
        self._workers = 0

    @property
    def identity(self) -> dict[str, Any]:
        precision = str(self._network.precision).removeprefix("torch.")
        return {"model": self._checkpoint.name, "revision": self._checkpoint.revision, "dtype": precision}

    def gpu_bytes(self) -> int:
        return self._network.gpu_bytes()

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self._network.move(device, precision)
        self._workers = worker_count(device.type)

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> Iterator[list[PhonemeReading]]:
        """Read each text of each clip. With a GPU, worker processes score them."""
        pieces = [split_at_pauses(speech, LONGEST_S) for speech, _ in clips]
        outputs = iter(self._network.listen([piece for of_clip in pieces for piece in of_clip]))
        heard = [
            ((clip, np.concatenate(list(islice(outputs, len(of_clip))))), clip[0].duration_s)
            for clip, of_clip in zip(clips, pieces, strict=True)
        ]
        return spread(partial(score_texts, self._vocabulary), heard, self._workers)
