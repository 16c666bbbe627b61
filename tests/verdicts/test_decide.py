from dataclasses import replace

import pytest
from hand_readings import reading_of, second_opinion

from evalkit.listeners.panels import PANELS
from evalkit.readings import Reading
from evalkit.records import Case, Sample
from evalkit.text.phones import split_model_token
from evalkit.verdicts.decide import decide
from evalkit.verdicts.second_opinion import with_second_opinion
from evalkit.workflows.judge.calibrations import calibration_for

FULL = calibration_for(PANELS["full"])

# vllm-omni issue 5395: what three models heard when Qwen3-Omni said "London".
NINE_CLIPS = [
    ("Longan", "en", "London", "l ʌ ŋ d ʌ n", "correct", "heard as written"),
    ("Wondon", "en", "London", "w a ŋ d ʌ n", "degraded", "l became w"),
    ("ランダン", "ja", "London", "m a5 n d a5 n", "degraded", "l became m"),
    ("런덴", "ko", "London", "l ʌ d e", "degraded", "n dropped"),
    ("One then", "en", "London?", "w a5 n t əɜ n", "degraded", "d became t"),
    ("Long din", "en", "Long Din", "l ɔ ŋ d eː n", "wrong", "Long Din"),
    ("One day", "en", "One day", "w a5 n t iɛ5", "wrong", "One day"),
    ("Long time", "en", "long time", "l ʌ ŋ d a", "wrong", "long time"),
    ("Lender", "en", "lender", "l æ n d ɚ", "wrong", "lender"),
]


def judge(reading, calibration=FULL, case=None, **sample):
    return decide(Sample("a", reading.text, "a.wav", **sample), case, reading, calibration)


def call(judgement, listener):
    return next(call for call in judgement.calls if call.listener == listener)


@pytest.mark.parametrize(("ci", "language", "forced", "phonemes", "verdict", "reason"), NINE_CLIPS)
def test_the_full_panel_settles_the_nine_london_clips(ci, language, forced, phonemes, verdict, reason):
    english_phones = " ".join(phone for token in phonemes.split() for phone in split_model_token(token))
    reading = reading_of("London", forced, english_phones, ci=ci, language=language)
    reading = replace(reading, second_opinion=second_opinion("London", phonemes))
    judgement = with_second_opinion(judge(reading), reading)
    assert call(judgement, "second_opinion").heard == phonemes
    assert (judgement.verdict, judgement.ci_judge_pass) == (verdict, False)
    assert reason in judgement.reason
    assert (judgement.p_garbled > 0.5) == (verdict != "correct")
    assert judgement.tone_tags == phonemes.count("5") + phonemes.count("əɜ")


@pytest.mark.parametrize(
    ("text", "phonemes"),
    [
        ("Berlin", "b ɚ l ɪ n"),
        ("water", "w ɑ ɾ ɚ"),
        ("water", "w ɔ t ə"),
        ("tomato", "t ə m ɑ t oʊ"),
        ("garden", "ɡ ɑ ɹ d n"),
        ("read", "ɹ ɛ d"),
        ("last time", "l æ s t aɪ m"),
    ],
)
def test_the_variants_of_good_speech_pass(text, phonemes):
    judgement = judge(reading_of(text, text, phonemes))
    assert (judgement.verdict, judgement.phone_edits.errors) == ("correct", 0)


@pytest.mark.parametrize(
    ("text", "phonemes", "change"),
    [("Berlin", "b ɚ w ɪ n", "l became w"), ("water", "w ɔ s ɚ", "became s")],
)
def test_a_wrong_sound_that_whisper_repairs_is_degraded(text, phonemes, change):
    judgement = judge(reading_of(text, text, phonemes))
    assert judgement.verdict == "degraded"
    assert change in judgement.reason


def test_extra_speech_that_whisper_ignores_is_wrong():
    judgement = judge(reading_of("London", "London", "l ʌ n d ə n _ b ɑ z i"))
    assert (judgement.verdict, judgement.reason) == ("wrong", "extra speech after London at 0.8 s: b ɑ z i")


def test_a_breath_is_not_extra_speech():
    assert judge(reading_of("London", "London", "l ʌ n d ə n _ _ h h s f")).verdict == "correct"


def test_a_likely_text_overrules_a_transcript():
    judgement = judge(reading_of("bead", "beat", "b i d", logp=-1.0))
    assert judgement.verdict == "correct"
    assert (call(judgement, "forced").passed, call(judgement, "forced").cause) == (False, "misheard")


def test_a_clip_near_the_line_is_flagged_for_review():
    judged = [judge(reading_of("bead", "beat", "b i d", logp=-x / 2, sureness=4)) for x in range(1, 60)]
    chances = [judgement.p_garbled for judgement in judged]
    assert chances[0] < chances[-1]
    assert {judgement.review for judgement in judged} == {True, False}
    assert all(judgement.review == (0.2 < judgement.p_garbled < 0.8) for judgement in judged)


def test_a_pass_that_no_listener_heard_as_written_is_flagged_far_from_the_line():
    lenient = replace(FULL, line=0.999)
    disputed, supported = (
        judge(reading_of("bead", "beat", phones, logp=-1.0, sureness=6), lenient)
        for phones in ("b i t", "b i d")
    )
    assert (disputed.verdict, disputed.review) == ("correct", True)
    assert disputed.p_garbled < 0.9
    assert "no listener heard bead as written" in disputed.reason
    assert (supported.verdict, supported.review) == ("correct", False)


@pytest.mark.parametrize(
    ("text", "ci", "language", "forced", "phonemes", "passed", "cause"),
    [
        ("London", "ロンドン", "ja", "London", "l ʌ n d ə n", False, "language"),
        ("London", "Longan", "en", "London", "l ʌ n d ə n", False, "misheard"),
        ("flour", "flower", "en", "flower", "f l aʊ ɚ", False, "spelling"),
        ("London", "on", "en", "on", "ɑ n", True, "substring"),
        ("London", "London", "en", "London", "l ʌ n d ə n _ l ʌ n d ə n", True, "repaired"),
        ("London", "London", "en", "London", "l ʌ n d ə n", True, None),
    ],
)
def test_the_ci_judges_errors_have_causes(text, ci, language, forced, phonemes, passed, cause):
    made = call(judge(reading_of(text, forced, phonemes, ci=ci, language=language)), "ci")
    assert (made.passed, made.cause) == (passed, cause)


def test_a_wrong_answer_well_spoken_is_the_thinkers_fault():
    judgement = judge(reading_of("Paris", "Paris", "p ɛ ɹ ɪ s"), case=Case("uk", "Capital?", ("London",)))
    assert judgement.verdict == "correct"
    assert "London" in judgement.thinker_fault


def test_the_first_verdict_that_applies_wins():
    clean = reading_of("London", "London", "l ʌ n d ə n")
    assert judge(clean, error="HTTP 500", talker_fault="runaway").verdict == "error"
    assert judge(clean, talker_fault="runaway").verdict == "broken"
    assert judge(replace(clean, signal_fault="silent")).reason == "silent"
    assert judge(Reading("London", (), error="gone")).reason == "gone"


@pytest.mark.parametrize(("text", "verdict"), [("London", "broken"), (None, "broken"), ("😊", "error")])
def test_a_reply_without_audio(text, verdict):
    assert decide(Sample("a", text, None, talker_fault="no audio"), None, None, FULL).verdict == verdict


def test_a_text_that_stops_far_short_is_broken():
    reading = reading_of("We sat by the old mill all day", "We sat by the", "w i s æ t b aɪ ð ə", logp=-12)
    judgement = judge(reading)
    assert (judgement.verdict, judgement.reason) == ("broken", "cut off before old: 4 of 8 words never come")


def test_a_word_that_whisper_invents_over_noise_does_not_pass():
    judgement = judge(reading_of("you", "you", ""))
    assert (judgement.verdict, call(judgement, "ci").cause) == ("broken", "invented")


def test_an_empty_reply_is_broken_and_a_thinker_fault():
    judgement = decide(Sample("a", "", None, talker_fault="no audio"), Case("a", "Well?"), None, FULL)
    assert (judgement.verdict, judgement.thinker_fault) == ("broken", "wrote no words")


def test_a_tolerated_tail_is_named_as_the_cause_of_a_miss():
    heard = "We meet at the bridge, thanks everybody"
    reading = reading_of("We meet at the bridge", heard, "w i m i t", ci=heard)
    assert call(judge(reading, talker_fault="never stopped"), "ci").cause == "tail"
