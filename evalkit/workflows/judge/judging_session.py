"""The models that a set of judging options names, loaded once and used on any number of runs."""

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from evalkit.errors import InputError
from evalkit.judges import DEFAULT_THRESHOLD, Judge, JudgeRecord, PanelRecord
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import UNLOADED_KEY, recognise, unloaded_panel
from evalkit.readings import Reading
from evalkit.records import JudgedRun, Sample
from evalkit.store.cache import Cache
from evalkit.store.run_folder import RunFolder
from evalkit.text.espeak import espeak_version
from evalkit.verdicts.calibration import Calibration
from evalkit.workers import infrequent_gc
from evalkit.workflows.judge.calibrations import calibration_for, calibration_of, make_judge
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.judge.optional_listening import OptionalHearing, OptionalListeners
from evalkit.workflows.judge.run_readings import RunReadings, reading_row
from evalkit.workflows.judge.second_opinion import PanelChangedError, Unheard
from evalkit.workflows.judge.under_judge import Recording, bring_under
from evalkit.workflows.self_calibration.version import kit_name

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel
    from evalkit.workflows.judge.clips import Loaded

__all__ = ["JudgeOptions", "JudgingSession"]

Heard = list[tuple[Sample, Reading | Failure]]


class JudgingSession:
    """Chooses the judge that its options name, and listens for it. Models load only when there is audio."""

    def __init__(self, options: JudgeOptions, default_calibration: Calibration | None = None) -> None:
        """Check the options. `default_calibration` replaces the panel's own, unless they name a file."""
        self.options, self._default_calibration = options, default_calibration
        calibration_for(options.models, options.calibration)  # A bad file is refused before any work.
        self._console = Console(stderr=True, quiet=not options.progress, markup=False, highlight=False)
        self._panel: Panel | None = None
        self._optional = OptionalListeners(options)
        self._lock = threading.RLock()

    def judge(self, run: RunFolder, only: Collection[str] | None = None) -> JudgedRun:
        """Judge all of a run's samples, or those in `only`, and make this judge the run's current one."""
        if run.is_read_only:
            self._console.print(f"{run.path} is read-only, so this judging is not recorded in it.")
        with self._lock, infrequent_gc():
            return bring_under(run, self.choose_judge(run, only), self, Recording.CURRENT, only=only)

    def choose_judge(self, run: RunFolder, only: Collection[str] | None = None) -> Judge:
        """Return the judge that the options name. The models are loaded unless the run's readings suffice."""
        options, recorded = self.options, self._recorded_judge(run)
        if only is None and not (self._panel or recorded) and _has_nothing_to_hear(run):
            calibration = calibration_for(options.models, options.calibration)
            return make_judge(unloaded_panel(options), self._with_threshold(calibration))
        calibration = self.calibration(run)
        if recorded and not (self._panel or self._unheard(run, recorded.panel, only)):
            return make_judge(recorded.panel, calibration)
        return make_judge(self.load_panel(run.samples(only)), calibration)

    def calibration(self, run: RunFolder | None = None) -> Calibration:
        """Return the user's file, the built-in fit, or else a self-calibration, which `run` may hold."""
        options = self.options
        chosen = calibration_for(options.models, options.calibration)
        with self._lock:
            if self._default_calibration and not options.calibration:
                chosen = self._default_calibration
            elif options.self_calibrate and not (options.calibration or chosen.calibrated):
                chosen = self._self_calibration(chosen, run)
        return self._with_threshold(chosen)

    def load(self) -> "Panel":
        """Load the models now, to learn early that one cannot be had."""
        with self._lock:
            if self._panel is None:
                espeak_version()  # Fails at once, where importing torch takes seconds.
                from evalkit.listeners.panel import Panel

                self._panel = Panel(self.options, self._console.print)
            return self._panel

    def load_panel(self, samples: Sequence[Sample]) -> PanelRecord:
        """Load the models to hear these samples, and return their record."""
        panel = self.load()
        _require_a_known_language(panel, [sample for sample in samples if sample.needs_reading])
        return panel.describe()

    @property
    def workers(self) -> int:
        """The number of worker processes to decide with."""
        return self._panel.workers if self._panel else 0

    def listen(
        self,
        readings: RunReadings,
        record: JudgeRecord,
        only: Collection[str] | None,
        lacking: Unheard | None,
    ) -> tuple[JudgeRecord, set[str]]:
        """Add the readings that a run lacks.

        Returns the record with its optional listeners, and the ids of the samples that the panel heard.
        A second opinion gives what is `lacking`, and stops if any of that audio is lost meanwhile.
        """
        run, judge = readings.run, record.judge
        samples = lacking.samples if lacking else self._unheard(run, judge.panel, only)
        if lacking:
            lacking.require_audio(samples, unchanged=True)
            if (loaded := self.load_panel(samples)) != judge.panel:
                raise PanelChangedError(loaded)
        with self._lock:
            optional = OptionalHearing(self._optional, readings, record.optional_listeners)
            for heard in self.hear(run, samples, judge, optional.hear):
                if lacking:
                    failed = [sample for sample, reading in heard if isinstance(reading, Failure)]
                    lacking.require_audio(failed, unchanged=True)
                readings.add([reading_row(sample, judge.panel.key, reading) for sample, reading in heard])
                optional.save()
            listeners = optional.finish([sample for sample in run.samples(only) if sample.needs_reading])
        return replace(record, optional_listeners=listeners), {sample.id for sample in samples}

    def hear(
        self,
        run: RunFolder,
        samples: Sequence[Sample],
        judge: Judge,
        hear_too: Callable[[list["Loaded"]], None],
    ) -> Iterator[Heard]:
        """Yield the panel's readings a chunk at a time. `hear_too` is given each chunk's clips."""
        if judge.panel.key == UNLOADED_KEY:
            yield [(sample, Failure(str(_audio_fault(run, sample)))) for sample in samples]
        elif samples:
            from evalkit.workflows.judge.listening import listen

            with self._progress() as progress:
                task = progress.add_task("Listening", total=len(samples))
                for heard in listen(self.load(), run, samples, _rereading_calibration(judge, run), hear_too):
                    yield heard
                    progress.advance(task, len(heard))

    def _unheard(self, run: RunFolder, panel: PanelRecord, only: Collection[str] | None) -> list[Sample]:
        """Return the samples with no reading or a failed one, unless their audio is unreadable as before."""
        rows = run.iter_readings(panel.key, only) if self.options.cache else ()
        errors = {row["sample"]: row.get("error") for row in rows}

        def is_heard(sample: Sample) -> bool:
            error = errors.get(sample.id)
            return sample.id in errors and (not error or error == _audio_fault(run, sample))

        return [sample for sample in run.samples(only) if sample.needs_reading and not is_heard(sample)]

    def _recorded_judge(self, run: RunFolder) -> Judge | None:
        """Find the run's judge whose panel the options name. Once the models are loaded, they say which."""
        if self._panel or not self.options.cache:
            return None
        judges = {record.judge.panel: record.judge for record in run.judges().values()}
        panel = recognise(judges, self.options)
        return judges[panel] if panel else None

    def _self_calibration(self, start: Calibration, run: RunFolder | None) -> Calibration:
        if run and (recorded := self._recorded_judge(run)):
            stored = calibration_of(recorded, run.path)
            if stored.self_check and stored.self_check.kit == kit_name(start):
                return replace(stored, line=start.line)
        from evalkit.workflows.self_calibration.cached_fit import self_calibration

        cache = Cache(self.options.cache, permanent=True)
        self._default_calibration = self_calibration(self.load(), start, cache, self._progress())
        return self._default_calibration

    def _with_threshold(self, calibration: Calibration) -> Calibration:
        threshold = self.options.threshold
        return calibration if threshold is None else replace(calibration, line=threshold)

    def _progress(self) -> Progress:
        columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        return Progress(*columns, console=self._console, disable=not self.options.progress)


def _rereading_calibration(judge: Judge, run: RunFolder) -> Calibration:
    """Return the calibration that chooses the clips to read again: the panel's own, at the default threshold.

    A user's calibration and threshold have no say, so a panel's readings serve every judge that has it.
    """
    if judge.calibration.content.get("self_check"):
        return calibration_of(replace(judge, threshold=DEFAULT_THRESHOLD), run.path)
    return calibration_for(judge.panel.models)


def _require_a_known_language(panel: "Panel", samples: Sequence[Sample]) -> None:
    """Refuse the samples if the panel knows none of their languages. Otherwise such a sample is an error."""
    refusals = []
    for language, sample in {sample.language: sample for sample in samples}.items():
        if (failure := attempt("Checking the language", panel.require_language, language)) is None:
            return
        refusals.append(f"Sample {sample.id!r}: {failure.cause}")
    if refusals:
        raise InputError(refusals[0])


def _has_nothing_to_hear(run: RunFolder) -> bool:
    """Tell whether every sample is an error whatever the panel: it failed, or its audio cannot be read."""
    answered = (sample for sample in run.samples() if sample.error is None)
    return all(sample.audio and not sample.talker_fault and _audio_fault(run, sample) for sample in answered)


def _audio_fault(run: RunFolder, sample: Sample) -> str | None:
    """Return why the sample's audio cannot be read, if it cannot."""
    from evalkit.workflows.judge.clips import PREPARING, load_audio

    audio = attempt(PREPARING, load_audio, run, sample)
    return audio.cause if isinstance(audio, Failure) else None
