"""Python talkers of noise. A letter says what a request gets: `c` a clip, `e` an error, `n` no audio.

A `p` or a `u` gets a longer clip, in which `ScriptedJudges` that measure find a pause, or measure nothing.
"""

from collections import Counter

import numpy as np

RATE = 8_000
GOOD, SCRIPTED = "python:scripted_talker:good", "python:scripted_talker:scripted"
LENGTHS = {"p": 2, "u": 3}
_script, _calls = {}, Counter()


def play(script):
    """From now on `scripted` answers each text with its letters, over and over."""
    _script.clear()
    _script.update(script)
    _calls.clear()


def good(text, seed):
    return np.random.default_rng(seed).uniform(-0.5, 0.5, RATE // 20), RATE


def scripted(text, seed):
    letters = _script[text]
    letter = letters[_calls[text] % len(letters)]
    _calls[text] += 1
    if letter == "e":
        raise RuntimeError("engine died")
    if letter in LENGTHS:
        return np.tile(good(text, seed)[0], LENGTHS[letter]), RATE
    return None if letter == "n" else good(text, seed)
