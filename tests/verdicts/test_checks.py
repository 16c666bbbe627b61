"""Added and lost speech, other readings and Mandarin, from hand-built readings."""

from dataclasses import replace

import pytest
from hand_readings import reading_in, reading_of

from evalkit.listeners.panels import PANELS
from evalkit.records import Sample
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for

SMALL = calibration_for(PANELS["small"])


def judge(reading):
    return decide(Sample("a", reading.text, "a.wav"), None, reading, SMALL)


def repaired(text, phonemes, **options):
    """Whisper writes the text, whatever was said."""
    return reading_of(text, text, phonemes, **options)


@pytest.mark.parametrize(
    ("phonemes", "verdict", "reason"),
    [
        ("w i f aʊ n d m ʌ n i t ə d eɪ", "correct", "heard as written"),
        ("w i f aʊ n d _ _ m ʌ n i t ə d eɪ", "correct", "heard as written"),
        ("w i f aʊ n d m ʌ n i m ʌ n i t ə d eɪ", "wrong", "money is repeated at 0."),
        ("w i f aʊ n f aʊ n d m ʌ n i t ə d eɪ", "degraded", "stutter on found at 0.3 s"),
        ("ɡ u _ w i f aʊ n d m ʌ n i t ə d eɪ", "wrong", "extra speech before We at 0.1 s: ɡ u"),
        ("w i f aʊ n d m ʌ n i t ə d eɪ _ ɡ u", "wrong", "extra speech after today at 1.3 s: ɡ u"),
        ("w i f aʊ n d t ə d eɪ", "wrong", "money is missing at 0."),
    ],
)
def test_the_phoneme_listener_overrules_a_repaired_transcript(phonemes, verdict, reason):
    judgement = judge(repaired("We found money today", phonemes))
    assert judgement.verdict == verdict
    assert judgement.reason.startswith(reason)


@pytest.mark.parametrize("transcript", ["It is very very cold", "It is very cold"])
def test_a_word_that_the_text_repeats_must_come_twice_however_whisper_counts(transcript):
    twice, once = (
        judge(reading_of("It is very very cold", transcript, f"ɪ t ɪ z {'v ɛ ɹ i ' * copies} k oʊ l d"))
        for copies in (2, 1)
    )
    assert (twice.verdict, once.verdict) == ("correct", "wrong")
    assert once.reason.startswith("very is missing at ")


@pytest.mark.parametrize(
    ("text", "phonemes", "reason"),
    [
        ("She will read it", "ʃ i w ɪ l ɹ i d ɪ t", None),
        ("She will read it", "ʃ i w ɪ l ɹ ɛ d ɪ t", 'read was read as in "red" at '),
        ("She had read it", "ʃ i h æ d ɹ ɛ d ɪ t", None),
        ("She had read it", "ʃ i h æ d ɹ i d ɪ t", 'read was read as in "reed" at '),
        ("Dr. Smith", "d ɑ k t ɚ s m ɪ θ", None),
        ("Dr. Smith", "d ɹ aɪ v s m ɪ θ", 'Dr was read as "drive" at '),
    ],
)
def test_only_a_reading_that_the_sentence_rules_out_fails(text, phonemes, reason):
    judgement = judge(repaired(text, phonemes))
    assert judgement.verdict == ("wrong" if reason else "correct")
    assert judgement.reason.startswith(reason or "heard as written")


def test_a_reading_that_is_only_less_likely_passes_for_review():
    judgement = judge(repaired("They have read access", "ð eɪ h æ v ɹ ɛ d æ k s ɛ s"))
    assert (judgement.verdict, judgement.review) == ("correct", True)
    assert 'read may have been read as in "red"' in judgement.reason


def test_a_guessed_pronunciation_weighs_less():
    known = reading_of("Ask Martin", "Ask Marvin", "æ s k m ɑ ɹ v ɪ n")
    ask, name = known.phonemes.words
    guessed = replace(known, phonemes=replace(known.phonemes, words=(ask, replace(name, guessed=True))))
    assert 1 - judge(guessed).p_garbled > 5 * (1 - judge(known).p_garbled)
    assert [word.guessed for word in repaired("Ask Zorblat", "æ s k").phonemes.words] == [False, True]


def test_the_syllables_of_mandarin_are_placed():
    judgement = judge(reading_in("zh", "他去北京", "他去北京", "他去北京"))
    assert (judgement.verdict, judgement.reason) == ("correct", "heard as written")
    assert [word.word for word in judgement.words] == list("他去北京")
    times = [time for word in judgement.words for time in (word.start_s, word.end_s)]
    assert times == sorted(set(times))
    assert all(word.heard_phones == word.expected_phones != () for word in judgement.words)


@pytest.mark.parametrize(
    ("transcript", "spoken", "verdict", "reason"),
    [
        ("她去北京开会", "她去北京开会", "correct", "heard as written"),
        ("他去北京開會", "他去北京开会", "correct", "heard as written"),
        ("他去背景开会", "他去北京开会", "correct", "heard as written; Whisper heard another tone in 北"),
        ("他去北京开会", "他去北北京开会", "wrong", "北 is repeated at "),
        ("他去京开会", "他去京开会", "wrong", "北 is missing at "),
        ("他去南京开会", "他去南京开会", "wrong", '北 was heard as "南" at '),
    ],
    ids=["homophone", "traditional", "tone", "doubled", "lost", "changed"],
)
def test_mandarin_is_judged_by_sound(transcript, spoken, verdict, reason):
    judgement = judge(reading_in("zh", "他去北京开会", transcript, spoken))
    assert judgement.verdict == verdict
    assert judgement.reason.startswith(reason)
