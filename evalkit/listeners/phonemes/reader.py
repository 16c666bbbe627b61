"""From a CTC model's output to readings. It needs no model, so a worker process can do it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from evalkit.listeners.phonemes.frames import PhoneFrames, Vocabulary
from evalkit.listeners.phonemes.letters import with_letters
from evalkit.listeners.phonemes.scores import score_words
from evalkit.listeners.phonemes.sounds import ENGLISH, MANDARIN
from evalkit.listeners.phonemes.voicing import Voicing
from evalkit.listeners.roles import Asked
from evalkit.readings import PhonemeReading, require_finite
from evalkit.text.mandarin.phones import nearest_english
from evalkit.text.tokenized import TokenizedText, Word


@dataclass(frozen=True)
class Heard:
    clip: Asked
    outputs: Sequence[np.ndarray]
    """Log-probabilities of the model's own tokens, and then of its head's if it has one."""


def read_clip(vocabulary: Vocabulary, heard: Heard) -> list[PhonemeReading]:
    speech, texts = heard.clip
    require_finite([output.max() for output in heard.outputs], "the phoneme model's output")
    own, *heads = map(torch.from_numpy, heard.outputs)
    mandarin = texts[0].is_mandarin
    frames = (
        PhoneFrames.of_head(MANDARIN if mandarin else ENGLISH, *heads) if heads else vocabulary.frames(own)
    )
    frames = replace(frames, frame_s=speech.duration_s / len(own), offset_s=speech.offset_s)
    voicing, tones = Voicing(speech.samples), not heads and vocabulary.marks_tones
    readings = []
    for text in texts:
        if reason := _cannot_judge(text):
            readings.append(PhonemeReading(frames.tokens, tones, abstained=reason, mandarin=mandarin))
            continue
        spoken = [_in_english_phones(word) for word in text.words] if mandarin and not heads else text.words
        reading = replace(score_words(frames, spoken, voicing), marks_tones=tones, mandarin=mandarin)
        readings.append(
            with_letters(reading, own, vocabulary.tokens, text) if heads and not mandarin else reading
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
