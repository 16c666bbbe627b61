"""Fresh sandboxes, and a talker that needs no model, for the tests of parity, determinism and replay."""

import copy
import functools
from contextlib import ExitStack

import numpy as np
import pytest
from scipy.signal import resample
from spliced_waveforms import RATE, speech

from evalkit.inputs.suites.suite import Suite
from evalkit.records import Case
from evalkit.sandbox.server import Sandbox, SandboxOptions
from evalkit.text.language_table import find_language

TEXTS = {"long": "We were all alone on the moor when a yellow moon rose.", "short": "Mail me a lemon."}
MIXED = Suite(
    "mixed",
    tuple(Case(name, find_language("en").read_aloud + text) for name, text in TEXTS.items()),
    repeats=1,
)
SHORT = Suite("short", MIXED.cases[1:], repeats=3)


def rendition(text, seed):
    """Say one recorded word, at a pace that the seed decides. Renditions at two paces do not align."""
    return _paced_word(np.random.default_rng(seed).uniform(0.7, 1.4)).copy(), RATE


@functools.lru_cache(128)
def _paced_word(pace):
    word = speech(["yellow"])
    return resample(word, round(len(word) * pace))


@functools.cache
def _remembering(voice):
    """Cache a voice's speech. It follows from the arguments, so each clip need be synthesised only once."""
    voice = copy.copy(voice)
    voice.say = functools.cache(voice.say)
    return voice


@pytest.fixture
def fresh(voice, tmp_path, monkeypatch):
    """Give a function that starts a new server with some defects, and returns its URL. Works in tmp_path."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(*defects, **options):
            options = SandboxOptions(defects=defects, **options)
            return stack.enter_context(Sandbox(options, _remembering(voice))).url

        yield start
