"""A second opinion's output, from its tokens to its call."""

import numpy as np
import pytest
from hand_readings import ESPEAK_TOKENS, second_opinion

from evalkit.readings import Reading
from evalkit.records import Judgement, Verdict
from evalkit.text.inventory import ALL_PHONES
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.second_opinion import doubts_by_place, with_second_opinion

ARPABET = ["<pad>", "aa", "iy", "sh", "l", "ah", "n", "d", "ax"]


def hear(text, tokens, language="en", vocabulary=ESPEAK_TOKENS):
    words = tuple(word.written for word in tokenize(text, language).words)
    return Reading(text, words, second_opinion=second_opinion(text, tokens, language, vocabulary))


def judged(reading, verdict=Verdict.CORRECT):
    return with_second_opinion(Judgement(verdict, "as decided"), reading)


@pytest.mark.parametrize(
    ("tokens", "passed", "tone_tags"),
    [
        ("l ʌ ŋ d ʌ n", True, 0),
        ("m a5 n d a5 n", False, 2),
        ("w a5 n t iɛ5", False, 2),
        ("l ʌ n d ə n _ b ɑ z i", False, 0),
        ("l ʌ n d ə n _ h s f", True, 0),
    ],
)
@pytest.mark.parametrize("verdict", [Verdict.CORRECT, Verdict.WRONG])
def test_a_disagreement_flags_the_clip_and_keeps_its_verdict(tokens, passed, tone_tags, verdict):
    judgement = judged(hear("London", tokens), verdict)
    (call,) = judgement.calls
    assert (call.passed, call.heard, judgement.tone_tags) == (passed, tokens.replace("_ ", ""), tone_tags)
    disagrees = passed != (verdict is Verdict.CORRECT)
    assert (judgement.verdict, judgement.review, bool(call.cause)) == (verdict, disagrees, disagrees)


def test_a_model_may_write_arpabet():
    judgement = judged(hear("London", "l ah n d ax n", vocabulary=ARPABET))
    assert (judgement.calls[0].passed, judgement.tone_tags) == (True, None)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        *{"zh": "今天天气很好", "de": "Guten Morgen", "fr": "Bonjour madame", "es": "Buenos días"}.items(),
        *{"it": "Buona sera", "pt": "Boa noite", "ru": "Добрый вечер", "ko": "안녕하세요"}.items(),
        ("ja", "こんにちは"),
    ],
)
def test_it_judges_every_language_in_the_common_phones(language, text):
    vocabulary = ["<pad>", *ALL_PHONES]
    phones = [phone for word in tokenize(text, language).words for phone in word.pronunciations[0]]
    good, other = (hear(text, " ".join(said), language, vocabulary) for said in (phones, "ʃuʃuʃuʃuʃu"))
    assert [judged(reading).calls[0].passed for reading in (good, other)] == [True, False]


def test_it_abstains_in_a_language_with_no_pronunciations():
    reading = hear("Habari yako", "h a b a ɹ i", "sw")
    judgement = judged(reading, Verdict.WRONG)
    assert (judgement.calls[0].passed, judgement.review, doubts_by_place(reading).any()) == (
        None,
        False,
        False,
    )


def test_its_doubt_lies_at_the_place_of_the_fault():
    doubts = doubts_by_place(hear("see London", "s i _ m i ʃ d ə n"))
    assert (len(doubts), np.flatnonzero(doubts).tolist()) == (5, [3])
