"""The phoneme listener: a CTC model, which has no language prior to repair a word with."""

import json
from collections.abc import Sequence
from dataclasses import replace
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
from evalkit.listeners.phonemes.frames import PhoneFrames, Vocabulary
from evalkit.listeners.phonemes.head import ENGLISH_HEAD, MANDARIN_HEAD, PhonemeHead, fits
from evalkit.listeners.phonemes.letters import with_letters
from evalkit.listeners.phonemes.network import PhonemeNetwork
from evalkit.listeners.phonemes.scores import score_words
from evalkit.listeners.phonemes.sounds import ENGLISH, MANDARIN
from evalkit.listeners.phonemes.voicing import Voicing
from evalkit.listeners.roles import Asked
from evalkit.readings import PhonemeReading
from evalkit.text.mandarin.phones import nearest_english
from evalkit.text.tokenized import TokenizedText, Word

LONGEST_S = 30.0
ENOUGH_SOUNDS = 30
"""A vocabulary that covers fewer English phones holds letters or words."""


class PhonemeListener:
    """Any hub CTC phoneme model, or evalkit's own heads when the checkpoint is their base."""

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
        self._has_heads = fits(checkpoint)
        self.revision += head_revision() * self._has_heads
        self._vocabulary = Vocabulary(self._tokens, blank=config.pad_token_id)
        if not self._has_heads and len(self._vocabulary.sounds) < ENOUGH_SOUNDS:
            raise ModelError(
                f"cannot use {self.name}: its vocab.json holds neither IPA nor ARPAbet phonemes."
            )
        heads = [PhonemeHead.trained(design) for design in (ENGLISH_HEAD, MANDARIN_HEAD) if self._has_heads]
        self._network = PhonemeNetwork(model, extractor, heads)

    @property
    def identity(self) -> dict[str, Any]:
        precision = str(self._network.precision).removeprefix("torch.")
        return {"model": self.name, "revision": self.revision, "dtype": precision}

    def gpu_bytes(self) -> int:
        return sum(weights.nbytes for weights in self._network.parameters())

    def move(self, device: torch.device, precision: torch.dtype = torch.float32) -> None:
        self._network.move(device, precision)

    @deterministic()
    @torch.inference_mode()
    def read(self, clips: Sequence[Asked]) -> list[list[PhonemeReading]]:
        """A reading for each text of each clip."""
        pieces = [split_at_pauses(speech, LONGEST_S) for speech, _ in clips]
        heard = iter(self._network.listen([piece.samples for own in pieces for piece in own]))
        return [
            self._read_clip(
                speech, texts, [torch.cat(side) for side in zip(*islice(heard, len(own)), strict=True)]
            )
            for (speech, texts), own in zip(clips, pieces, strict=True)
        ]

    def _read_clip(
        self, speech: Speech, texts: Sequence[TokenizedText], outputs: Sequence[Tensor]
    ) -> list[PhonemeReading]:
        own, *heads = outputs
        mandarin = texts[0].is_mandarin
        if heads:
            frames = (
                PhoneFrames.of_head(MANDARIN, heads[1])
                if mandarin
                else PhoneFrames.of_head(ENGLISH, heads[0])
            )
        else:
            frames = self._vocabulary.frames(own)
        frames = replace(frames, frame_s=speech.duration_s / len(own), offset_s=speech.offset_s)
        voicing, tones = Voicing(speech.samples), not heads and self._vocabulary.marks_tones
        readings = []
        for text in texts:
            if reason := _cannot_judge(text):
                readings.append(PhonemeReading(frames.tokens, tones, abstained=reason, mandarin=mandarin))
                continue
            spoken = (
                [_in_english_phones(word) for word in text.words] if mandarin and not heads else text.words
            )
            reading = replace(score_words(frames, spoken, voicing), marks_tones=tones, mandarin=mandarin)
            readings.append(
                with_letters(reading, own, self._tokens, text) if heads and not mandarin else reading
            )
        return readings


def _in_english_phones(word: Word) -> Word:
    return replace(word, pronunciations=tuple(map(nearest_english, word.pronunciations)), guessed=True)


def _cannot_judge(text: TokenizedText) -> str | None:
    if not (text.is_english or text.is_mandarin):
        return "it judges English and Mandarin only"
    if not text.words:
        return "the text has no words"
    unknown = [word.written for word in text.words if not word.pronunciations]
    tolerated = len(text.words) - 1 if text.is_mandarin else 0
    return f"no pronunciation for {unknown[0]}" if len(unknown) > tolerated else None
