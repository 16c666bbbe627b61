"""Judgements from what a clip says and what Whisper writes, by the real verdicts and with no model."""

from dataclasses import asdict
from functools import cache

from hand_readings import mandarin_reading, reading_of
from scripted_judges import RECORD

from evalkit.listeners.panels import PANELS
from evalkit.records import Result, Sample
from evalkit.text.tokenized import tokenize
from evalkit.verdicts.decide import decide, needs_reading
from evalkit.workflows.judge.calibrations import calibration_for
from evalkit.workflows.judge.job import Judge
from evalkit.workflows.judge.results import results_under

CALIBRATION = calibration_for(PANELS["small"])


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


def script_judge(monkeypatch, script):
    """Every judge hears `script(sample)`: what was said and what Whisper wrote, or None for the text."""

    def judge(_, run, only=None):
        run.add_panel("key", RECORD | {"calibration": asdict(CALIBRATION)})
        for sample in filter(needs_reading, run.samples()):
            own = reading(sample.text, *(script(sample) or ()), language=sample.language)
            run.add_reading({"sample": sample.id, "panel": "key"} | asdict(own))
        return results_under(run, "key", CALIBRATION, only)

    monkeypatch.setattr(Judge, "judge", judge)
