"""Judges that store real readings with no model: a clip's first byte says what they hear."""

from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace

from evalkit.audio.wav import read_duration_s
from evalkit.readings import SignalReading, Stretch
from evalkit.records import Attempt, Case, Sample
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.verdicts.decide import needs_reading
from evalkit.workflows.judge.calibrations import with_threshold
from evalkit.workflows.judge.job import Judge, JudgeOptions
from evalkit.workflows.judge.results import chosen_calibration, results_under

STORED = RunFolder.open(Path(__file__).parent / "stored/format-1/run")
((KEY, RECORD),) = STORED.panels().items()
LONDON, MONDAY = STORED.readings()
FAILS = {"small": "ws", "turbo": "wt", "full": "w"}
"""Every panel passes a clip `c` and fails a `w`. Small fails an `s` and a broken `b`, and turbo a `t`."""


class ScriptedJudges:
    """Makes every Judge scripted. `heard` has the folder's name for each clip that was listened to."""

    def __init__(self, monkeypatch, *, measuring=False):
        self.measuring = measuring
        self.heard, self.revision, self.before_clip = [], "", lambda run: None
        monkeypatch.setattr(
            Judge,
            "load",
            lambda judge: SimpleNamespace(
                describe=lambda: (self._key(judge), {}), require_language=lambda _: None
            ),
        )
        monkeypatch.setattr(Judge, "judge", lambda judge, run, only=None: self._judge(judge, run, only))

    def __call__(self, panel, **options):
        return Judge(JudgeOptions(panel=panel, **options))

    def _key(self, judge):
        return f"{judge.options.name}-key{self.revision}"

    def _judge(self, judge, run, only):
        options, key = judge.options, self._key(judge)
        calibration = with_threshold(chosen_calibration(STORED, KEY), options.threshold)
        seats = {role: {"model": model, "revision": "1"} for role, model in options.models.items()}
        run.add_panel(
            key, RECORD | {"name": options.name, "seats": seats, "calibration": asdict(calibration)}
        )
        done = {row["sample"] for row in run.iter_readings(key) if not row["error"]}
        for sample in (sample for sample in run.samples() if sample.id not in done and needs_reading(sample)):
            self.before_clip(run)
            reading, path = {"text": "London", "words": [], "error": "No such file."}, run.audio_path(sample)
            if path.exists():
                letter = chr(path.read_bytes()[0])
                reading = MONDAY if letter in FAILS[options.name] else LONDON
                if (letter, options.name) == ("b", "small"):
                    reading = reading | {"signal_fault": "silence"}
                self.heard.append(path.parents[1].name)
            run.add_readings([reading | {"sample": sample.id, "panel": key}])
            if self.measuring:
                _measure(run, sample)
        if self.measuring:
            run.add_panel(key, run.panels()[key] | {"optional": {"signal": {"key": "signal"}}})
        return results_under(run, key, calibration, only)


def _measure(run, sample):
    """By the lengths that `scripted_talker` gives."""
    length = round(20 * read_duration_s(run.audio_path(sample)))
    signal = SignalReading(length / 20, 0.5, pause=Stretch(0, 3, -60) if length == 2 else None)
    if length != 3:
        run.add_reading({"sample": sample.id, "panel": "signal", "reading": asdict(signal)})


def collected(path, letters, hour=0):
    """A run with a clip for each letter."""
    sent = (Attempt(f"2026-01-{1 + hour // 24:02}T{hour % 24:02}:00:00.000+00:00", 1),)
    run = RunFolder.create(path, RunMeta(suite="london", seed=hour, cases=(Case("london", "Say it"),)))
    for n, letter in enumerate(letters):
        sample = Sample(f"n{n}", "London", None, case="london", order=n, seed=1000 * hour + n, attempts=sent)
        run.add_sample(sample, f"{letter} {hour} {n}".encode())
    return run
