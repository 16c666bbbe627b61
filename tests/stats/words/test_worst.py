from dataclasses import replace
from pathlib import Path

import pytest
from heard_runs import CALIBRATION, heard, reading
from judged_runs import result

from evalkit.records import Result, Sample, Verdict, WordVerdict
from evalkit.stats.trials import select_trials
from evalkit.stats.words.worst import worst_of
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.results import load_results

TEXT = "We found money today"


def worst(*results):
    return worst_of(select_trials(results))


def counts(found):
    return [(word.word, word.failures, word.trials) for word in found.words]


def clips(word, failures, trials):
    failing = [(WordVerdict(word, 0.5, failed=n < failures),) for n in range(trials)]
    return [
        result(n, "wrong" if own[0].failed else "correct", case=word, words=own)
        for n, own in enumerate(failing)
    ]


@pytest.mark.parametrize(
    ("said", "failed"),
    [
        ("We found bread today", ["money"]),
        ("We found today", ["money"]),
        ("We found money money today", ["money"]),
        ("We lost bread today", ["found", "money"]),
        ("banana We found money today", []),
        ("We found money banana today", []),
    ],
)
def test_a_word_fails_when_it_is_changed_lost_or_repeated_and_not_for_its_neighbours(said, failed):
    clip = heard("a", TEXT, said)
    assert clip.judgement.verdict is Verdict.WRONG
    assert sorted(counts(worst(clip, heard("b", TEXT)))) == [(word, 1, 2) for word in failed]


def test_more_words_fail_than_a_reason_names():
    clip = heard(
        "a", "red one green two blue three black four pink", "bed one dream two glue three back four sink"
    )
    assert len(clip.judgement.named_words) == 3
    assert {word.word for word in worst(clip).words} == {"red", "green", "blue", "black", "pink"}


def test_what_only_whisper_mishears_or_a_threshold_passes_is_no_failure():
    assert not worst(heard("a", TEXT, written="We found many today")).words
    sample, slip = Sample("a", TEXT, "a.wav"), reading(TEXT, written="We found many today")
    line = 0.99 * decide(sample, None, slip, CALIBRATION).p_garbled
    strict = decide(sample, None, slip, replace(CALIBRATION, line=line))
    assert ("money", 1, 1) in counts(worst(Result(sample, strict)))


def test_one_failure_in_one_try_comes_after_every_word_that_failed_again():
    run = [*clips("once", 1, 1), *clips("often", 8, 30), *clips("rare", 2, 200), *clips("always", 5, 5)]
    found = worst(*run, *clips("fluke", 1, 30), *clips("fine", 0, 9))
    assert [word.word for word in found.words] == ["always", "often", "rare", "fluke", "once"]
    assert (found.words[1].low, found.words[1].high) == pytest.approx((0.1418, 0.4445), abs=1e-4)
    assert (found.first(2).failing_words, len(found.first(2).words)) == (5, 2)


def test_a_clip_is_one_try_however_often_it_has_the_word_and_in_whatever_case():
    lost = heard("a", "No thanks, no cake, no tea", "Fish thanks, fish cake, fish tea")
    assert counts(worst(lost, heard("b", "No, no"))) == [("No", 1, 2)]


def test_errors_broken_clips_duplicates_and_identical_clips_are_no_tries():
    bad = heard("a", TEXT, "We found honey today", case="c", seed=1)
    cut = heard("cut", "We found money today in the old barn", "We found")
    assert cut.judgement.verdict is Verdict.BROKEN
    copies = [Result(replace(bad.sample, id=f"n{seed}", seed=seed), bad.judgement) for seed in (1, 2, 3)]
    assert counts(worst(bad, *copies, cut, result(0, "error"))) == [("money", 1, 1)]


def test_sounds_fail_only_in_words_that_fail_and_came():
    run = [heard(f"a{n}", "Take the light", "Take the white") for n in range(3)]
    run += [heard("b", "Look, a light"), heard("lost", "Take the lemon home", "Take the home")]
    (sound,) = worst(*run).sounds
    assert (sound.sound, sound.failures, sound.trials) == ("l", 3, 5)
    assert (sound.became, sound.words) == ({"w": 3}, ("light",))


def test_mandarin_is_counted_by_character_in_either_script():
    bad = heard("a", "我们喜欢看书", "我们喜欢看猫", language="zh")
    found = worst(bad, heard("b", "這本書很好", language="zh"))
    assert [(word.word, word.language, word.failures, word.trials) for word in found.words] == [
        ("书", "zh", 1, 2)
    ]


def test_a_run_that_the_first_release_judged_has_worst_words():
    run = load_results(Path(__file__).parents[2] / "stored/format-1/run")
    assert counts(worst(*run.results)) == [("London", 1, 2)]
