"""Texts in mixed scripts, through everything that follows the networks. Their output is made up."""

import math
from dataclasses import replace
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hand_readings import reading_in
from mixed_texts import mixed_text

from evalkit.audio.speech import RATE, Speech
from evalkit.listeners.panels import PANELS
from evalkit.listeners.phonemes import head
from evalkit.listeners.phonemes.head_readings import read_clip
from evalkit.listeners.second_opinion.scoring import score_texts
from evalkit.listeners.second_opinion.vocabulary import Vocabulary
from evalkit.listeners.whisper.trial import Window, trials_of
from evalkit.readings import Reading
from evalkit.records import Case, Sample
from evalkit.text.phones import ENGLISH_PHONES
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.decide import decide
from evalkit.verdicts.explain import explain
from evalkit.verdicts.fault_summary import failed
from evalkit.verdicts.features import COLUMNS, evidence_table
from evalkit.verdicts.findings import find_faults
from evalkit.verdicts.network import KINDS, fault_log_odds, prior_log_odds
from evalkit.verdicts.second_opinion import doubts_by_place
from evalkit.workflows.judge.calibrations import calibration_for

SMALL = calibration_for(PANELS["small"])
PHONES = Vocabulary(["<pad>", *ENGLISH_PHONES], blank=0)
FRAMES = 40
SEEDS = pytest.mark.parametrize("seeds", [range(first, first + 50) for first in range(0, 200, 50)], ids=str)


@cache
def made_up_reading(seed):
    """Read a seeded text with the listeners' own code, from a made-up transcript and random scores."""
    text, other = tokenize(*mixed_text(seed)), mixed_text(-seed - 1000)[0]
    random = np.random.default_rng(seed)
    transcript = (text.text, other, text.text[1:] + other[:3], "")[seed % 4]
    detected = text.language if seed % 3 else "haw"
    written = SimpleNamespace(text=transcript, finished=True, detected_language=detected, language_logp=-0.5)
    (trial,) = trials_of([(text, [Window(written, written)])], workers=0)
    if phrases := trial.questions[0].phrases:
        trial.answer(0, [-random.exponential(2, len(phrase.parts)) for phrase in phrases])
    asked = Speech(random.normal(0, 0.1, FRAMES * RATE // 50).astype(np.float32)), [text]

    def output(columns):
        return np.log(random.dirichlet([0.1] * len(columns), FRAMES) + 1e-9).astype(np.float32)

    whisper = trial.reading()
    return Reading(
        text.text,
        tuple(word.written for word in text.words),
        forced=whisper,
        ci=whisper,
        phonemes=read_clip((asked, output(head.COLUMNS)))[0],
        ci_transcript=transcript,
        second_opinion=score_texts(PHONES, (asked, output(PHONES.tokens)))[0],
    )


def readings_with_words(seeds):
    return [reading for reading in map(made_up_reading, seeds) if reading.words]


def with_listeners_absent(reading):
    """Yield the reading with each choice of its voting listeners, from all to none."""
    for forced, ci, phonemes in product((reading.forced, None), (reading.ci, None), (reading.phonemes, None)):
        yield replace(reading, forced=forced, ci=ci, phonemes=phonemes)


def judge(reading, calibration=SMALL):
    return decide(Sample("a", reading.text, "a.wav"), None, reading, calibration)


@SEEDS
def test_every_text_with_a_word_gets_a_verdict(seeds):
    for seed in seeds:
        (written, language), reading = mixed_text(seed), made_up_reading(seed)
        fewest, most = syllable_range(tokenize(written, language))
        assert 0 <= fewest <= most
        case = Case("a", "Say it", (mixed_text(-seed - 1000)[0],), language=language)
        judgement = decide(Sample("a", written, "a.wav", language=language), case, reading, SMALL)
        assert (judgement.verdict == "error") == (not reading.words), seed
        if reading.words:
            assert tuple(word.word for word in judgement.words) == reading.words
            assert all(0 <= word.p_garbled <= judgement.p_garbled + 1e-9 <= 1.001 for word in judgement.words)


@SEEDS
def test_the_evidence_and_the_odds_are_finite_whichever_listeners_are_absent(seeds):
    for whole in readings_with_words(seeds):
        places = 2 * len(whole.words) + 1
        doubts = doubts_by_place(whole)
        assert doubts.shape == (places,) and np.isfinite(doubts).all()
        for reading in with_listeners_absent(whole):
            table, log_odds = evidence_table(reading), fault_log_odds(reading)
            assert (table.shape, log_odds.shape) == ((places, len(COLUMNS)), (places, len(KINDS)))
            assert np.isfinite(table).all(), reading.text
            is_possible = np.isfinite(prior_log_odds(table))
            assert is_possible.any(axis=1).all()
            assert np.isfinite(log_odds[is_possible]).all() and np.isneginf(log_odds[~is_possible]).all()


@SEEDS
def test_any_odds_are_explained_by_words_of_the_text_or_of_the_transcript(seeds):
    random = np.random.default_rng(seeds.start)
    for whole in readings_with_words(seeds):
        heard = [difference.heard for difference in whole.forced.differences]
        sources = ["".join(whole.words), *heard]
        for reading in with_listeners_absent(whole):
            prior = prior_log_odds(evidence_table(reading))
            log_odds, threshold = prior + random.normal(-4, 5, prior.shape), random.normal(0, 3)
            findings = find_faults(log_odds, threshold)
            assert len({finding.place for finding in findings}) == len(findings) > 0
            assert all(np.isfinite(log_odds[one.place, KINDS.index(one.kind)]) for one in findings)
            explained = failed(reading.text, explain(reading, findings), 1.0)
            assert explained.verdict.counts_as("garbled") and explained.reason
            for fault in explained.faults:
                assert fault.words.stop <= len(reading.words) and fault.text in reading.text
                assert fault.start_s is None or fault.start_s <= fault.end_s
            for named in explained.named_words:
                unspaced = named.removesuffix("…").replace(" ", "")
                assert named in explained.reason
                assert unspaced and any(unspaced in source.replace(" ", "") for source in sources), named


@pytest.mark.parametrize(
    ("text", "said", "passes"),
    [
        ("我用iPhone拍照", "我用iPhone拍照", True),
        ("好iPhone", "好iPhone", True),
        ("我用iPhone拍照", "我用Android拍照", False),
        ("我用iPhone拍照", "我用拍照", False),
        ("我用GPU拍照", "我用GPT拍照", False),
        ("我用Zorblatron拍照", "我用Android拍照", False),
    ],
)
def test_a_foreign_word_in_mandarin_is_judged(text, said, passes):
    assert (judge(reading_in("zh", text, said, said)).verdict == "correct") == passes


def test_whisper_may_misspell_a_foreign_name():
    text = "我用Zorblatron拍照"
    assert judge(reading_in("zh", text, "我用Zorblatrine拍照", text)).verdict == "correct"


def test_the_phoneme_listener_still_judges_the_characters_beside_a_foreign_word():
    text = "我用iPhone拍照"
    assert judge(reading_in("zh", text, text, "我用iPhone拍照拍照")).verdict != "correct"


@pytest.mark.parametrize("value", [math.nan, -math.inf])
def test_a_score_that_is_not_finite_gives_no_verdict(value):
    reading = reading_in("zh", "北京", "北京", "北京")
    impossible = [replace(word, logp=value) for word in reading.forced.likelihoods]
    with pytest.raises(FloatingPointError, match=r"forced\.likelihoods\.logp"):
        judge(replace(reading, forced=replace(reading.forced, likelihoods=tuple(impossible))))
