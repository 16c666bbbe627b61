"""Readings built from transcripts and phoneme strings, by the code that the listeners use for them."""

from dataclasses import replace

import torch

from evalkit.listeners.phonemes.frames import Vocabulary
from evalkit.listeners.phonemes.scores import score_words
from evalkit.readings import Reading, WordLikelihood
from evalkit.text.align import align_words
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


def peaky(tokens, vocabulary=ESPEAK_TOKENS, sureness=9.0):
    """CTC output that spells `tokens`: a frame each, between blanks. `_` is a longer pause."""
    path = [0, 0]
    for token in tokens.split():
        path += [0] * 15 if token == "_" else [vocabulary.index(token), 0, 0]
    return (torch.nn.functional.one_hot(torch.tensor(path), len(vocabulary)).float() * sureness).log_softmax(
        1
    )


def phoneme_reading(text, tokens, vocabulary=ESPEAK_TOKENS, sureness=9.0):
    model = Vocabulary(vocabulary, blank=0)
    frames = model.frames(peaky(tokens, vocabulary, sureness))
    return replace(score_words(frames, tokenize(text).words), marks_tones=model.marks_tones)


def whisper_reading(text, transcript, logp=None):
    """`logp` is the likelihood of each word that the transcript disputes; the others are near certain."""
    expected, heard = tokenize(text), tokenize(transcript, heard=True)
    reading = replace(compare(expected, heard, align_words(expected, heard)), transcript=f" {transcript}")
    if logp is None:
        return reading
    last = len(expected.words) - 1
    disputed = {min(d.first + i, last) for d in reading.differences for i in range(d.count or 1)}
    words = [WordLikelihood(logp, -0.7) if i in disputed else WordLikelihood(-0.05) for i in range(last + 1)]
    return replace(reading, likelihoods=tuple(words))


def reading_of(text, forced, phonemes, *, ci=None, language="en", logp=None, sureness=9.0):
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
