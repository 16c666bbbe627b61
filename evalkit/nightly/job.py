"""The nightly job: collect, judge, compare, remember and report."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp

from evalkit.errors import EndpointError, EvalkitError, InputError
from evalkit.links import joined
from evalkit.nightly.assessment import assess, unstored, with_gates, with_outcome
from evalkit.nightly.audio import prune_audio, with_audio_state
from evalkit.nightly.checks import problem_gate
from evalkit.nightly.collect import (
    collect_night,
    collect_options,
    collection_problems,
    open_collected,
    refuse_old_audio,
)
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import BUILD, NIGHTS_FILE, REPORTS_FOLDER, RUNS_FOLDER, History, Night, Tags
from evalkit.nightly.limits import limited_summary
from evalkit.nightly.past import TREND_NIGHTS, latest_valid, trend_of, why_unpinned
from evalkit.nightly.record import (
    BUILD_TAG,
    blank_night,
    collected_night,
    date_phrase,
    judged_night,
    mixed_nights,
    why_judging_failed,
)
from evalkit.nightly.redecide import Redecider
from evalkit.nightly.reports.writing import refresh_trend_pages, remove_reports, write_reports
from evalkit.nightly.results import NightReport
from evalkit.records import JudgedRun
from evalkit.stats.summary import Summary
from evalkit.store import jsonl
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of
from evalkit.workflows.collect.collected_run import is_stale
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.measure_gates import require_columns_of_cases, require_columns_of_run


@dataclass(frozen=True)
class Finished:
    """A night's report, and the folder that holds it as Markdown, JUnit XML, JSON and HTML."""

    report: NightReport
    folder: Path | None
    """None when no folder could be written to."""


def judge_for(config: NightlyConfig) -> JudgingSession:
    """Make the session for the config's panel. Its options are checked now, and its models load later."""
    with config.explaining("calibration"):
        return JudgingSession(JudgeOptions(**config.judging))


class NightlyJob:
    """Runs a night step by step. A step returns its run folder, or a finished night that says what failed.

    Only a bad config or bad usage raises, as InputError.
    """

    def __init__(self, config: NightlyConfig, reports: Path | None = None) -> None:
        self.config = config
        self.history = History(config.history)
        self._reports = reports
        self._opened = False

    def collect(
        self, out: Path | None = None, seed: int | None = None, shard: str | None = None
    ) -> RunFolder | Finished:
        options = collect_options(self.config, seed, shard)
        with self.config.explaining():
            judging = JudgeOptions(**self.config.judging)
            require_columns_of_cases(self.config, self.config.suite.cases, options, judging)
        self._forget_reports()
        night = blank_night(self.config.tags, self.config.build)
        out = out or self.history.path / RUNS_FOLDER / night.id
        try:
            refuse_old_audio(out, self.history)
            return collect_night(self.config, options, out)
        except (EndpointError, InputError, OSError) as error:
            if isinstance(error, InputError) and not isinstance(error.__cause__, OSError):
                raise
            with suppress(InputError, OSError):
                if (run := RunFolder.open(out)).samples():
                    night = collected_night(run, night.tags, self.history)
            return self._finish(replace(night, problems=(str(error),)), remember=shard is None)

    def check_collected(self, run: RunFolder) -> RunFolder | Finished:
        """Finish the night now if what was collected could not pass, however it is judged later."""
        if not (problems := collection_problems(run, self.config)):
            return run
        night = collected_night(run, self.config.tags, self.history)
        return self._finish(replace(night, problems=tuple(problems)), remember=run.meta.shard is None)

    def open(self, paths: Sequence[Path], out: Path | None = None) -> RunFolder | Finished:
        self._opened = True
        self._forget_reports()
        try:
            return open_collected(paths, self.history, out)
        except EvalkitError as error:
            night = blank_night(self.config.tags, self.config.build)
            return self._finish(replace(night, problems=(str(error),)))

    def judge(self, run: RunFolder, session: JudgingSession) -> Finished:
        if not run.meta.cases:
            raise InputError(f"{run.path} was not collected from a suite. Judge it with `evalkit judge`.")
        with self.config.explaining():
            require_columns_of_run(self.config, run, JudgeOptions(**self.config.judging))
        night = blank_night(self._tags_of(run))
        try:
            night = self._with_build(collected_night(run, night.tags, self.history))
            if mixed := mixed_nights(run):
                return self._finish(replace(night, problems=tuple(mixed)))
            judged = session.judge(run)
        except Exception as error:  # A GPU that runs out of memory must leave a report too.
            if isinstance(error, EvalkitError):
                self.config.explain(error)
            again = f"The audio is kept. Judge it with `evalkit nightly CONFIG {run.path}`."
            return self._finish(replace(night, problems=(why_judging_failed(error), again)))
        return self._finish(judged_night(night, run, judged, self.config), judged, session)

    def _forget_reports(self) -> None:
        """Remove an earlier night's reports, so that they are never mistaken for tonight's."""
        if self._reports:
            remove_reports(self._reports)

    def _tags_of(self, run: RunFolder) -> Tags:
        tags = dict(run.meta.tags)
        build = tags.pop(BUILD_TAG, None)
        if build and self.config.build not in (None, build) and "build" not in self.config.places:
            raise InputError(
                f"{run.path} was collected from build {build}, not {self.config.build}. Drop --build."
            )
        for key, value in self.config.tags.items():
            if tags.setdefault(key, value) != value:
                raise InputError(
                    f"{run.path} was collected with the tag {key}={tags[key]}, not {value}. "
                    f"Give --tag {key}={tags[key]}."
                )
        return tags

    def _with_build(self, night: Night) -> Night:
        """Label the night with its build. Only --build relabels a recorded night, since a config moves on."""
        stored = self._stored(night)
        keeps_own = stored and (self.config.build is None or "build" in self.config.places)
        build = night.build or (stored.build if stored and keeps_own else self.config.build)
        return replace(night, setup={**night.setup, BUILD: build}) if build else night

    def _stored(self, night: Night) -> Night | None:
        """Return the night's row, if it has been judged before."""
        with suppress(InputError):  # The report names a damaged history.
            return next(
                (n for n in self.history.nights(night.tags) if n.id == night.id and n.judged_by), None
            )
        return None

    def _finish(
        self,
        night: Night,
        judged: JudgedRun | None = None,
        session: JudgingSession | None = None,
        *,
        remember: bool = True,
    ) -> Finished:
        summary = limited_summary(judged, self.config) if judged else None
        stored, report = self._stored(night), None
        try:
            latest = latest_valid([*self.history.nights(night.tags), night])
            redecider = Redecider(self.history, self.config, latest)
            if session and not night.problems:
                redecider.for_gate(session)
            try:
                with self.history.locked():
                    report = self._compare(night, summary, redecider)
                    if remember:
                        self.history.record(with_outcome(night, report))
            except EvalkitError:
                report = report or self._compare(night, summary, redecider)  # It may still be read.
                raise
            report = replace(report, notes=(*report.notes, *self._prune(night, redecider)))
        except EvalkitError as error:
            report = unstored(report or assess(night, summary, (), (), self.config), str(error))
        if judged and self._opened:
            report = _with_age_notice(report, night, stored)
        return self._publish(report, judged)

    def _publish(self, report: NightReport, judged: JudgedRun | None) -> Finished:
        """Write the reports. If their folder is not writable, they go to a temporary one and say so."""
        folder = self._reports or self.history.path / REPORTS_FOLDER / report.night
        report = replace(report, trend=report.trend and with_audio_state(report.trend, self.history))
        try:
            return Finished(write_reports(report, judged, folder), folder)
        except InputError as error:
            report = unstored(report, str(error))
        with suppress(InputError, OSError):
            folder = Path(mkdtemp(prefix="evalkit-nightly-"))
            return Finished(write_reports(report, judged, folder), folder)
        return Finished(report, None)

    def _compare(self, night: Night, summary: Summary | None, redecider: Redecider) -> NightReport:
        unpinned = why_unpinned(self.history, night.tags)
        baseline = None if unpinned else self.history.baseline(night.tags)
        before = [
            other
            for other in self.history.nights(night.tags)
            if other.id != night.id and other.collected_at <= night.collected_at
        ]
        past = redecider.past(baseline.nights if baseline else (), before)
        report = assess(night, summary, past.pinned, past.nights, self.config, past.again, unpinned=unpinned)
        night = with_outcome(night, report)
        trend = trend_of([*past.nights, night], past.pinned, report.rate, TREND_NIGHTS, past.again)
        is_new = not night.problems and latest_valid(before or [night]).judged_by != night.judged_by
        again = tuple(
            one
            for one in past.again
            if one.night in redecider.decided or (is_new and (one.baseline or one in trend.decided_again))
        )
        torn = bool(jsonl.torn_line(self.history.path / NIGHTS_FILE))
        lost = [f"A night's record was lost: the last line of {NIGHTS_FILE} was cut short."] * torn
        return replace(report, trend=trend, decided_again=again, notes=(*report.notes, *lost))

    def _prune(self, night: Night, redecider: Redecider) -> list[str]:
        """Delete old audio, and return notes on that. A failure here never changes the night's result."""
        if self.config.keep_audio_nights is None or not night.judged_by:
            return []
        if redecider.may_succeed_later:
            return ["Old audio was not pruned, since earlier nights are still to be decided again."]
        try:
            if self.history.lost_pin(night.tags):
                return ["Old audio was not pruned, since the lost pin may need it."]
            pruned = prune_audio(self.history, night, self.config.keep_audio_nights)
        except (EvalkitError, OSError) as error:
            return [f"Old audio was not pruned. {error}"]
        if not pruned:
            return []
        refresh_trend_pages(self.history, pruned[0])
        return [f"Pruned the audio of {count_of(len(pruned), 'older night')}."]


def _with_age_notice(report: NightReport, night: Night, stored: Night | None) -> NightReport:
    """Say so if a run that was named is left over from another night. `stored` is its earlier row.

    Old audio that is judged again to the same result is no evidence, or a stuck script would pass for ever.
    """
    collected = datetime.fromisoformat(night.collected_at)
    is_old = is_stale(collected)
    if not (stored or is_old):
        return report
    age = f"This is not a new night: nothing was sent, and the audio dates from {date_phrase(collected)}."
    if is_old and stored == with_outcome(night, report):
        again = "It was judged before with the same result, so collect a new night."
        report = with_gates(report, [problem_gate("new audio", [f"{age} {again}"])])
    return replace(report, headline=joined(report.headline, " ", age))
