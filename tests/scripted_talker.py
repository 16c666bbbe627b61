"""Python talkers that hum. A letter says what a request gets: `c` a clip, `e` an error, `n` no audio.

A `p` or a `u` gets a shorter clip, in which `ScriptedJudges` that measure find a pause, or measure nothing.
"""

from collections import Counter

import numpy as np

RATE = 8_000
GOOD, SCRIPTED = "python:scripted_talker:good", "python:scripted_talker:scripted"
SECONDS = {"p": 0.1, "u": 0.15}
_TIME = np.arange(RATE // 4) / RATE
_ENVELOPE = 0.05 * np.hanning(len(_TIME))
_script, _calls = {}, Counter()


def play(script):
    """From now on `scripted` answers each text with its letters, over and over."""
    _script.clear()
    _script.update(script)
    _calls.clear()


def good(text, seed):
    """A quarter of a second of a voiced sound, whose pitch and timbre follow the seed."""
    random = np.random.default_rng(seed)
    turns = np.outer(np.arange(1, 15) * random.uniform(100, 200), _TIME) + random.random((14, 1))
    return np.sin(2 * np.pi * turns, dtype=np.float32).sum(0) * _ENVELOPE, RATE


def scripted(text, seed):
    letters = _script[text]
    letter = letters[_calls[text] % len(letters)]
    _calls[text] += 1
    if letter == "e":
        raise RuntimeError("engine died")
    if letter in SECONDS:
        return good(text, seed)[0][: round(SECONDS[letter] * RATE)], RATE
    return None if letter == "n" else good(text, seed)
