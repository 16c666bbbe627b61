"""Readings built from transcripts and phoneme strings, by the code that the listeners use for them."""

from dataclasses import replace

import numpy as np
import torch

from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.phonemes.head import COLUMNS
from evalkit.listeners.phonemes.head_readings import head_frames, phones_open_for
from evalkit.listeners.phonemes.scores import score_words
from evalkit.listeners.second_opinion.scoring import score_texts
from evalkit.listeners.second_opinion.vocabulary import Vocabulary
from evalkit.readings import Ending, Reading, Sound, WordLikelihood
from evalkit.text.align import align_words
from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.phones import ENGLISH_PHONES
from evalkit.text.tokenized import tokenize
from evalkit.text.transcripts import compare

ESPEAK_TOKENS = [
    "<pad>",
    "<s>",
    "</s>",
    "<unk>",
    *ENGLISH_PHONES,
    "a",
    "e",
    "eː",
    "a5",
    "iɛ5",
    "əɜ",
    "ɑːɹ",
    "əl",
]
SURENESS = 12.0
"""What one wrong phone costs with a real head, in nats."""
VOWEL_S = 0.1


def peaky(tokens, vocabulary=ESPEAK_TOKENS, sureness=SURENESS):
    """CTC output that spells `tokens`: a frame each, between blanks. `_` is a longer pause."""
    path = [0] * 7
    for token in tokens.split():
        path += [0] * 15 if token == "_" else [vocabulary.index(token), 0, 0]
    logits = torch.nn.functional.one_hot(torch.tensor(path + [0] * 10), len(vocabulary)).float() * sureness
    return logits.log_softmax(1)


class UsualSound:
    """Stands for the signal, which these readings lack: a voice in each vowel, and an end that fades."""

    def __init__(self, frames):
        last_row = max((row for row, _ in frames.greedy()), default=0)
        self.ending = Ending(frames.clip_time_s(last_row) + 0.2, level_db=-38.0, fade_s=0.15)

    def measure(self, frames, rows):
        phones = [phone for row, phone in frames.greedy() if row in rows]
        voiced_s = VOWEL_S * sum(phone in ALL_VOWELS for phone in phones)
        level_db = 3.0 if voiced_s else -5.0 if len(rows) < 4 else -20.0
        return Sound(level_db, voiced_s, voiced_s / 2, broken_off=0.002)


def phoneme_reading(text, phones, language="en", sureness=SURENESS):
    """Return what the phoneme listener makes of a text, if its head hears these phones."""
    tokenized = tokenize(text, language)
    logits = peaky(phones, list(COLUMNS), sureness)
    frames = head_frames(logits.numpy(), phones_open_for(tokenized))
    return replace(score_words(frames, tokenized.words, UsualSound(frames)), language=language)


def second_opinion(text, tokens, language="en", vocabulary=ESPEAK_TOKENS):
    """Return what a second opinion makes of a text, if its model writes these tokens."""
    logp = peaky(tokens, vocabulary).numpy()
    asked = Speech(np.zeros(RATE // 50 * len(logp), np.float32)), [tokenize(text, language)]
    return score_texts(Vocabulary(vocabulary, blank=0), (asked, logp))[0]


def usual_phones(text, language="en"):
    return " ".join(phone for word in tokenize(text, language).words for phone in word.pronunciations[0])


def whisper_reading(text, transcript, logp=-9.0, language="en"):
    """`logp` is the likelihood of each word that the transcript disputes; the others are near certain."""
    expected, heard = tokenize(text, language), tokenize(transcript, language, heard=True)
    reading = replace(compare(expected, heard, align_words(expected, heard)), transcript=f" {transcript}")
    last = len(expected.words) - 1
    disputed = {min(d.first + i, last) for d in reading.differences for i in range(d.count or 1)}
    words = [WordLikelihood(logp, -0.7) if i in disputed else WordLikelihood(-0.05) for i in range(last + 1)]
    return replace(reading, likelihoods=tuple(words))


def reading_of(text, forced, phonemes, *, ci=None, language="en", logp=-9.0, sureness=SURENESS):
    ci = ci or forced
    small = whisper_reading(text, ci if language == "en" else forced, logp)
    return Reading(
        text,
        tuple(word.written for word in tokenize(text).words),
        forced=whisper_reading(text, forced, logp),
        ci=replace(small, detected_language=language, detected_transcript=f" {ci}"),
        phonemes=phoneme_reading(text, phonemes, sureness=sureness),
        ci_transcript=f" {ci}",
    )


def reading_in(language, text, transcript, spoken):
    """The phoneme listener hears the words of `spoken`, each in its usual pronunciation."""
    whisper = whisper_reading(text, transcript, language=language)
    return Reading(
        text,
        tuple(word.written for word in tokenize(text, language).words),
        forced=whisper,
        ci=whisper,
        phonemes=phoneme_reading(text, usual_phones(spoken, language), language),
        ci_transcript=f" {transcript}",
    )
