"""Judgements from what a clip says and what Whisper writes, by the real verdicts and with no model."""

from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from hand_readings import mandarin_reading, reading_of
from scripted_judges import JUDGE, script_sessions

from evalkit.listeners.panels import PANELS, READINGS_VERSION
from evalkit.records import Result, Sample
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for, make_judge
from evalkit.workflows.judge.deciding import decider_for

CALIBRATION = calibration_for(PANELS["small"])
PANEL = replace(JUDGE.panel, readings_version=READINGS_VERSION)
_KEYS = (f"key-{number}" for number in count())


@cache
def reading(text, said=None, written=None, language="en"):
    """By default the clip says the text, and Whisper writes what it says. A misheard text stays likely."""
    said = said or text
    if language == "zh":
        return mandarin_reading(text, written or said, said)
    phones = " ".join(phone for word in tokenize(said).words for phone in word.pronunciations[0])
    return reading_of(text, written or said, phones, logp=-9.0 if said != text else -0.9)


def heard(name, text, said=None, written=None, language="en", **sample):
    made = Sample(name, text, f"{name}.wav", f"sha-{name}", language=language, **sample)
    return Result(made, decide(made, None, reading(text, said, written, language), CALIBRATION))


def decide_as_stored(reading, calibration, readings_version=READINGS_VERSION):
    """Decide as for a stored run, through the upgrade if any part of it is of an earlier format."""
    judge = make_judge(replace(PANEL, readings_version=readings_version), calibration)
    return decider_for(judge, Path("run"))(Sample("a", reading.text, "a.wav"), None, reading)


def script_judge(monkeypatch, script, key=None):
    """Every judge hears `script(sample)`: what was said and what Whisper wrote, or None for the text."""

    def hear(options, run, sample):
        return reading(sample.text, *(script(sample) or ()), language=sample.language)

    panel = replace(PANEL, key=key or next(_KEYS))  # Each script is another panel, and so listens afresh.
    script_sessions(monkeypatch, lambda options: make_judge(panel, CALIBRATION), hear)
