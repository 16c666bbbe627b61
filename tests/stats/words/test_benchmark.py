import string
from dataclasses import replace
from statistics import fmean

import jiwer
import numpy as np
import pytest
from heard_runs import heard
from hypothesis import given, settings
from hypothesis import strategies as st
from judged_runs import result, run_of
from scipy import stats
from zhon.hanzi import punctuation

from evalkit.records import Judgement, ListenerCall, Result, Verdict
from evalkit.reporting.results.benchmark import benchmark_paragraphs
from evalkit.stats.words.benchmark import _rate_interval, score_benchmark
from evalkit.stats.words.recipe import units, word_errors

PASSED = Judgement(Verdict.CORRECT, "")
TEXT = "We found money today"


def by_jiwer(text, transcript, language="en"):
    def prepared(side):
        bare = "".join(c for c in side if c == "'" or c not in punctuation + string.punctuation)
        return " ".join(bare) if language == "zh" else bare.lower()

    return jiwer.wer(prepared(text), prepared(transcript))


def scored(*results, texts=None, plan=None, full_window=True, **panel):
    run = replace(run_of(results, **panel), plan=plan or {})
    return score_benchmark("seed-tts-eval", run, texts or {}, "resemblyzer", full_window=full_window)


def clip(number, transcript, similarity=None, case=None, verdict="correct"):
    measures = {} if similarity is None else {"speaker_similarity": similarity}
    return result(
        number, verdict, case=case, calls=(ListenerCall("forced", transcript, True),), measures=measures
    )


phrases = st.lists(
    st.sampled_from([*"  \t,-'’。“…　你好心欣", "a ", "The ", "the", "21 ", "don't ", "É"]), max_size=12
).map("".join)


@settings(max_examples=500, deadline=None, derandomize=True)
@given(phrases, phrases, st.sampled_from(["en", "zh"]))
def test_a_clips_wer_is_jiwers(text, transcript, language):
    errors, _, length = word_errors(f"go {text}", transcript, language, PASSED)
    assert errors / length == pytest.approx(by_jiwer(f"go {text}", transcript, language))


def test_the_recipe_keeps_its_quirks():
    assert units("Don’t say “well-known”, don't: 21!", "en") == ["dont", "say", "wellknown", "don't", "21"]
    assert units("你好， OK。", "zh") == ["你", "好", "O", "K"]
    assert word_errors("我们看书", "我們看書", "zh", PASSED) == (0, 0, 4)
    assert word_errors("小心", "小欣", "zh", PASSED) == (1, 1, 2)


def test_the_wer_is_a_mean_over_texts_and_not_pooled():
    pairs = [
        ("Hello", "Yellow"),
        ("One, two, three, four, five.", "one two three four five"),
        (TEXT, "We found"),
    ]
    found = scored(*(heard(str(n), text, said) for n, (text, said) in enumerate(pairs)))
    assert found.wer.mean == pytest.approx(fmean(by_jiwer(*pair) for pair in pairs)) == 0.5
    assert found.wer.low < 0.5 < found.wer.high


def test_repeats_of_a_text_weigh_as_one():
    found = scored(*(clip(n, "London", case="a") for n in range(9)), clip(0, "Paris", case="b"))
    assert (found.wer.mean, found.wer.texts, found.wer.clips) == (0.5, 2, 10)


def test_a_clip_that_is_an_error_has_no_audio_or_never_came_counts_as_wholly_wrong():
    mute = result(0, "broken", case="mute", sample={"audio": None})
    run = [clip(0, "London", 0.8, "a"), result(0, "error", case="b"), mute, result(0, "broken", case="noise")]
    found = scored(*run, plan=dict.fromkeys(["a", "b", "mute", "noise", "never"], 1))
    assert (found.wer.mean, found.missing, found.untranscribed) == (0.8, 3, 1)
    assert (found.wer_skipping_missing.mean, found.judge_error) == (0.5, 0)
    assert (found.similarity.mean, found.similarity_counting_missing) == (0.8, 0.2)
    said = dict(benchmark_paragraphs(found))
    assert "3 missing clips counted as 100% (the benchmark's script skips such clips: 50.00%)" in said["WER"]
    assert "over 1 of 5 clips; 0.200 with 0 for each missing one" in said["SIM"]


def test_a_run_of_nothing_but_errors_has_a_wer_and_an_empty_one_has_none():
    found = scored(result(0, "error"))
    assert (found.wer.mean, found.wer_skipping_missing, found.similarity) == (1, None, None)
    assert dict(benchmark_paragraphs(found))["SIM"].startswith("not measured")
    assert scored() is None


@pytest.mark.parametrize(
    ("text", "said", "written", "errors", "excused", "in_correct_clips"),
    [
        ("We found 21 cats", None, "We found twenty one cats", 2, 2, 2),
        (TEXT, None, "We found many today", 1, 1, 1),
        (TEXT, "We found honey today", None, 1, 0, 0),
        ("Two found some money", "Two found some bread", "2 found some bread", 2, 1, 0),
        ("The sun came out", "The sun day came out", "The Sunday came out", 1, 0, 0),
        (TEXT, "banana We found money today", None, 1, 0, 0),
    ],
)
def test_errors_in_what_the_panel_passes_are_judge_error(
    text, said, written, errors, excused, in_correct_clips
):
    found = scored(heard("a", text, said, written))
    assert (found.wer.mean, found.judge_error) == (errors / 4, excused / 4)
    assert found.judge_error_in_correct_clips == in_correct_clips / 4
    assert found.judge_error_share == excused / errors
    assert found.wer_without_judge_error.mean == (errors - excused) / 4


def test_a_mandarin_homophone_is_judge_error_beside_a_real_fault():
    found = scored(heard("a", "小心看书", "小心看猫", "小欣看猫", language="zh"))
    assert (found.wer.mean, found.judge_error) == (0.5, 0.25)


def test_a_thinker_that_writes_another_text_is_not_excused():
    found = scored(heard("a", "We found honey today", case="c"), texts={"c": TEXT})
    assert (found.wer.mean, found.judge_error) == (0.25, 0)


def test_a_fault_that_whisper_repairs_is_named():
    found = scored(heard("a", TEXT, "We found today", TEXT))
    assert (found.wer.mean, found.judge_error_share, found.unseen_faults) == (0, None, 1)


def test_the_similaritys_interval_is_students():
    values = [0.7, 0.8, 0.85, 0.9]
    found = scored(*(clip(n, "London", value) for n, value in enumerate(values))).similarity
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("texts", [10, 100, 1000])
def test_the_interval_covers_a_skewed_wer(texts):
    rates, shares = np.array([0, 0.1, 0.3, 1.0, 2.0]), np.array([0.85, 0.11, 0.03, 0.008, 0.002])
    random = np.random.default_rng(0)
    bounds = np.array([_rate_interval(random.choice(rates, texts, p=shares).tolist()) for _ in range(300)])
    assert np.mean((bounds[:, 0] <= rates @ shares) & (rates @ shares <= bounds[:, 1])) >= 0.94
    assert texts < 1000 or np.mean(bounds[:, 1] - bounds[:, 0]) < 0.025


def test_the_models_are_named_against_the_papers():
    large = {"models": {"forced": "openai/whisper-large-v3"}}
    english = clip(0, "London", 0.9)
    mandarin = Result(replace(english.sample, language="zh"), english.judgement)

    def models(*results, **options):
        return dict(benchmark_paragraphs(scored(*results, **options)))["Models"]

    assert models(english).startswith("WER by openai/whisper-small, not the paper's openai/whisper-large-v3;")
    assert "SIM by resemblyzer, not the paper's WavLM-large" in models(english)
    assert "large-v3, as in the paper;" in models(english, **large)
    assert "as in the paper, but on a shortened window" in models(english, full_window=False, **large)
    assert "not the paper's paraformer-zh" in models(mandarin, **large)
