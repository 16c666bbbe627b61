from random import Random

import pytest
from judged_runs import results

from evalkit.stats.slices import compare_slices, slice_rates


def sliced(**letters):
    samples = [one for case, of_case in letters.items() for one in results(of_case, case)]
    return samples, {one.sample.id: one.sample.case for one in samples}


def test_the_worse_slice_comes_first_and_errors_are_no_trials():
    slices = slice_rates(
        *sliced(en="c" * 40, de="dw" * 8 + "c" * 14 + "ee", fr="c" * 39 + "w", it="e"), "garbled"
    )
    assert [(name, one.worse) for name, one in slices.items()][:2] == [("de", True), ("fr", False)]
    german = slices["de"]
    assert (german.samples, german.garbled.trials, german.garbled.failures, german.wrong.failures) == (
        32,
        30,
        16,
        8,
    )
    assert slices["it"].p_value is None and not slices["en"].worse


def test_two_slices_make_one_test_and_one_makes_none():
    pair = slice_rates(*sliced(en="c" * 20, de="w" * 5 + "c" * 15), "wrong")["de"]
    assert pair.worse and pair.adjusted_p_value == pytest.approx(pair.p_value)
    assert slice_rates(*sliced(en="cw"), "wrong")["en"].p_value is None


def test_many_equal_slices_seldom_show_a_worse_one():
    chance, corrected, uncorrected = Random(0), 0, 0
    for _ in range(20):
        letters = {f"s{n}": "".join(chance.choices("cw", (4, 1), k=25)) for n in range(20)}
        slices = slice_rates(*sliced(**letters), "wrong").values()
        corrected += any(one.worse for one in slices)
        uncorrected += any(one.p_value < 0.05 for one in slices)
    assert corrected <= 2 < uncorrected


def test_one_clip_repeated_does_not_make_its_slice_worse():
    samples = [*results("c" * 30, "en"), *results("w" * 30, "de", audio_sha256="same")]
    assert not slice_rates(samples, {one.sample.id: one.sample.case for one in samples}, "wrong")["de"].worse


def test_a_comparison_is_corrected_over_its_slices():
    a, labels_a = sliced(en="c" * 20, de="c" * 20, fr="c" * 20)
    b, labels_b = sliced(en="c" * 20, de="w" * 12 + "c" * 8, fr="w" * 6 + "c" * 14, it="w")
    slices = compare_slices({"A": a, "B": b}, {"A": labels_a, "B": labels_b}, "wrong")
    assert [name for name, one in slices.items() for pair in one.pairs if pair.different] == ["de"]
    assert slices["fr"].pairs[0].p_value < 0.05 and slices["it"].pairs == ()
