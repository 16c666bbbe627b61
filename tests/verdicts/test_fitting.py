from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.fitting import Example, fit
from evalkit.verdicts.network import KINDS

IDENTITY = Calibration()


def clip_log_odds(calibration, example):
    return logsumexp(calibration.adjust(example.log_odds, example.doubts))


def examples(truth, count, seed=0, spread=4.0):
    """Make clips with one likeliest fault each, whose labels are drawn by the calibration `truth`."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        places = 2 * rng.integers(1, 8) + 1
        log_odds, doubts = np.full((places, len(KINDS)), -np.inf), np.zeros(places)
        log_odds[1::2, 0] = -14.0
        place = rng.integers(places)
        log_odds[place, rng.integers(len(KINDS))] = rng.normal(0, spread)
        doubts[place] = rng.choice([0, 3]) if truth.second_opinion_weight else 0
        example = Example(log_odds, doubts, False)
        made.append(replace(example, garbled=bool(rng.random() < expit(clip_log_odds(truth, example)))))
    return made


def mistakes(calibration, clips):
    """Return the mean of the false alarm rate and the miss rate."""
    garbled = np.array([clip.garbled for clip in clips])
    failed = np.array([clip_log_odds(calibration, clip) > 0 for clip in clips])
    return (failed[~garbled].mean() + (~failed[garbled]).mean()) / 2


def thirty(truth, seed):
    pool = examples(truth, 150, seed)
    return [clip for label in (True, False) for clip in [one for one in pool if one.garbled is label][:15]]


def test_many_labels_recover_the_numbers_that_made_them():
    truth = Calibration(shift=-1.5, group_shifts={"added": 1.0, "lost": -1.5}, second_opinion_weight=1.0)
    fitted = fit(examples(truth, 3000), IDENTITY)
    assert fitted.second_opinion_weight == pytest.approx(1.0, abs=0.25)
    assert fitted.group_shifts["added"] - fitted.group_shifts["lost"] == pytest.approx(2.5, abs=0.6)


def test_thirty_labels_help_a_judge_that_is_too_strict():
    truth = Calibration(shift=-4.0)
    unseen = examples(truth, 1000, seed=99)
    after = [mistakes(fit(thirty(truth, seed), IDENTITY), unseen) for seed in range(5)]
    assert np.mean(after) < mistakes(IDENTITY, unseen) - 0.02


def test_thirty_labels_do_no_harm_to_a_judge_that_is_right():
    unseen = examples(IDENTITY, 1000, seed=99)
    after = [mistakes(fit(thirty(IDENTITY, seed), IDENTITY), unseen) for seed in range(5)]
    assert np.mean(after) < mistakes(IDENTITY, unseen) + 0.015


def test_one_wrong_label_on_a_clear_clip_moves_nothing():
    clear = [clip for clip in examples(IDENTITY, 80, spread=12) if abs(clip_log_odds(IDENTITY, clip)) > 6]
    best = min(clear, key=lambda clip: clip_log_odds(IDENTITY, clip))
    assert abs(fit([*clear, replace(best, garbled=True)], IDENTITY).shift) < 0.3


def test_both_classes_count_equally_however_rare_the_fault_was():
    clips = thirty(IDENTITY, 0) * 20
    good = [clip for clip in clips if not clip.garbled]
    assert fit(clips + good * 5, IDENTITY).shift == pytest.approx(fit(clips, IDENTITY).shift, abs=0.1)


def test_a_second_opinion_that_doubts_only_good_clips_gets_no_vote():
    clips = [replace(clip, doubts=clip.doubts + 3 * (not clip.garbled)) for clip in thirty(IDENTITY, 0)]
    assert fit(clips, IDENTITY).second_opinion_weight == 0
