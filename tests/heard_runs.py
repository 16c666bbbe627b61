"""Judgements from what a clip says and what Whisper writes, by the real verdicts and with no model."""

from dataclasses import replace
from functools import cache
from itertools import count

from hand_readings import reading_in, reading_of, usual_phones
from scripted_judges import JUDGE, script_sessions

from evalkit.listeners.panels import PANELS, READINGS_VERSION
from evalkit.records import Result, Sample
from evalkit.verdicts.decide import decide
from evalkit.workflows.judge.calibrations import calibration_for, make_judge

CALIBRATION = calibration_for(PANELS["small"])
ROLES = {role: {**listener, "revision": "1"} for role, listener in JUDGE.panel.roles.items()}
PANEL = replace(JUDGE.panel, readings_version=READINGS_VERSION, roles=ROLES)
_KEYS = (f"key-{number}" for number in count())


@cache
def reading(text, said=None, written=None, language="en"):
    """By default the clip says the text, and Whisper writes what it says. A misheard text stays likely."""
    said = said or text
    if language != "en":
        return reading_in(language, text, written or said, said)
    return reading_of(text, written or said, usual_phones(said), logp=-9.0 if said != text else -0.9)


def heard(name, text, said=None, written=None, language="en", **sample):
    made = Sample(name, text, f"{name}.wav", f"sha-{name}", language=language, **sample)
    return Result(made, decide(made, None, reading(text, said, written, language), CALIBRATION))


def script_judge(monkeypatch, script, key=None):
    """Every judge hears `script(sample)`: what was said and what Whisper wrote, or None for the text."""

    def hear(options, run, sample):
        return reading(sample.text, *(script(sample) or ()), language=sample.language)

    panel = replace(PANEL, key=key or next(_KEYS))  # Each script is another panel, and so listens afresh.
    script_sessions(monkeypatch, lambda options: make_judge(panel, CALIBRATION), hear)
