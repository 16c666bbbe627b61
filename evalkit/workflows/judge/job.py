"""Judging a run folder: readings for the samples that lack them, and verdicts for all."""

import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from evalkit.errors import InputError
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import UNLOADED_KEY, recorded_key, unloaded_record
from evalkit.records import JudgedRun, Sample
from evalkit.store.cache import Cache
from evalkit.store.run_folder import RunFolder
from evalkit.store.unsaved_run import UnsavedRun
from evalkit.text.english.pronounce import espeak_version
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.decide import needs_reading
from evalkit.workers import sparing_the_collector
from evalkit.workflows.judge.calibrations import calibration_for, with_threshold
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.judge.optional import RECORDS, OptionalHearing, OptionalListeners
from evalkit.workflows.judge.results import chosen_calibration, reading_row, results_under
from evalkit.workflows.self_calibration.version import kit_name

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel

__all__ = ["Judge", "JudgeOptions"]


class Judge:
    """A panel and its calibration. The models load once, and only when there is something to hear."""

    def __init__(self, options: JudgeOptions, usual: Calibration | None = None) -> None:
        """`usual` takes the place of the panel's built-in calibration."""
        self.options, self._usual = options, usual
        calibration_for(options.models, options.calibration)  # A bad file is refused before any work.
        self._console = Console(stderr=True, quiet=not options.progress, markup=False, highlight=False)
        self._panel: Panel | None = None
        self._optional = OptionalListeners(options)
        self._lock = threading.RLock()

    def load(self) -> "Panel":
        """Load the models now, to learn early that one cannot be had."""
        with self._lock:
            if self._panel is None:
                espeak_version()  # Fails at once, where importing torch takes seconds.
                from evalkit.listeners.panel import Panel

                self._panel = Panel(self.options, self._console.print)
            return self._panel

    def judge(self, run: RunFolder, only: Collection[str] | None = None) -> JudgedRun:
        """Listen to the samples that this panel has not read, and decide them all, or those in `only`."""
        if run.is_read_only:
            self._console.print(f"{run.path} is read-only, so this judging is not recorded in it.")
            run = UnsavedRun(run.path)
        with self._lock, sparing_the_collector():
            if only is None and (errors := self._without_listening(run)):
                return errors
            calibration = self.calibration(run)
            wanted = list(filter(needs_reading, run.samples(only)))
            key = self._recorded_key(run)
            if key is None or _unread(run, key, wanted, only):
                key, optional, heard = self._listen(run, wanted, only, calibration)
            else:
                optional, heard = self._optional_hearing(run, key), set()
            record = run.panels()[key] | {RECORDS: optional.finish(wanted)}
            run.add_panel(key, record | self._deciding(run, calibration))
            workers = self._panel.workers if self._panel else 0
            return results_under(run, key, calibration, only, workers=workers, just_heard=heard)

    def calibration(self, run: RunFolder | None = None) -> Calibration:
        """The user's file, the built-in fit, or else the panel's own, which `run` may already hold."""
        options = self.options
        chosen = calibration_for(options.models, options.calibration)
        with self._lock:
            if self._usual and not options.calibration:
                chosen = self._usual
            elif options.self_calibrate and not (options.calibration or chosen.calibrated):
                chosen = self._self_calibration(chosen, run)
        return with_threshold(chosen, options.threshold)

    def _without_listening(self, run: RunFolder) -> JudgedRun | None:
        """Judge a run in which every sample is an error whatever the panel, without loading a model."""
        if self._panel or self._recorded_key(run):
            return None
        rows = []
        for sample in (sample for sample in run.samples() if sample.error is None):
            if sample.talker_fault or sample.audio is None or not (cause := _fault(run, sample)):
                return None
            rows.append(reading_row(sample, UNLOADED_KEY, Failure(cause)))
        options = self.options
        calibration = with_threshold(calibration_for(options.models, options.calibration), options.threshold)
        run.add_panel(UNLOADED_KEY, unloaded_record(options) | self._deciding(run, calibration))
        run.add_readings(rows)
        return results_under(run, UNLOADED_KEY, calibration)

    def _self_calibration(self, start: Calibration, run: RunFolder | None) -> Calibration:
        if run and (key := self._recorded_key(run)):
            stored = chosen_calibration(run, key)
            if stored.self_check and stored.self_check.kit == kit_name(start):
                return replace(stored, line=start.line)
        from evalkit.workflows.self_calibration.job import self_calibration

        cache = Cache(self.options.cache, permanent=True)
        self._usual = self_calibration(self.load(), start, cache, self._progress())
        return self._usual

    def _deciding(self, run: RunFolder, calibration: Calibration) -> dict[str, Any]:
        """The part of a panel's record that says how its readings are decided."""
        rule = self.options.ci_rule_for(run.meta)
        return {"calibration": asdict(calibration), "ci_rule": rule}

    def _recorded_key(self, run: RunFolder) -> str | None:
        """Once the models are loaded, they say which panel this is."""
        return recorded_key(run.panels(), self.options) if self.options.cache and not self._panel else None

    def _listen(
        self, run: RunFolder, wanted: Sequence[Sample], only: Collection[str] | None, calibration: Calibration
    ) -> tuple[str, OptionalHearing, set[str]]:
        """The panel's key, what the optional listeners have heard beside it, and the samples' ids."""
        from evalkit.workflows.judge.listening import listen

        panel = self.load()
        key, record = panel.describe()
        unread = _unread(run, key, wanted, only) if self.options.cache else wanted
        _require_a_known_language(panel, wanted)
        run.add_panel(key, run.panels().get(key, {}) | record | self._deciding(run, calibration))
        optional = self._optional_hearing(run, key)
        with self._progress() as progress:
            task = progress.add_task("Listening", total=len(unread))
            for readings in listen(panel, run, unread, calibration, optional.hear):
                run.add_readings([reading_row(sample, key, reading) for sample, reading in readings])
                optional.save()
                progress.advance(task, len(readings))
        return key, optional, {sample.id for sample in unread}

    def _optional_hearing(self, run: RunFolder, key: str) -> OptionalHearing:
        return OptionalHearing(self._optional, run, run.panels()[key].get(RECORDS, {}))

    def _progress(self) -> Progress:
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        return Progress(*columns, console=self._console, disable=not self.options.progress)


def _require_a_known_language(panel: "Panel", samples: Sequence[Sample]) -> None:
    """Refuse the samples if the panel knows none of their languages. Otherwise such a sample is an error."""
    refusals = []
    for language, sample in {sample.language: sample for sample in samples}.items():
        if (failure := attempt("Checking the language", panel.require_language, language)) is None:
            return
        refusals.append(f"Sample {sample.id!r}: {failure.cause}")
    if refusals:
        raise InputError(refusals[0])


def _unread(run: RunFolder, key: str, wanted: Sequence[Sample], only: Collection[str] | None) -> list[Sample]:
    """Return the samples that have no reading or a failed one, unless their audio is unreadable as before."""
    errors: Mapping[str, str | None] = {
        row["sample"]: row.get("error") for row in run.iter_readings(key, only)
    }
    return [
        sample
        for sample in wanted
        if sample.id not in errors or (errors[sample.id] and errors[sample.id] != _fault(run, sample))
    ]


def _fault(run: RunFolder, sample: Sample) -> str | None:
    """Return why the sample's audio cannot be read, if it cannot."""
    from evalkit.workflows.judge.clips import PREPARING, load_audio

    audio = attempt(PREPARING, load_audio, run, sample)
    return audio.cause if isinstance(audio, Failure) else None
