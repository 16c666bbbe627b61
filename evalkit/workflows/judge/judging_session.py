"""The models that a set of judging options names, loaded once and used on any number of runs."""

import threading
from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from rich.progress import BarColumn, Progress, TimeRemainingColumn

from evalkit.errors import InputError, Mention
from evalkit.judges import SECOND_OPINION, Judge, JudgeRecord, PanelRecord
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import UNLOADED_KEY, recognise, unloaded_panel
from evalkit.process_settings import tuned_for_judging
from evalkit.records import JudgedRun, Sample
from evalkit.store.jsonl import Row
from evalkit.store.run_folder import RunFolder
from evalkit.text.espeak import espeak_version
from evalkit.verdicts.calibration import Calibration
from evalkit.workers import in_this_thread, start_workers
from evalkit.workflows.judge.calibrations import calibration_for, make_judge
from evalkit.workflows.judge.failures import Failure, attempt
from evalkit.workflows.judge.optional_listening import OptionalHearing, OptionalListeners, notice_console
from evalkit.workflows.judge.rehearing import PanelChangedError, Unheard
from evalkit.workflows.judge.run_readings import RunReadings, reading_row
from evalkit.workflows.judge.under_judge import Recording, bring_under
from evalkit.workflows.judge.verdict_models import is_up_to_date

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel
    from evalkit.workflows.judge.clips import Loaded
    from evalkit.workflows.judge.long.sections import Measured

__all__ = ["JudgeOptions", "JudgingSession"]

WORKER_MODULES = (
    "workflows.judge.clips",
    "listeners.phonemes.head_readings",
    "listeners.whisper.trial",
    "workflows.judge.deciding",
)


class JudgingSession:
    """Chooses the judge that its options name, and listens for it. Models load only when there is audio."""

    def __init__(self, options: JudgeOptions, default_calibration: Calibration | None = None) -> None:
        """Check the options. `default_calibration` replaces the panel's own, unless they name a file."""
        self.options, self._default_calibration = options, default_calibration
        self.calibration()  # A bad file is refused before any work.
        self._console = notice_console(options)
        self._panel: Panel | None = None
        self._optional = OptionalListeners(options)
        self._lock = threading.RLock()

    def judge(self, run: RunFolder, only: Collection[str] | None = None) -> JudgedRun:
        """Judge all of a run's samples, or those in `only`, and make this judge the run's current one."""
        if run.is_read_only:
            self._console.print(f"{run.path} is read-only, so this judging is not recorded in it.")
        with self._lock, tuned_for_judging():
            judge = self.choose_judge(run, only)
            self.announce_new_judge(run)
            return bring_under(run, judge, self, Recording.CURRENT, only=only)

    def choose_judge(self, run: RunFolder, only: Collection[str] | None = None) -> Judge:
        """Return the judge that the options name. The models are loaded unless the run's readings suffice."""
        calibration, recorded = self.calibration(), self._recorded_panel(run)
        if only is None and not (self._panel or recorded) and _has_nothing_to_hear(run):
            _refuse_to_lose_verdicts(run)
            return make_judge(unloaded_panel(self.options), calibration)
        if recorded and not (self._panel or self._unheard(run, recorded, only)):
            return make_judge(recorded, calibration)
        return make_judge(self.load_panel(run.samples(only)), calibration)

    def calibration(self) -> Calibration:
        """Return the calibration to judge with, at the options' threshold. A file is read on each call."""
        options = self.options
        chosen = calibration_for(options.models, options.calibration)
        if self._default_calibration and not options.calibration:
            chosen = self._default_calibration
        voter = chosen.models.get(SECOND_OPINION)
        if voter not in (None, options.second_opinion):
            raise InputError(
                f"The calibration {chosen.name} gives a vote to the second opinion of {voter}. Judge with ",
                Mention("phoneme_model", voter),
                ", or run `evalkit calibrate` on a run that was judged without that model.",
            )
        return replace(chosen, line=options.threshold or chosen.line)

    def announce_new_judge(self, run: RunFolder) -> None:
        """Say so if the run's judge is one that this release can no longer listen for."""
        if (judge := _judge_that_heard(run)) and not is_up_to_date(judge):
            self._console.print(
                f"{run.path} was judged by an earlier release, with calibration {judge.label}. "
                f"Today's judge is used now, with the {self.calibration().name} calibration."
            )

    def load(self) -> "Panel":
        """Load the models now, to learn early that one cannot be had."""
        with self._lock:
            if self._panel is None:
                espeak_version()  # Fails at once, where importing torch takes seconds.
                from evalkit.listeners.panel import Panel

                self._panel = Panel(
                    self.options, self._console.print, partial(start_workers, get_ready=_get_ready)
                )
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
        If `lacking` is given, it names the samples to hear, and losing any of their audio stops the work.
        """
        run, judge = readings.run, record.judge
        samples = lacking.samples if lacking else self._unheard(run, judge.panel, only)
        if lacking:
            lacking.require_audio(samples, unchanged=True)
            if (loaded := self.load_panel(samples)) != judge.panel:
                raise PanelChangedError(loaded)
        with self._lock:
            share = self._panel.in_lanes if self._panel else in_this_thread
            optional = OptionalHearing(self._optional, readings, record.optional_listeners, share)
            by_id = {sample.id: sample for sample in samples}
            with closing(self._hear(run, samples, judge.panel.key, optional.hear)) as chunks:
                for rows in chunks:
                    if lacking:
                        errors = (row for row in rows if row["panel"] == judge.panel.key and row["error"])
                        lacking.require_audio([by_id[row["sample"]] for row in errors], unchanged=True)
                    optional.save(rows)
            listeners = optional.finish([sample for sample in run.samples(only) if sample.needs_reading])
        return replace(record, optional_listeners=listeners), {sample.id for sample in samples}

    def _hear(
        self,
        run: RunFolder,
        samples: Sequence[Sample],
        key: str,
        hear_too: Callable[[Sequence["Loaded | Measured"]], list[Row]],
    ) -> Generator[list[Row], None, None]:
        """Yield the rows of the panel `key` a chunk at a time, with those that `hear_too` gives."""
        if key == UNLOADED_KEY:
            yield [reading_row(sample, key, Failure(str(_audio_fault(run, sample)))) for sample in samples]
        elif samples:
            from evalkit.workflows.judge.listening import listen

            with self._progress() as progress:

                def show(total_s: float) -> Callable[[float], None]:
                    return partial(progress.advance, progress.add_task("Listening", total=total_s))

                yield from listen(self.load(), key, run, samples, hear_too, show)

    def _unheard(self, run: RunFolder, panel: PanelRecord, only: Collection[str] | None) -> list[Sample]:
        """Return the samples with no reading or a failed one, unless their audio is unreadable as before."""
        rows = run.iter_readings(panel.key, only) if self.options.cache else ()
        errors = {row["sample"]: row.get("error") for row in rows}

        def is_heard(sample: Sample) -> bool:
            error = errors.get(sample.id)
            return sample.id in errors and (not error or error == _audio_fault(run, sample))

        return [sample for sample in run.samples(only) if sample.needs_reading and not is_heard(sample)]

    def _recorded_panel(self, run: RunFolder) -> PanelRecord | None:
        """Find the run's panel that the options name. Once the models are loaded, they say which."""
        if self._panel or not self.options.cache:
            return None
        return recognise((record.judge.panel for record in run.judges().values()), self.options)

    def _progress(self) -> Progress:
        seconds = "{task.completed:,.0f}/{task.total:,.0f} s of audio"
        columns = ("{task.description}", BarColumn(), seconds, TimeRemainingColumn())
        return Progress(*columns, console=self._console, disable=not self.options.progress)


def _get_ready() -> None:
    """Have a worker import what it will run, and load the default language, while the models load."""
    from evalkit.text.tokenized import tokenize

    for module in WORKER_MODULES:
        import_module(f"evalkit.{module}")
    tokenize("Ready in 2 seconds, Xylo.")


def _judge_that_heard(run: RunFolder) -> Judge | None:
    """Return the run's current judge, unless it has none or its panel was never loaded."""
    record = run.judges().get(run.meta.current_panel or "")
    return record.judge if record and record.judge.panel.key != UNLOADED_KEY else None


def _refuse_to_lose_verdicts(run: RunFolder) -> None:
    """Refuse to replace another judge's verdicts by errors, in a run whose audio is gone."""
    judge = _judge_that_heard(run)
    if judge and any(not row.get("error") for row in run.iter_readings(judge.panel.key)):
        raise InputError(
            f"{run.path} has to be listened to again, and none of its audio can be read. Put the audio "
            "back, or read the recorded verdicts with `evalkit report`, `export` or `compare`."
        )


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
    from evalkit.workflows.judge.clips import (
        LONGEST_CLIP_S,
        PREPARING,
        length_s,
        load_audio,
        require_unchanged,
    )

    is_long = length_s(run, sample) > LONGEST_CLIP_S
    audio = attempt(PREPARING, require_unchanged if is_long else load_audio, run, sample)
    return audio.cause if isinstance(audio, Failure) else None
