"""Run folders with real audio, for pages. Their verdicts come from readings, or are built by hand."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from heard_runs import CALIBRATION, PANEL, reading
from judged_runs import run_of

from evalkit.audio.wav import read_audio, to_pcm16, wav_bytes
from evalkit.judges import JudgeRecord
from evalkit.records import Case
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.calibrations import make_judge
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.judge.run_readings import reading_row

STORED = RunFolder(Path(__file__).parent / "stored" / "format-1" / "run")
SPEECH = read_audio(STORED.path / "audio" / "london-000.wav")
ENDPOINT = "http://localhost:8091"


def wav(number, times=1):
    """Return speech that differs a little for each number."""
    return wav_bytes(to_pcm16(np.tile(SPEECH.samples, times) * (1 - number / 1000)), SPEECH.rate)


def audible(path, results, audio=wav, **meta):
    """Store hand-built results in a folder, with `audio(number)` for each that should have audio."""
    cases = tuple(Case(name, "Say it") for name in dict.fromkeys(r.sample.case for r in results) if name)
    folder = RunFolder.create(path, RunMeta(**{"endpoint": ENDPOINT, "cases": cases, **meta}))
    stored = [
        replace(r, sample=folder.add_sample(replace(r.sample, request={}), r.sample.audio and audio(number)))
        for number, r in enumerate(results)
    ]
    return run_of(stored, path=str(path))


def read_aloud(path, good, bad, names=()):
    """Make a run that today's judge heard say "London", and then "Monday". `names` are its first ids."""
    folder = RunFolder.create(path, replace(STORED.meta, panels={}, current_panel=None))
    folder.record_judge(JudgeRecord(make_judge(PANEL, CALIBRATION), "one-word"), current=True)
    samples, readings = STORED.samples(), [reading("London"), reading("London", "Monday")]
    for number, which in enumerate([0] * good + [1] * bad):
        name = names[number] if number < len(names) else f"clip-{number}"
        sample = folder.add_sample(replace(samples[which], id=name, order=number, seed=number), wav(number))
        folder.add_reading(reading_row(sample, PANEL.key, readings[which]))
    return load_results(path)
