"""The flaws that the signal alone shows, in synthetic speech."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
from rooms import in_room

from evalkit.audio import two_voices
from evalkit.audio.frames import frames_of
from evalkit.audio.speech import power_envelope
from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS
from evalkit.faults.recording import Recording
from evalkit.faults.splices import pass_through_codec
from evalkit.records import Sample, Verdict
from evalkit.sandbox.espeak_voice import EspeakVoice
from evalkit.sandbox.faults import speak
from evalkit.text.syllables import syllable_range
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.flaws.evidence import Evidence, RunEvidence
from evalkit.verdicts.flaws.find import find_flaws, measure_signal

RATE = 24_000
TEXT = "The old ferry leaves the harbour at dawn, and returns with the evening tide."
OTHER_TEXT = "Nobody in the village remembered a winter as long and as hard as that one."


@pytest.fixture(scope="module")
def speech(voice):
    return voice.speak(TEXT, 0).samples


@pytest.fixture(scope="module")
def other(voice):
    return voice.speak_as_another(OTHER_TEXT, 0).samples


def measured(samples, text=TEXT, language="en", rate=RATE):
    return measure_signal(Audio(np.float32(samples), rate), syllable_range(tokenize(text, language, {})))


def findings(signal, language="en"):
    clip = Evidence(Sample("a", TEXT, "audio/a.wav", language=language), Verdict.CORRECT, signal)
    return find_flaws(RunEvidence([clip], imported=True), relative=False)[0]


def kinds(samples, text=TEXT, language="en", rate=RATE):
    return [flaw.kind for flaw in findings(measured(samples, text, language, rate), language).flaws]


def with_gaps(samples, gap_s, every_s):
    pieces = np.split(samples, range(round(every_s * RATE), len(samples), round(every_s * RATE)))
    return np.concatenate([np.pad(piece, (0, round(gap_s * RATE))) for piece in pieces])


def with_under(samples, second, start_s):
    under = np.pad(second * samples.std() / second.std() / 2, (round(start_s * RATE), len(samples)))
    return samples + under[: len(samples)]


@pytest.mark.parametrize(
    "name", ["underruns", "lost-packets", "second-reply", "echo", "rising-noise", "hum", "music", "hiss"]
)
def test_a_fault_is_found_as_its_own_flaw_alone(speech, other, name):
    recording = Recording(Audio(speech, RATE), other_voice=lambda: Audio(other, RATE))
    found = [kinds(FAULTS[name].make(recording, Random(seed)).audio.samples) for seed in range(5)]
    assert found.count([FAULTS[name].flaw]) >= 4


@pytest.mark.parametrize(("gap_s", "every_s"), [(0.04, 0.2), (0.2, 0.5), (0.7, 0.4)])
def test_gaps_are_measured_and_found_under_noise_and_a_codec(speech, gap_s, every_s):
    choppy = with_gaps(speech, gap_s, every_s)
    assert np.median([cut.length_s for cut in measured(choppy).cuts]) == pytest.approx(gap_s, abs=0.005)
    noisy = choppy + np.random.default_rng(0).normal(0, speech.std() / 30, len(choppy))
    coded = pass_through_codec(Recording(Audio(noisy, RATE)), Random(1)).audio
    assert kinds(coded.samples, rate=coded.rate) == ["choppy"]


@pytest.mark.parametrize("delay_s", [0.05, 0.1, 0.3, 1.5])
def test_the_same_reply_is_an_overlap_at_any_delay(speech, delay_s):
    assert kinds(with_under(speech, speech, delay_s)) == ["overlap"]


def test_a_flaw_in_a_part_of_a_long_clip_has_that_parts_times(speech, other):
    length_s = len(speech) / RATE
    for part in (
        with_gaps(speech, 0.03, 0.25),
        with_under(speech, other, 0),
        with_under(speech, speech, 0.06),
    ):
        (flaw,) = findings(measured(np.concatenate([speech, part, speech]), TEXT * 3)).flaws
        assert length_s - 0.6 < flaw.start_s < flaw.end_s < length_s + len(part) / RATE + 0.6


def test_silent_stops_a_room_and_a_single_word_are_no_flaws(speech, voice):
    power = power_envelope(speech, RATE // 100)
    assert kinds(speech * (power > power.max() / 3000)) == []
    assert kinds(in_room(speech, RATE, 0.5, -5)) == []
    for word in ("London", "Paper", "Eight"):
        found = findings(measured(voice.speak(word, 0).samples, word))
        assert not found.flaws
        assert not {"choppy", "overlap"} & set(found.unchecked)


@pytest.mark.parametrize("name", ["repeat", "stutter", "lost", "short-pause", "breath"])
def test_one_splice_is_no_flaw(voice, name):
    assert [kinds(speak(voice, TEXT, seed, name)[0].samples) for seed in range(3)] == [[]] * 3


@pytest.mark.process
def test_slow_french_with_abrupt_stops_is_no_flaw():
    text = (
        "Attention, la peinture n'est pas encore sèche, et le train partira avec quelques minutes de retard."
    )
    slow = EspeakVoice("fr").utterance(text, 0, pace=0.7).say().audio
    assert kinds(slow.samples, text, "fr") == []


def test_a_slow_tempo_counts_for_little_in_languages_that_are_often_slow(speech):
    signal = measured(speech)
    careful = replace(signal, syllables=(round(2.5 * signal.speech_s),) * 2, slowed_nats=0.0)
    assert [bool(findings(careful, language).flaws) for language in ("fr", "zh", "en")] == [
        False,
        False,
        True,
    ]
    assert kinds(speech, rate=RATE * 2 // 3) == ["pace"]


def test_a_long_clip_is_heard_alike_in_blocks(speech, monkeypatch):
    frames = frames_of(Audio(speech, RATE))
    whole = two_voices.overlap_nats(frames)
    monkeypatch.setattr(two_voices, "BLOCK", 37)
    np.testing.assert_allclose(two_voices.overlap_nats(frames), whole, atol=1e-3)
