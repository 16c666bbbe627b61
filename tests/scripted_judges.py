"""Judges that store real readings with no model: a clip's first byte says what they hear."""

from dataclasses import asdict, replace
from pathlib import Path
from types import SimpleNamespace

from evalkit.audio.wav import read_duration_s
from evalkit.judges import DEFAULT_THRESHOLD
from evalkit.readings import SignalReading, Stretch
from evalkit.records import Attempt, Case, Sample
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.upgrade.frozen import old_readings
from evalkit.workflows.judge.failures import Failure
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.judge.optional_listening import OptionalHearing
from evalkit.workflows.judge.results import recorded_judge
from evalkit.workflows.judge.run_readings import parse_reading, reading_row

STORED = RunFolder.open(Path(__file__).parent / "stored/format-1/run")
JUDGE = recorded_judge(STORED)
"""A judge of 0.1.0, whose frozen verdicts no training of today's model can change."""
LONDON, MONDAY = (parse_reading(row, STORED.path, old_readings.Reading) for row in STORED.iter_readings())
FAILS = {"small": "ws", "turbo": "wt", "full": "w"}
"""Every panel passes a clip `c` and fails a `w`. Small fails an `s` and a broken `b`, and turbo a `t`."""


def script_sessions(monkeypatch, judge_for, hear, optional_listeners=()):
    """Replace the models of every session. All else, from deciding to recording, is real.

    `judge_for(options)` gives its judge, and `hear(options, run, sample)` a reading or a Failure.
    """

    def choose_judge(session, run, only=None):
        judge = judge_for(session.options)
        return replace(judge, threshold=session.options.threshold or judge.threshold)

    def load(session):
        return SimpleNamespace(
            describe=lambda: judge_for(session.options).panel, require_language=lambda _: None
        )

    def hear_each(session, run, samples, key, hear_too):
        return ([reading_row(sample, key, hear(session.options, run, sample))] for sample in samples)

    monkeypatch.setattr(JudgingSession, "choose_judge", choose_judge)
    monkeypatch.setattr(JudgingSession, "load", load)
    monkeypatch.setattr(JudgingSession, "_hear", hear_each)
    monkeypatch.setattr(OptionalHearing, "finish", lambda *_: dict(optional_listeners))


def keep_the_recorded_judge(monkeypatch):
    """Make every session judge a released run by that run's own judge, which has nothing to listen to."""

    def choose_judge(session, run, only=None):
        return recorded_judge(run, threshold=session.options.threshold or DEFAULT_THRESHOLD)

    monkeypatch.setattr(JudgingSession, "choose_judge", choose_judge)


class ScriptedJudges:
    """Makes every session scripted. `heard` has the folder's name for each clip that was listened to."""

    def __init__(self, monkeypatch, *, measuring=False):
        self.measuring = measuring
        self.heard, self.revision, self.before_clip = [], "", lambda run: None
        script_sessions(
            monkeypatch, self._judge, self._hear, {"signal": {"key": "signal"}} if measuring else {}
        )

    def __call__(self, panel, **options):
        return JudgingSession(JudgeOptions(panel=panel, **options))

    def _judge(self, options):
        roles = {role: {"model": model, "revision": "1"} for role, model in options.models.items()}
        key = f"{options.name}-key{self.revision}"
        return replace(JUDGE, panel=replace(JUDGE.panel, key=key, name=options.name, roles=roles))

    def _hear(self, options, run, sample):
        self.before_clip(run)
        if not (path := run.audio_path(sample)).exists():
            return Failure("No such file.")
        self.heard.append(path.parents[1].name)
        if self.measuring:
            _measure(run, sample)
        letter = chr(path.read_bytes()[0])
        if (letter, options.name) == ("b", "small"):
            return replace(LONDON, signal_fault="silence")
        return MONDAY if letter in FAILS[options.name] else LONDON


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
