"""Speech in every language, as the real `small` panel hears it.

Outside English the voice is espeak-ng's. It is robotic, so a good clip of it need not pass.
"""

import numpy as np
import pytest
from hand_readings import whisper_reading

from evalkit.audio.wav import Audio
from evalkit.faults.recording import Recording
from evalkit.readings import PhonemeReading, Reading
from evalkit.records import Sample
from evalkit.sandbox.espeak_voice import EspeakVoice
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.text.language_table import PRONOUNCED_LANGUAGES, find_language
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.importing import add_clip

SENTENCES = {
    "en": "My sister lives in a small house.",
    "zh": "我们明天去北京。",
    "de": "Meine Schwester wohnt in einem kleinen Haus.",
    "fr": "Ma famille habite dans une petite maison.",
    "es": "Mi hermana vive en una casa pequeña.",
    "it": "Mia sorella vive in una piccola casa.",
    "pt": "Minha família mora numa casa pequena.",
    "ru": "Моя сестра живёт в маленьком доме.",
    "ja": "私は毎朝パンを食べます。",
    "ko": "우리는 내일 학교에 갑니다.",
}
DUTCH, OTHER_DUTCH = "Ik woon in een klein huis.", "Morgen gaan wij samen naar Amsterdam."
MISLABELLED = (("en", "de"), ("en", "ja"), ("en", "nl"), ("ja", "en"), ("es", "fr"))
"""The language that is spoken, and the language of the text."""


def with_a_repeat(audio):
    """Play the middle half of a clip twice."""
    start, end = len(audio.samples) // 4, 3 * len(audio.samples) // 4
    return Recording(audio).splice(end, end, audio.samples[start:end]).audio


@pytest.fixture(scope="module")
def judged(small_judge, voice, tmp_path_factory):
    texts = SENTENCES | {"nl": DUTCH}
    run = RunFolder.create(tmp_path_factory.mktemp("all") / "run", RunMeta())
    spoken = {
        code: (voice if code == "en" else EspeakVoice(code)).utterance(text, 0).say().audio
        for code, text in texts.items()
    }

    def add(name, audio, code, text=None):
        add_clip(run, name, audio.samples, text or texts[code], rate=audio.rate, language=code)

    for code in SENTENCES:
        add(code, spoken[code], code)
        add(f"{code}-repeat", with_a_repeat(spoken[code]), code)
    for said, written in MISLABELLED:
        add(f"{said}-for-{written}", spoken[said], written)
    add("nl", spoken["nl"], "nl")
    add("nl-other", spoken["nl"], "nl", OTHER_DUTCH)
    return {result.sample.id: result.judgement for result in small_judge.judge(run).results}


def phoneme_call(judgement):
    return next(call for call in judgement.calls if call.listener == "phonemes")


def test_there_is_a_sentence_in_every_language_that_has_pronunciations():
    assert {find_language(code).name for code in SENTENCES} == {one.name for one in PRONOUNCED_LANGUAGES}


@pytest.mark.parametrize("code", SENTENCES)
def test_the_head_judges_and_places_every_word(judged, code):
    judgement = judged[code]
    assert phoneme_call(judgement).passed is not None
    written = [word.written for word in tokenize(SENTENCES[code], code).words]
    assert [word.word for word in judgement.words] == written
    times = [time for word in judgement.words for time in (word.start_s, word.end_s)]
    assert times == sorted(times) and times[-1] > 1
    assert judgement.phone_edits.errors < judgement.phone_edits.length / 2


@pytest.mark.parametrize("code", SENTENCES)
def test_a_repeat_fails_and_scores_above_the_clean_clip(judged, code):
    repeated = judged[f"{code}-repeat"]
    assert repeated.verdict in ("wrong", "degraded"), repeated.reason
    assert repeated.p_garbled > judged[code].p_garbled


@pytest.mark.parametrize(("said", "written"), MISLABELLED)
def test_speech_in_another_language_fails_and_the_reason_names_it(judged, said, written):
    judgement = judged[f"{said}-for-{written}"]
    assert (judgement.verdict, judgement.detected_language) == ("wrong", said)
    assert find_language(said).name in judgement.reason


def test_whisper_alone_judges_a_language_with_no_pronunciations(judged):
    good, other = judged["nl"], judged["nl-other"]
    assert other.verdict == "wrong"
    assert other.p_garbled > good.p_garbled
    assert (phoneme_call(good).passed, good.phone_edits, good.words[0].start_s) == (None, None, None)


@pytest.mark.parametrize(
    ("transcript", "verdict"), [(DUTCH, "correct"), ("Ik woon in een groot kasteel.", "wrong")]
)
def test_a_clear_transcript_decides_in_a_language_with_no_pronunciations(transcript, verdict):
    whisper = whisper_reading(DUTCH, transcript, language="nl")
    abstaining = PhonemeReading(("ɪ", "k"), marks_tones=False, abstained="no pronunciations", language="nl")
    reading = Reading(
        DUTCH, tuple(DUTCH.rstrip(".").split()), forced=whisper, ci=whisper, phonemes=abstaining
    )
    assert decide(Sample("a", DUTCH, "a.wav", language="nl"), None, reading, Calibration()).verdict == verdict


def test_a_clip_longer_than_whispers_window_is_judged_to_its_end(voice, judge_clips):
    sentences = (
        "The ferry was late again, and nobody on the pier seemed surprised.",
        "A woman in a green coat sold coffee from the back of her van.",
        "Two children counted the boats that were tied along the wall.",
        "Later the sun came out, and the fog began to lift from the water.",
        "We could see the lighthouse and the roofs of the village behind it.",
        "Someone started to sing, and a few of the others joined in.",
        "The captain gave the signal, and everyone picked up their luggage.",
    )
    parts = [voice.speak(sentence, 0, pace=0.85) for sentence in sentences]
    rate, text = parts[0].rate, " ".join(sentences)

    def joined(audios):
        return Audio(np.concatenate([np.pad(audio.samples, (0, rate)) for audio in audios]), rate)

    doubled = voice.speak(sentences[-1].replace("picked", "picked picked"), 0)
    whole, faulty = joined(parts), joined([*parts[:-1], doubled])
    judged = judge_clips({"whole": (whole, text), "faulty": (faulty, text)})
    last = judged["whole"].words[-1]
    assert judged["whole"].verdict == "correct", judged["whole"].reason
    assert 30 < last.start_s < last.end_s == pytest.approx(len(whole.samples) / rate - 1, abs=0.6)
    assert (judged["faulty"].verdict, judged["faulty"].named_words[0]) == ("wrong", "picked")
