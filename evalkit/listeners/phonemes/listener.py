"""The phoneme listener: a CTC model, which has no language prior to repair a word with."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoFeatureExtractor, AutoModelForCTC
from transformers.utils import cached_file

from evalkit.audio.speech import split_at_pauses
from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, head_revision, load_pretrained, loading
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.phonemes.frames import Vocabulary
from evalkit.listeners.phonemes.head import PhonemeHead, is_base_of_heads
from evalkit.listeners.phonemes.network import PhonemeNetwork
from evalkit.listeners.phonemes.reader import ClipOutputs, read_clip
from evalkit.listeners.roles import Asked
from evalkit.readings import PhonemeReading
from evalkit.text.language_table import PRONOUNCED_LANGUAGES, find_language
from evalkit.workers import spread, worker_count

LONGEST_S = 30.0
MIN_COVERED_PHONES = 30
"""A vocabulary that covers fewer of the common phones holds letters or words."""


class PhonemeListener:
    """Any hub CTC phoneme model, or evalkit's own heads when the checkpoint is their base."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name = checkpoint.name
        self.revision = checkpoint.revision
        with loading(self.name):
            where: dict[str, Any] = {"revision": checkpoint.hub_revision}
            extractor = AutoFeatureExtractor.from_pretrained(self.name, **where)
            model = load_pretrained(AutoModelForCTC, checkpoint, dtype=torch.float32).eval()
            ids = json.loads(Path(str(cached_file(self.name, "vocab.json", **where))).read_bytes())
            by_id = {index: token for token, index in ids.items()}
        config = model.config
        tokens = [by_id.get(index, "<unk>") for index in range(config.vocab_size)]
        self._has_heads = is_base_of_heads(checkpoint)
        self.revision += head_revision() * self._has_heads
        self._vocabulary = Vocabulary(tokens, blank=config.pad_token_id)
        if not self._has_heads and len(self._vocabulary.covered_phones) < MIN_COVERED_PHONES:
            raise ModelError(
                f"cannot use {self.name}: its vocab.json holds neither IPA nor ARPAbet phonemes."
            )
        phone_sets = [language.phone_set for language in PRONOUNCED_LANGUAGES] if self._has_heads else []
        heads = [PhonemeHead.trained(phone_set) for phone_set in phone_sets if phone_set.head.layers]
        self._network = PhonemeNetwork(model, extractor, heads)

    @property
    def identity(self) -> dict[str, Any]:
        precision = str(self._network.precision).removeprefix("torch.")
        return {"model": self.name, "revision": self.revision, "dtype": precision}

    def gpu_bytes(self) -> int:
        return sum(weights.nbytes for weights in self._network.parameters())

    def move(self, device: torch.device, precision: torch.dtype) -> None:
        self._network.move(device, precision)
        self._workers = worker_count(device.type)

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> Iterator[list[PhonemeReading]]:
        """Read each text of each clip. With a GPU, worker processes score them while the caller continues."""
        pieces = [split_at_pauses(speech, LONGEST_S) for speech, _ in clips]
        inputs = [
            (piece.samples, find_language(texts[0].language).phone_set.head)
            for (_, texts), clip_pieces in zip(clips, pieces, strict=True)
            for piece in clip_pieces
        ]
        outputs = iter(self._network.listen(inputs))
        heard = [
            ClipOutputs(clip, list(map(np.concatenate, zip(*islice(outputs, len(clip_pieces)), strict=True))))
            for clip, clip_pieces in zip(clips, pieces, strict=True)
        ]
        sized = [(output, output.clip[0].duration_s) for output in heard]
        return spread(partial(read_clip, self._vocabulary), sized, self._workers)
