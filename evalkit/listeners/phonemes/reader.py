"""From a CTC model's output to readings. It needs no model, so a worker process can do it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from evalkit.listeners.phonemes.frames import PhoneFrames, Vocabulary
from evalkit.listeners.phonemes.letters import with_letters
from evalkit.listeners.phonemes.scores import score_words
from evalkit.listeners.phonemes.voicing import Voicing
from evalkit.listeners.roles import Asked
from evalkit.readings import PhonemeReading, require_finite
from evalkit.text.language import Language
from evalkit.text.language_table import PRONOUNCED_LANGUAGES, find_language
from evalkit.text.tokenized import TokenizedText
from evalkit.text.tokens import Word


@dataclass(frozen=True)
class ClipOutputs:
    clip: Asked
    outputs: Sequence[np.ndarray]
    """Log-probabilities of the model's own tokens, and then of its head's if it has one."""


def read_clip(vocabulary: Vocabulary, heard: ClipOutputs) -> list[PhonemeReading]:
    """Score each of a clip's texts, which are all in one language, against the model's output."""
    speech, texts = heard.clip
    require_finite([output.max() for output in heard.outputs], "the phoneme model's output")
    model_logp, *head_logp = map(torch.from_numpy, heard.outputs)
    language = find_language(texts[0].language)
    frames = (
        PhoneFrames.of_head(language.phone_set, *head_logp) if head_logp else vocabulary.frames(model_logp)
    )
    frames = replace(frames, frame_s=speech.duration_s / len(model_logp), offset_s=speech.offset_s)
    voicing = Voicing(speech.samples)
    marks_tones = not head_logp and vocabulary.marks_tones

    def read(text: TokenizedText) -> PhonemeReading:
        if reason := _why_abstain(text, language):
            return PhonemeReading(frames.tokens, marks_tones, abstained=reason)
        words = text.words if head_logp else [_in_common_phones(word, language) for word in text.words]
        reading = score_words(frames, words, voicing)
        if head_logp and language.is_checked_by_letters:
            return with_letters(reading, model_logp, vocabulary.tokens, text)
        return reading

    return [replace(read(text), marks_tones=marks_tones, language=language.code) for text in texts]


def _in_common_phones(word: Word, language: Language) -> Word:
    """Rewrite a word for a model with no head. An approximated pronunciation counts as guessed."""
    if (to_common := language.phone_set.to_common) is None:
        return word
    return replace(word, pronunciations=tuple(map(to_common, word.pronunciations)), guessed=True)


def _why_abstain(text: TokenizedText, language: Language) -> str | None:
    if not language.has_pronunciations:
        return f"it judges {' and '.join(one.name for one in PRONOUNCED_LANGUAGES)} only"
    if not text.words:
        return "the text has no words"
    unknown = [word.written for word in text.words if not word.pronunciations]
    tolerated = len(text.words) - 1 if language.skips_foreign_words else 0
    return f"no pronunciation for {unknown[0]}" if len(unknown) > tolerated else None
