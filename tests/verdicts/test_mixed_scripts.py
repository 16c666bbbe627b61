"""Texts in mixed scripts, through everything that follows the networks. Their output is made up."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from evalkit.listeners.phonemes.reader import ClipOutputs, read_clip
from hand_readings import mandarin_reading
from mixed_texts import mixed_text

from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.panels import PANELS
from evalkit.listeners.phonemes.frames import Vocabulary
from evalkit.listeners.whisper.trial import Window, trials_of
from evalkit.readings import Reading
from evalkit.records import Case, Sample
from evalkit.text.language_table import find_language
from evalkit.text.phones import ENGLISH_PHONES
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for

SMALL = calibration_for(PANELS["small"])
LETTERS = Vocabulary(["<pad>", "|", "'", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ"], blank=0)
PHONES = Vocabulary(["<pad>", *ENGLISH_PHONES], blank=0)
FRAMES = 40


def made_up_reading(text, transcript, random):
    """Read a text with the listeners' own code, from a given transcript and random scores."""
    written = SimpleNamespace(text=transcript, finished=True, detected_language=text.language)
    (trial,) = trials_of([(text, [Window(written, written)])], workers=0)
    if phrases := trial.questions[0].phrases:
        trial.answer(0, [-random.exponential(2, len(phrase.parts)) for phrase in phrases])
    head = find_language(text.language).phone_set
    has_head = random.random() < 0.7
    sizes = [len(LETTERS.tokens), len(head.phones) + 1] if has_head else [len(PHONES.tokens)]
    outputs = [np.log(random.dirichlet([0.1] * size, FRAMES) + 1e-9).astype(np.float32) for size in sizes]
    speech = Speech(random.normal(0, 0.1, FRAMES * RATE // 50).astype(np.float32))
    (phonemes,) = read_clip(LETTERS if has_head else PHONES, ClipOutputs((speech, [text]), outputs))
    words, whisper = tuple(word.written for word in text.words), trial.reading()
    return Reading(text.text, words, forced=whisper, ci=whisper, phonemes=phonemes, ci_transcript=transcript)


def check_seed(seed):
    written, language = mixed_text(seed)
    text = tokenize(written, language)
    fewest, most = syllable_range(text)
    assert 0 <= fewest <= most
    other = mixed_text(-seed - 1000)[0]
    transcript = (text.text, other, text.text[1:] + other[:3], "")[seed % 4]
    reading = made_up_reading(text, transcript, np.random.default_rng(seed))
    sample = Sample("a", written, "a.wav", language=language)
    judgement = decide(sample, Case("a", "Say it", (other,), language=language), reading, SMALL)
    assert (judgement.verdict == "error") == (not text.words), (written, language)
    if text.words:
        assert len(judgement.words) == len(text.words) and 0 <= judgement.p_garbled <= 1


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_every_generated_text_with_a_word_gets_a_verdict(first):
    for seed in range(first, first + 100):
        check_seed(seed)


@pytest.mark.parametrize(
    ("text", "transcript", "verdict"),
    [
        ("我用iPhone拍照", "我用iPhone拍照", "correct"),
        ("好iPhone", "好iPhone", "correct"),
        ("我用iPhone拍照", "我用Android拍照", "wrong"),
        ("我用iPhone拍照", "我用拍照", "wrong"),
        ("我用GPU拍照", "我用GPT拍照", "wrong"),
        ("我用Zorblatron拍照", "我用Android拍照", "wrong"),
        ("我用Zorblatron拍照", "我用Zorblatrine拍照", "correct"),
        ("我用ε拍照", "我用拍照", "correct"),
    ],
)
def test_whisper_alone_judges_a_foreign_word_in_mandarin(text, transcript, verdict):
    characters = "".join(character for character in text if character > "\u4e00")
    judgement = decide(
        Sample("a", text, "a.wav"), None, mandarin_reading(text, transcript, characters), SMALL
    )
    assert judgement.verdict == verdict


def test_the_phoneme_listener_still_judges_the_characters_beside_a_foreign_word():
    text = "我用iPhone拍照"
    reading = mandarin_reading(text, text, "我用拍拍照照")
    assert decide(Sample("a", text, "a.wav"), None, reading, SMALL).verdict != "correct"


def test_a_feature_that_is_not_finite_gives_no_verdict():
    reading = mandarin_reading("北京", "北京", "北京")
    impossible = [replace(word, logp=math.e) for word in reading.forced.likelihoods]
    reading = replace(reading, forced=replace(reading.forced, likelihoods=tuple(impossible)))
    with np.errstate(invalid="ignore"), pytest.raises(FloatingPointError, match="forced_doubt"):
        decide(Sample("a", "北京", "a.wav"), None, reading, SMALL)
