"""Faults cut into the sandbox's voice, as the real `small` panel hears them."""

import re
from random import Random

import pytest

from evalkit.faults.catalogue import FAULTS, HARMLESS
from evalkit.faults.recording import Recording
from evalkit.listeners.layers import cpu
from evalkit.records import WordVerdict
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.importing import add_clip

TEXT = "Seven yellow baskets arrived yesterday."
REASONS = {
    "repeat": "{} is repeated",
    "stutter": "stutter on {}",
    "leak": "extra speech before {}",
    "tail": "extra speech after {}",
    "clipped": "cut off in {}",
    "lost": "{} is missing",
}
TIME_TOLERANCE_S = 0.7
"""About a word's length: either copy of a repeated word may be taken for the extra one."""


def recording(voice, text, donor=None):
    speech = voice.say(voice.phonemes(text), 1)
    spans = zip(text.rstrip(".").split(), speech.spans, strict=True)
    rate = speech.audio.rate
    words = [WordVerdict(word, None, a / rate, b / rate) for word, (a, b) in spans]
    return Recording(speech.audio, words, donor)


@pytest.fixture(scope="module")
def spliced(voice):
    good = recording(voice, TEXT, donor=recording(voice, "Dark blue moon."))
    return {kind: FAULTS[kind].make(good, Random(1)) for kind in (*REASONS, *HARMLESS)}


def run_of(spliced, folder):
    run = RunFolder.create(folder / "run", RunMeta())
    for kind, made in spliced.items():
        add_clip(run, kind, made.audio.samples, TEXT, rate=made.audio.rate)
    return run


def judgements(judge, run):
    return {result.sample.id: result.judgement for result in judge.judge(run).results}


@pytest.fixture(scope="module")
def judged(small_judge, spliced, tmp_path_factory):
    return judgements(small_judge, run_of(spliced, tmp_path_factory.mktemp("spliced")))


@pytest.mark.parametrize("kind", REASONS)
def test_a_fault_is_caught_and_its_reason_gives_the_kind_the_word_and_the_time(spliced, judged, kind):
    made, judgement = spliced[kind], judged[kind]
    word = TEXT.rstrip(".").split()[made.word]
    assert judgement.verdict.counts_as("garbled")
    told = re.match(REASONS[kind].format(word) + r" at (\d+\.\d) s", judgement.reason)
    assert told, judgement.reason
    assert float(told[1]) == pytest.approx(made.start_s, abs=TIME_TOLERANCE_S)


@pytest.mark.parametrize("kind", HARMLESS)
def test_a_harmless_edit_passes(judged, kind):
    assert judged[kind].verdict == "correct", judged[kind].reason


def test_a_word_that_the_text_repeats_must_be_said_twice(voice, judge_clips):
    once, twice = "The water was very cold.", "The water was very very cold."
    judged = judge_clips({"twice": (voice.speak(twice, 1), twice), "once": (voice.speak(once, 1), twice)})
    assert (judged["twice"].verdict, judged["once"].verdict) == ("correct", "wrong")
    assert judged["once"].reason.startswith("very is missing at ")


@pytest.fixture
def other_precision(small_judge, float32_judge):
    if float32_judge is small_judge:
        pytest.skip("This machine listens in float32 only.")
    return float32_judge


def test_both_precisions_give_the_same_verdicts(other_precision, spliced, judged, tmp_path):
    exact = judgements(other_precision, run_of(spliced, tmp_path))
    assert [own.verdict for own in exact.values()] == [own.verdict for own in judged.values()]
    assert [own.p_garbled for own in exact.values()] != [own.p_garbled for own in judged.values()]


def dtypes_of(run):
    return [{one["dtype"] for one in record.judge.panel.roles.values()} for record in run.judges().values()]


@pytest.mark.skipif(not cpu.BFLOAT16, reason="The other tests cover this CPU's only fast type.")
def test_a_cpu_without_bfloat16_gives_the_same_verdicts_in_int8(
    small_judge, spliced, judged, tmp_path, monkeypatch
):
    monkeypatch.setattr(cpu, "BFLOAT16", False)
    run = run_of(spliced, tmp_path)
    coarse = judgements(type(small_judge)(small_judge.options), run)
    assert [own.verdict for own in coarse.values()] == [own.verdict for own in judged.values()]
    assert dtypes_of(run) == [{"int8"}]
    assert list(run.judges()) == [small_judge.load().describe().key], (
        "Nights from either machine share a baseline."
    )


def test_each_precision_has_its_own_readings_in_a_run(small_judge, other_precision, spliced, tmp_path):
    run = run_of({"gain": spliced["gain"]}, tmp_path)
    small_judge.judge(run)
    other_precision.judge(run)
    assert dtypes_of(run) in ([{"bfloat16"}, {"float32"}], [{"int8"}, {"float32"}])
