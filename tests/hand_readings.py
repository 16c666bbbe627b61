"""Readings built from transcripts and phoneme strings, by the code that the listeners use for them."""

from dataclasses import replace

import torch

from evalkit.listeners.phonemes.frames import PhoneFrames, Vocabulary
from evalkit.listeners.phonemes.scores import score_words
from evalkit.readings import Reading, WordLikelihood
from evalkit.text.align import align_words
from evalkit.text.language_table import find_language
from evalkit.text.phones import ENGLISH_PHONES
from evalkit.text.tokenized import tokenize
from evalkit.text.transcripts import compare
from evalkit.verdicts.phone_evidence import NUCLEI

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
SURENESS = 18.0
"""What one wrong phone costs with a real head, in nats."""
VOWEL_S = 0.1


def peaky(tokens, vocabulary=ESPEAK_TOKENS, sureness=SURENESS):
    """CTC output that spells `tokens`: a frame each, between blanks. `_` is a longer pause."""
    path = [0, 0]
    for token in tokens.split():
        path += [0] * 15 if token == "_" else [vocabulary.index(token), 0, 0]
    return (torch.nn.functional.one_hot(torch.tensor(path), len(vocabulary)).float() * sureness).log_softmax(
        1
    )


def with_voice(reading):
    """There is no signal to measure, so each vowel between the words counts as a stretch of voice."""
    gaps = [replace(gap, voiced_s=VOWEL_S * sum(p in NUCLEI for p in gap.phones)) for gap in reading.gaps]
    return replace(reading, gaps=tuple(gaps))


def phoneme_reading(text, tokens, vocabulary=ESPEAK_TOKENS, sureness=SURENESS):
    model = Vocabulary(vocabulary, blank=0)
    frames = model.frames(peaky(tokens, vocabulary, sureness))
    return replace(with_voice(score_words(frames, tokenize(text).words)), marks_tones=model.marks_tones)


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


def mandarin_reading(text, transcript, spoken):
    """The phoneme listener hears the characters of `spoken`, each in its likeliest reading."""
    words = tokenize(text, "zh").words
    phones = [phone for word in tokenize(spoken, "zh").words for phone in word.pronunciations[0]]
    phone_set = find_language("zh").phone_set
    frames = PhoneFrames.of_head(phone_set, peaky(" ".join(phones), ["<pad>", *phone_set.phones]))
    whisper = replace(whisper_reading(text, transcript, language="zh"), detected_language="zh")
    return Reading(
        text,
        tuple(word.written for word in words),
        forced=whisper,
        ci=whisper,
        phonemes=replace(with_voice(score_words(frames, words)), language="zh"),
        ci_transcript=f" {transcript}",
    )
