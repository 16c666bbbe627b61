"""Splices into tones that stand for words, so that what is left of each can be counted."""

from dataclasses import replace
from itertools import groupby
from random import Random

import numpy as np
import pytest

from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS, HARMLESS, SPLICES
from evalkit.faults.recording import Recording
from evalkit.records import WordVerdict

RATE = 16_000
PITCHES = {"we": 300, "love": 600, "ships": 900}


def recording(pitches=PITCHES, rate=RATE):
    """Each word lasts 0.4 s, and the alignment covers only its middle, as a CTC model's does."""
    time = np.arange(round(0.4 * rate)) / rate
    gap = np.zeros(round(0.1 * rate))
    pieces = [piece for pitch in pitches.values() for piece in (gap, 0.5 * np.sin(2 * np.pi * pitch * time))]
    words = [WordVerdict(word, 0.0, 0.5 * n + 0.2, 0.5 * n + 0.4) for n, word in enumerate(pitches)]
    return Recording(Audio(np.concatenate([*pieces, gap]).astype(np.float32), rate), words)


def seconds_of(audio, pitch):
    frames = audio.samples[: len(audio.samples) // 320 * 320].reshape(-1, 320)
    spectra = np.abs(np.fft.rfft(frames))
    return 0.02 * np.sum(spectra[:, round(pitch / 50)] > 0.4 * spectra.max())


def lengths(made):
    return [seconds_of(made.audio, pitch) for pitch in PITCHES.values()]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("kind", "seconds", "within"),
    [
        ("repeat", 0.8, 0.05),
        ("stutter", 0.6, 0.08),
        ("clipped", 0.2, 0.07),
        ("lost", 0, 0.03),
    ],
)
def test_a_fault_changes_its_own_word_and_no_other(kind, seconds, within, seed):
    made = FAULTS[kind].make(recording(), Random(seed))
    found = lengths(made)
    assert found.pop(made.word) == pytest.approx(seconds, abs=within)
    assert found == pytest.approx([0.4, 0.4], abs=0.03)
    assert 0.5 * made.word + 0.05 < made.start_s < 0.5 * made.word + 0.55


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", HARMLESS)
def test_a_harmless_edit_changes_the_samples_and_leaves_every_word(kind, seed):
    made = FAULTS[kind].make(recording(), Random(seed))
    assert not np.array_equal(made.audio.samples, recording().samples)
    assert lengths(made) == pytest.approx([0.4] * 3, abs=0.03)


@pytest.mark.parametrize(("kind", "order"), [("leak", [1500, 300]), ("tail", [900, 1500])])
def test_added_speech_comes_from_the_donor_at_any_rate(kind, order):
    made = FAULTS[kind].make(replace(recording(), donor=recording({"other": 1500}, 24_000)), Random(0))
    spectra = np.abs(np.fft.rfft(made.audio.samples[: len(made.audio.samples) // 320 * 320].reshape(-1, 320)))
    pitches = [pitch for pitch, _ in groupby(50 * spectra[spectra.max(1) > 60].argmax(1))]
    assert (pitches[:2] if kind == "leak" else pitches[-2:]) == order


def test_a_swap_replaces_one_word_with_another():
    made = FAULTS["swapped"].make(recording(), Random(0))
    assert sorted(lengths(made)) == pytest.approx([0, 0.4, 0.8], abs=0.05)
    assert lengths(made)[made.word] < 0.03


def test_the_short_word_and_one_digit_of_a_run_are_lost():
    assert FAULTS["lost-short"].make(recording(), Random(0)).word == 0
    phones = ("f", "aɪ", "v") * 2 + ("t", "u")
    word = WordVerdict("552", 0.0, 0.1, 1.5, phones, phones, (0.1, 0.2, 0.4, 0.6, 0.7, 0.9, 1.1, 1.2))
    made = FAULTS["lost-digit"].make(Recording(Audio(recording().samples, RATE), [word]), Random(0))
    assert lengths(made) == pytest.approx([0, 0.4, 0.4], abs=0.03)


@pytest.mark.parametrize("kind", ["lost", "lost-short", "lost-digit", "swapped"])
def test_a_lone_word_has_no_place_for_some_kinds(kind):
    assert FAULTS[kind].make(recording({"we": 300}), Random(0)) is None


def test_words_without_times_are_never_cut():
    unplaced = Recording(Audio(recording().samples, RATE), [WordVerdict("we", 0.0)])
    assert [FAULTS[kind].make(unplaced, Random(0)) for kind in SPLICES] == [None] * len(SPLICES)
