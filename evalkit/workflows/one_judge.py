"""Stored runs decided under one judge: from their readings where those suffice, or else by listening.

A run still opens with the judge that it had.
"""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, Self

from evalkit.errors import InputError, ModelError
from evalkit.listeners.recognition import recorded_key, recorded_options
from evalkit.records import JudgedRun, Sample
from evalkit.store.run_folder import META_FILE, READINGS_FILE, SAMPLES_FILE, RunFolder
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.decide import needs_reading
from evalkit.wording import count_of
from evalkit.workflows.judge.job import Judge, JudgeOptions
from evalkit.workflows.judge.results import chosen_calibration, results_under

Source = Literal["readings", "audio"]


class NothingLeftError(InputError):
    """A run has neither the panel's readings nor the audio to make them from."""


class PanelChangedError(ModelError):
    """The models that a record names now give readings under another `key`."""

    def __init__(self, key: str) -> None:
        super().__init__("The panel's models, or the way evalkit listens, have changed since it judged.")
        self.key = key


@dataclass
class OneJudge:
    """A panel's key and a calibration, with a Judge that is loaded only if a run lacks their readings."""

    key: str
    calibration: Calibration | None
    """None takes the Judge's own, which is known once it has judged a run."""
    judge: Judge

    @classmethod
    def recorded(cls, run: RunFolder, key: str, calibration: Calibration, **options: Any) -> Self:
        """The panel that heard `run`. `options` are those that no record holds, such as the device."""
        named = recorded_options(run.panels()[key])
        return cls(key, calibration, Judge(JudgeOptions(**named, **options), calibration))

    @classmethod
    def named(cls, run: RunFolder, options: JudgeOptions) -> Self:
        """The panel that these options name, which `run` may have no record of."""
        judge = Judge(options)
        return cls(recorded_key(run.panels(), options) or judge.load().describe()[0], None, judge)

    def must_listen(self, run: RunFolder) -> bool:
        """Whether readings are lacking. If their audio is too, that is an error."""
        unread, unreadable = _unread(run, self.key)
        _require_audio(run, [sample for sample in unread if sample.id not in unreadable], unchanged=False)
        return bool(unread) or self.key not in run.panels()

    def decide(self, run: RunFolder) -> tuple[JudgedRun, Source]:
        """Audio that is missing or changed stops this, since leaving its samples out could bias the rate."""
        listening = self.must_listen(run)
        if self.calibration and not listening:
            return results_under(run, self.key, self.calibration), "readings"
        unread, unreadable = _unread(run, self.key)
        _require_audio(run, [sample for sample in unread if sample.id not in unreadable], unchanged=True)
        if listening and (key := self.judge.load().describe()[0]) != self.key:
            raise PanelChangedError(key)
        with _writable(run) as path:
            view = _SecondOpinion(path, run, self.key, unreadable)
            self.judge.judge(view)
            self.calibration = self.calibration or chosen_calibration(view, self.key)
            judged = results_under(view, self.key, self.calibration)
        return replace(judged, path=str(run.path)), "audio" if listening else "readings"


class _SecondOpinion(RunFolder):
    """A run as one panel sees it. Readings are stored, and the run's own choice of judge is left alone."""

    def __init__(self, path: Path, run: RunFolder, key: str, unreadable: Collection[str]) -> None:
        super().__init__(path)
        self._run, self._unreadable = run, unreadable
        self._records = {known: record for known, record in run.panels().items() if known == key}

    def __reduce__(self) -> Any:
        """Send a worker process the run itself, since it only reads the audio."""
        return self._run.__reduce__()

    def audio_path(self, sample: Sample) -> Path:
        return self._run.audio_path(sample)

    def panels(self) -> dict[str, dict[str, Any]]:
        return dict(self._records)

    def add_panel(self, key: str, description: dict[str, Any]) -> None:
        self._records[key] = description
        self.add_other_panel(key, description)

    def add_readings(self, rows: Sequence[dict[str, Any]]) -> None:
        """Refuse to store an error for audio that has been pruned or replaced since it was checked."""
        failed = self.samples([row["sample"] for row in rows if row.get("error")])
        lost = [sample for sample in failed if sample.id not in self._unreadable]
        _require_audio(self._run, lost, unchanged=False)
        _require_audio(self._run, lost, unchanged=True)
        super().add_readings(rows)


@contextmanager
def _writable(run: RunFolder) -> Iterator[Path]:
    """The run's folder, or if that is read-only, a temporary copy without the audio."""
    files = [path for name in (META_FILE, SAMPLES_FILE, READINGS_FILE) if (path := run.path / name).exists()]
    if not run.is_read_only:
        yield run.path
        return
    with TemporaryDirectory() as copy:
        for path in files:
            shutil.copyfile(path, Path(copy) / path.name)
        yield Path(copy)


def _unread(run: RunFolder, key: str) -> tuple[list[Sample], set[str]]:
    """The samples that the panel has yet to hear, and the ids of those whose audio no panel could read.

    The latter are errors under any judge. Another sample with an error was listened to after its audio was
    lost, and counts as unread.
    """
    panels, own = run.panels(), {}
    failed: set[str] = set()
    heard: set[str] = set()
    for row in run.iter_readings():
        if row["panel"] in panels:
            (failed if row.get("error") else heard).add(row["sample"])
            if row["panel"] == key:
                own[row["sample"]] = row.get("error")
    unreadable = failed - heard
    done = {name for name, error in own.items() if not error or name in unreadable}
    return [sample for sample in run.samples() if needs_reading(sample) and sample.id not in done], unreadable


def _require_audio(run: RunFolder, samples: Sequence[Sample], *, unchanged: bool) -> None:
    def kept(sample: Sample) -> bool:
        return run.audio_path(sample).is_file() and not (unchanged and run.audio_has_changed(sample))

    if lost := sum(not kept(sample) for sample in samples):
        state = "has changed" if unchanged else "is missing"
        raise NothingLeftError(f"The audio of {count_of(lost, 'sample')} {state}.")
