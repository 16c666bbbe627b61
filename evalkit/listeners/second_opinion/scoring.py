"""Score texts against a second opinion's output. No model is needed, so a worker process can do it."""

from dataclasses import replace

import numpy as np
import torch

from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.listeners.phonemes.scores import score_words
from evalkit.listeners.roles import Asked
from evalkit.listeners.second_opinion.vocabulary import Vocabulary
from evalkit.readings import PhonemeReading, require_finite
from evalkit.text.phones import split_phones
from evalkit.text.tokenized import TokenizedText
from evalkit.text.tokens import Word


def score_texts(vocabulary: Vocabulary, heard: tuple[Asked, np.ndarray]) -> list[PhonemeReading]:
    """Return a reading for each of a clip's texts, given the model's log-probabilities for the clip."""
    (speech, texts), logp = heard
    require_finite(logp.max(), "the phoneme model's output")
    frames = vocabulary.frames(torch.from_numpy(logp))
    frames = replace(frames, frame_s=speech.duration_s / len(logp), offset_s=speech.offset_s)
    return [replace(_score(frames, text), marks_tones=vocabulary.marks_tones) for text in texts]


def _score(frames: PhoneFrames, text: TokenizedText) -> PhonemeReading:
    """Score one text. A word whose pronunciation is guessed is placed, but has no scores to dispute it."""
    if not any(word.pronunciations for word in text.words):
        return PhonemeReading(frames.tokens, False, abstained="no word of the text has a pronunciation")
    reading = score_words(frames, list(map(_in_common_phones, text.words)))
    words = zip(text.words, reading.words, strict=True)
    kept = (replace(phones, scores=None) if word.guessed else phones for word, phones in words)
    return replace(reading, words=tuple(kept))


def _in_common_phones(word: Word) -> Word:
    ways = (split_phones(" ".join(phones)) for phones in word.pronunciations)
    return replace(word, pronunciations=tuple(dict.fromkeys(ways)), other_readings=(), source=None)
