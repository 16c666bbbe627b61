"""From the phoneme head's output to readings. It needs no model, so a worker process can do it."""

from dataclasses import replace

import numpy as np

from evalkit.listeners.phonemes.columns import columns_for
from evalkit.listeners.phonemes.frames import PhoneFrames
from evalkit.listeners.phonemes.scores import score_words
from evalkit.listeners.phonemes.sounds import SoundMeter
from evalkit.listeners.roles import Asked
from evalkit.readings import PhonemeReading, require_finite
from evalkit.text.language import Language
from evalkit.text.language_table import find_language
from evalkit.text.phone_set import PhoneSet
from evalkit.text.tokenized import TokenizedText


def read_clip(heard: tuple[Asked, np.ndarray]) -> list[PhonemeReading]:
    """Score each of a clip's texts, which are all in one language, against the head's logits for it."""
    (speech, texts), logits = heard
    require_finite(logits.max(), "the phoneme head's output")
    language = find_language(texts[0].language)
    meter = SoundMeter(speech)

    def read(text: TokenizedText) -> PhonemeReading:
        frames = head_frames(logits, phones_open_for(text))
        frames = replace(frames, frame_s=speech.duration_s / len(logits), offset_s=speech.offset_s)
        if reason := _why_abstain(text, language):
            return PhonemeReading(frames.tokens, marks_tones=False, abstained=reason)
        return score_words(frames, text.words, meter)

    return [replace(read(text), language=language.code) for text in texts]


def phones_open_for(text: TokenizedText) -> PhoneSet:
    """Return the phones that the head may hear: the language's own, or all if the text has foreign sounds."""
    language = find_language(text.language)
    needed = {phone for word in text.words for phones in word.pronunciations for phone in phones}
    is_native = language.has_pronunciations and needed <= set(language.phone_set.phones)
    return language.phone_set if is_native else language.phone_set.with_all_phones


def head_frames(logits: np.ndarray, phone_set: PhoneSet) -> PhoneFrames:
    """Share each frame's probability among the blank and these phones. Breaking off counts as a blank."""
    logp = logits[:, columns_for(phone_set.phones)].astype(np.float64)
    logp -= logp.max(1, keepdims=True)
    logp -= np.log(np.exp(logp).sum(1, keepdims=True))
    logp[:, 0] = np.minimum(np.logaddexp(logp[:, 0], logp[:, -1]), 0.0)
    logp, broken_off = logp[:, :-1].astype(np.float32), np.exp(logp[:, -1])
    frames = PhoneFrames(phone_set, logp, tuple(range(len(logp))), (), broken_off=broken_off)
    return replace(frames, tokens=tuple(phone for _, phone in frames.greedy()))


def _why_abstain(text: TokenizedText, language: Language) -> str | None:
    if not language.has_pronunciations:
        return f"it has no pronunciations for the language {language.code}"
    if not text.words:
        return "the text has no words"
    if not any(word.pronunciations for word in text.words):
        return f"no pronunciation for {text.words[0].written}"
    return None
