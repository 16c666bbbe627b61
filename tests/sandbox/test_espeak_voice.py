"""The sandbox in languages other than English."""

from dataclasses import replace
from itertools import pairwise

import httpx
import numpy as np
import pytest

from evalkit.audio.checks import signal_fault
from evalkit.audio.speech import prepare
from evalkit.audio.wav import read_audio
from evalkit.faults.catalogue import FLAWS, SANDBOX_GARBLES
from evalkit.inputs.suites.suite import Suite, load_suite
from evalkit.records import Case
from evalkit.sandbox.espeak_voice import cached_espeak_voice
from evalkit.sandbox.faults import speak
from evalkit.sandbox.model import Question
from evalkit.sandbox.respelling import respell
from evalkit.text.language_table import find_language
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.workflows.collect import CollectOptions, collect

CODES = ("de", "es", "fr", "it", "ja", "ko", "pt", "ru", "zh")


def question_in(code):
    return next(case for case in load_suite(f"sentences-{code}").cases if case.id == "question")


def think(sandbox, prompt):
    return sandbox.model.think(Question(prompt, "chelsie", {"max_tokens": 2048}, {}))


def test_a_run_gets_whole_speech_that_varies_by_seed(sandbox, tmp_path):
    suite = Suite("all", tuple(replace(question_in(code), id=code) for code in CODES), repeats=2)
    run = collect(suite, CollectOptions(sandbox.url, seed=1, progress=False), tmp_path / "run")
    assert len({sample.audio_sha256 for sample in run.samples()}) == 2 * len(CODES)
    for sample in run.samples():
        assert sample.text == question_in(sample.case).expect[0]
        audio, syllables = (
            read_audio(run.audio_path(sample)),
            syllable_range(tokenize(sample.text, sample.case)),
        )
        assert signal_fault(audio, prepare(audio), syllables) is None


@pytest.mark.parametrize("code", CODES)
def test_a_question_and_an_unknown_text_get_the_voice_of_their_language(sandbox, code):
    own = cached_espeak_voice(code)
    assert think(sandbox, load_suite(f"one-word-{code}").cases[0].prompt).voice is own
    reply = think(sandbox, f"{find_language(code).read_aloud}Taxi: 12")
    assert (reply.text, reply.voice) == ("Taxi: 12", own)


def test_without_an_instruction_the_suites_or_the_script_give_the_language(sandbox, start_sandbox, voice):
    in_english = find_language("en").read_aloud
    assert think(sandbox, f"{in_english}Привет").voice is cached_espeak_voice("ru")
    assert think(sandbox, f"{in_english}Lima").voice is voice
    assert sandbox.model.recite("Mittwoch").voice is cached_espeak_voice("de")
    assert sandbox.model.recite("Berlin").voice is voice
    dutch = Case("dutch", f"{in_english}Goedemorgen", ("Goedemorgen",), language="nl")
    told = start_sandbox(suites=[Suite("dutch", (dutch,))])
    assert think(told, dutch.prompt).voice is cached_espeak_voice("nl")


@pytest.mark.parametrize("stream", [False, True])
def test_a_language_that_espeak_lacks_is_refused_by_name(start_sandbox, stream):
    sandbox = start_sandbox(suites=[Suite("lao", (Case("lao", "ສະບາຍດີ", language="lo"),))])
    body = {"messages": [{"role": "user", "content": "ສະບາຍດີ"}], "stream": stream}
    reply = httpx.post(f"{sandbox.url}/v1/chat/completions", json=body)
    assert reply.status_code == 400
    assert "'lo'" in reply.json()["error"]["message"]


def test_kanji_and_hanzi_are_respelled():
    assert respell("東京は、雨です。", "ja") == "トーキョーワ, アメデス."
    assert respell("银行，旅行。", "zh") == "yin2 hang2, lv3 xing2."


def test_each_word_has_its_own_stretch_of_the_audio():
    speech = cached_espeak_voice("de").utterance("Ja, Donaudampfschifffahrt 77 Öl", 1).say()
    assert all(before[1] == after[0] for before, after in pairwise(speech.spans))
    yes, compound, number, oil = (end - start for start, end in speech.spans)
    assert 0 < max(yes, oil) < min(compound, number)
    assert min(yes, oil) > 0


@pytest.mark.parametrize("code", CODES)
def test_a_sound_or_a_word_can_be_changed_in_every_language(code):
    voice, text = cached_espeak_voice(code), question_in(code).expect[0]
    clean, _ = speak(voice, text, 1)
    assert np.array_equal(speak(voice, text, 1)[0].samples, clean.samples)
    for fault in ("phoneme", "word"):
        audio, record = speak(voice, text, 1, fault)
        assert record.kind == fault
        assert record.word in respell(text, code).split()[record.word_index]
        assert record.before != record.after
        assert not np.array_equal(audio.samples, clean.samples)
    assert record.after in [respell(case.expect[0], code) for case in load_suite(f"one-word-{code}").cases]


@pytest.mark.parametrize("code", ["de", "ja"])
def test_every_fault_and_flaw_changes_the_clip(code):
    voice, text = cached_espeak_voice(code), question_in(code).expect[0]
    clean, _ = speak(voice, text, 1)
    for fault in (*SANDBOX_GARBLES, *FLAWS):
        audio, record = speak(voice, text, 1, fault)
        assert record.kind == fault
        assert record.stall_s or not np.array_equal(audio.samples, clean.samples)
