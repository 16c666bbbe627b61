"""The phoneme listener: a CTC model, which has no language prior to repair a word with."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoFeatureExtractor, AutoModelForCTC
from transformers.utils import cached_file

from evalkit.audio.speech import Speech, split_at_pauses
from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, head_revision, loading
from evalkit.listeners.determinism import deterministic
from evalkit.listeners.panels import Asked
from evalkit.listeners.phonemes import head as phoneme_head
from evalkit.listeners.phonemes.ctc import place_words
from evalkit.listeners.phonemes.frames import PhoneFrames, Vocabulary
from evalkit.listeners.phonemes.network import PhonemeNetwork
from evalkit.listeners.phonemes.scores import score_words
from evalkit.readings import PhonemeReading
from evalkit.text.tokenized import TokenizedText

LONGEST_S = 30.0
ENOUGH_SOUNDS = 30
"""A vocabulary that covers fewer English phones holds letters or words."""


class PhonemeListener:
    """Any hub CTC phoneme model, or evalkit's own head when the checkpoint is that head's base."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.name = checkpoint.name
        self.revision = checkpoint.revision
        with loading(self.name):
            where: dict[str, Any] = {"revision": checkpoint.hub_revision}
            extractor = AutoFeatureExtractor.from_pretrained(self.name, **where)
            model = AutoModelForCTC.from_pretrained(self.name, dtype=torch.float32, **where).eval()
            ids = json.loads(Path(str(cached_file(self.name, "vocab.json", **where))).read_bytes())
            by_id = {index: token for token, index in ids.items()}
        config = model.config
        self._tokens = [by_id.get(index, "<unk>") for index in range(config.vocab_size)]
        self._head: phoneme_head.PhonemeHead | None = None
        if phoneme_head.fits(checkpoint):
            self._head = phoneme_head.PhonemeHead.trained()
            self.revision += head_revision()
            self._vocabulary = Vocabulary(phoneme_head.TOKENS, blank=0)
        else:
            self._vocabulary = Vocabulary(self._tokens, blank=config.pad_token_id)
        if len(self._vocabulary.sounds) < ENOUGH_SOUNDS:
            raise ModelError(
                f"cannot use {self.name}: its vocab.json holds neither IPA nor ARPAbet phonemes."
            )
        self._network = PhonemeNetwork(model, extractor, self._head)

    @property
    def identity(self) -> dict[str, Any]:
        return {"model": self.name, "revision": self.revision}

    def gpu_bytes(self) -> int:
        return sum(weights.nbytes for weights in self._network.parameters())

    def move(self, device: torch.device) -> None:
        self._network.move(device)

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> list[list[PhonemeReading]]:
        """A reading for each text of each clip."""
        pieces = [split_at_pauses(speech, LONGEST_S) for speech, _ in clips]
        heard = iter(self._network.listen([piece.samples for own in pieces for piece in own]))
        readings = []
        for (speech, texts), parts in zip(clips, pieces, strict=True):
            phones, own = (torch.cat(side) for side in zip(*islice(heard, len(parts)), strict=True))
            frames = self._vocabulary.frames(phones)
            readings.append([self._read_text(speech, frames, own, tokenized) for tokenized in texts])
        return readings

    def _read_text(
        self, speech: Speech, frames: PhoneFrames, own: Tensor, tokenized: TokenizedText
    ) -> PhonemeReading:
        tones = self._vocabulary.marks_tones
        if reason := _cannot_judge(tokenized):
            return PhonemeReading(frames.tokens, tones, abstained=reason)
        letters = self._letter_scores(own, tokenized) if self._head is not None else None
        words = score_words(frames, tokenized.words, letters, speech.offset_s, speech.duration_s / len(own))
        return PhonemeReading(frames.tokens, tones, words)

    def _letter_scores(self, logp: Tensor, tokenized: TokenizedText) -> list[float]:
        """The likelihood of each word's spelling, with spaces and apostrophes counted as blanks."""
        letters = {token.lower(): index for index, token in enumerate(self._tokens) if token.isalpha()}
        logp = logp.clone()
        logp[:, 0] = logp[:, [i for i in range(len(self._tokens)) if i not in letters.values()]].logsumexp(1)
        words = [
            [tuple(frozenset([letters[char]]) for char in form if char in letters) for form in word.forms]
            for word in tokenized.words
        ]
        return [round(max(place.logps), 3) for place in place_words(logp, words)]


def _cannot_judge(tokenized: TokenizedText) -> str | None:
    if not tokenized.is_english:
        return "it judges English only"
    if not tokenized.words:
        return "the text has no words"
    unknown = next((word.written for word in tokenized.words if not word.pronunciations), None)
    return f"no pronunciation for {unknown}" if unknown else None
