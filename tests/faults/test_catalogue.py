import subprocess
import sys
from random import Random

import numpy as np
import pytest

from evalkit.audio.wav import Audio
from evalkit.faults.catalogue import FAULTS, FLAWS, Method
from evalkit.faults.recording import Recording
from evalkit.faults.synthesis import Utterance
from evalkit.records import FlawKind, Verdict

RATE = 24_000


def tone(rate=RATE):
    return Audio(0.98 * np.sin(2 * np.pi * 997 * np.arange(rate) / rate).astype(np.float32), rate)


def test_every_kind_of_flaw_can_be_made_and_every_verdict_exists():
    assert set(FLAWS) == set(FlawKind)
    assert {fault.verdict for fault in FAULTS.values()} == set(Verdict) - {Verdict.ERROR}
    assert not FAULTS.keys() & set(FlawKind), "--fault takes both, so a name would have two meanings"


@pytest.mark.process
def test_listing_the_names_loads_nothing_that_would_slow_the_help():
    code = "import sys, evalkit.faults.catalogue; assert not {'numpy', 'evalkit.records'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", [name for name in FAULTS if FAULTS[name].method is Method.IMPAIRMENT])
def test_impairments_repeat_with_their_seed_and_never_clip(name):
    recording = Recording(tone(), other_voice=lambda: tone(16_000))
    first, second = (FAULTS[name].make(recording, Random(1)).audio for _ in range(2))
    assert np.array_equal(first.samples, second.samples)
    assert np.abs(first.samples).max() < 1
    assert first.rate == (16_000 if name == "other-speaker" else RATE)
    silent = Recording(Audio(np.zeros(RATE, np.float32), RATE), other_voice=tone)
    assert FAULTS[name].make(silent, Random(1)) is None


@pytest.mark.parametrize("seed", range(4))
def test_slurring_changes_two_or_three_sounds(voice, seed):
    said, speech = [], voice.say("", 0)
    utterance = Utterance("blanket", seed, voice.phonemes, lambda phonemes: said.append(phonemes) or speech)
    FAULTS["slurred"].make(utterance, Random(seed))
    assert sum(a != b for a, b in zip(voice.phonemes("blanket"), said[0], strict=True)) in (2, 3)
