"""The nightly job: collect, judge, compare, remember and report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evalkit.errors import EndpointError, EvalkitError, InputError
from evalkit.nightly.assessment import assess
from evalkit.nightly.collect import collect_night, collect_options, open_collected
from evalkit.nightly.config import NightlyConfig
from evalkit.nightly.history import REPORTS_FOLDER, RUNS_FOLDER, History, Night, Tags
from evalkit.nightly.past import TREND_NIGHTS, latest_valid, prune_audio, trend_of
from evalkit.nightly.record import blank_night, collected_night, judged_night
from evalkit.nightly.redecide import Redecider
from evalkit.nightly.reports.junit import junit_xml
from evalkit.nightly.reports.markdown import markdown
from evalkit.nightly.reports.page import write_trend_page
from evalkit.nightly.results import NightReport
from evalkit.records import JudgedRun
from evalkit.reporting.json_text import to_json
from evalkit.stats.summary import Summary
from evalkit.store.files import write_atomically
from evalkit.store.run_folder import RunFolder
from evalkit.wording import count_of
from evalkit.workflows.judge.job import Judge, JudgeOptions
from evalkit.workflows.report import REPORT_FILE, write_report
from evalkit.workflows.summary import summarise

TREND_FILE = "trend.html"


@dataclass(frozen=True)
class Finished:
    """A night's report, and the folder that holds it as Markdown, JUnit XML, JSON and HTML."""

    report: NightReport
    folder: Path


def judge_for(config: NightlyConfig) -> Judge:
    """The config's panel. Its options are checked now, and its models load on first use."""
    with config.explaining("calibration"):
        return Judge(JudgeOptions(**config.judging))


class NightlyJob:
    """Each step gives its run folder, or else a finished night that says what failed.

    Only a bad config or bad usage raises, as InputError.
    """

    def __init__(self, config: NightlyConfig, reports: Path | None = None) -> None:
        self.config = config
        self.history = History(config.history)
        self._reports = reports

    def collect(
        self, out: Path | None = None, seed: int | None = None, shard: str | None = None
    ) -> RunFolder | Finished:
        options = collect_options(self.config, seed, shard)
        night = blank_night(self.config.tags)
        out = out or self.history.path / RUNS_FOLDER / night.id
        self._refuse_old_night(out)
        try:
            with self.config.explaining():
                return collect_night(self.config, options, out)
        except EndpointError as error:
            if RunFolder.exists(out):
                night = collected_night(RunFolder.open(out), night.tags, self.history)
            return self._finish(replace(night, problems=(str(error),)), remember=shard is None)

    def open(self, paths: Sequence[Path], out: Path | None = None) -> RunFolder | Finished:
        try:
            return open_collected(paths, self.history, out)
        except EvalkitError as error:
            return self._finish(replace(blank_night(self.config.tags), problems=(str(error),)))

    def judge(self, run: RunFolder, judge: Judge) -> Finished:
        if not run.meta.cases:
            raise InputError(f"{run.path} was not collected from a suite. Judge it with `evalkit judge`.")
        night = blank_night(self._tags_of(run))
        try:
            night = collected_night(run, night.tags, self.history)
            judged = judge.judge(run)
        except Exception as error:  # A GPU that runs out of memory must leave a report too.
            is_ours = isinstance(error, EvalkitError)
            cause = self.config.explain(str(error)) if is_ours else f"Judging crashed with {error!r}."
            again = f"The audio is kept. Judge it with: evalkit nightly CONFIG {run.path}"
            return self._finish(replace(night, problems=(cause, again)))
        return self._finish(judged_night(night, run.meta, judged, self.config), judged, judge)

    def _tags_of(self, run: RunFolder) -> Tags:
        tags = dict(run.meta.tags)
        for key, value in self.config.tags.items():
            if tags.setdefault(key, value) != value:
                raise InputError(
                    f"{run.path} was collected with the tag {key}={tags[key]}, not {value}. "
                    f"Give --tag {key}={tags[key]}."
                )
        return tags

    def _refuse_old_night(self, out: Path) -> None:
        """A script that names the same folder every night would pass on old audio for ever."""
        if not RunFolder.exists(out):
            return
        name = collected_night(RunFolder.open(out), {}, self.history).id
        if any(night.id == name and night.judged_by for night in self.history.nights()):
            raise InputError(
                f"{out} holds night {name}, which is already judged. Choose a new folder, or judge it again "
                f"with: evalkit nightly CONFIG {out}"
            )

    def _finish(
        self,
        night: Night,
        judged: JudgedRun | None = None,
        judge: Judge | None = None,
        *,
        remember: bool = True,
    ) -> Finished:
        summary = summarise(judged) if judged else None
        try:
            latest = latest_valid([*self.history.nights(night.tags), night])
            redecider = Redecider(self.history, self.config, latest)
            if judge and not night.problems:
                redecider.for_gate(judge)
            report = self._compare(night, summary, redecider, remember)
        except EvalkitError as error:
            report = assess(
                replace(night, problems=(*night.problems, str(error))), summary, (), (), self.config
            )
        else:
            report = replace(report, notes=(*report.notes, *self._prune(night, redecider)))
        folder = self._reports or self.history.path / REPORTS_FOLDER / night.id
        report = replace(report, notes=(*report.notes, *_write_pages(report, judged, folder)))
        _write_reports(report, folder)
        return Finished(report, folder)

    def _compare(
        self, night: Night, summary: Summary | None, redecider: Redecider, remember: bool
    ) -> NightReport:
        with self.history.locked():
            baseline = self.history.baseline(night.tags)
            before = [
                other
                for other in self.history.nights(night.tags)
                if other.id != night.id and other.collected_at <= night.collected_at
            ]
            past = redecider.past(baseline.nights if baseline else (), before)
            report = assess(night, summary, past.pinned, past.nights, self.config, past.again)
            night = replace(night, outcome=report.outcome.value)
            if remember:
                self.history.record(night)
        trend = trend_of([*past.nights, night], past.pinned, report.rate, TREND_NIGHTS, past.again)
        is_new = not night.problems and latest_valid(before or [night]).judged_by != night.judged_by
        again = tuple(
            one
            for one in past.again
            if one.night in redecider.decided or (is_new and (one.baseline or one in trend.decided_again))
        )
        return replace(report, trend=trend, decided_again=again)

    def _prune(self, night: Night, redecider: Redecider) -> list[str]:
        """Housekeeping never changes a night's result."""
        if self.config.keep_audio_nights is None or not night.judged_by:
            return []
        if redecider.may_succeed_later:
            return ["Old audio was not pruned, since earlier nights are still to be decided again."]
        try:
            pruned = prune_audio(self.history, night, self.config.keep_audio_nights)
        except EvalkitError as error:
            return [f"Old audio was not pruned. {error}"]
        return [f"Pruned the audio of {count_of(pruned, 'older night')}."] if pruned else []


def _write_pages(report: NightReport, judged: JudgedRun | None, folder: Path) -> list[str]:
    """A page that cannot be made is a note, and never changes a night's result."""
    try:
        for name in (REPORT_FILE, TREND_FILE):
            (folder / name).unlink(missing_ok=True)  # An earlier night's must not pass for tonight's.
        if report.trend:
            write_trend_page(report.trend, folder / TREND_FILE)
        if judged:
            write_report(judged, folder / REPORT_FILE)
    except Exception as error:
        return [f"The HTML pages were not all written. {error}"]
    return []


def _write_reports(report: NightReport, folder: Path) -> None:
    texts = {
        "nightly.md": markdown(report),
        "nightly.xml": junit_xml(report),
        "nightly.json": to_json(report) + "\n",
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            write_atomically(folder / name, text.encode("utf-8", "backslashreplace"))
    except OSError as error:
        raise EvalkitError(
            f"Cannot write the reports to {folder}: {error.strerror}. The night was: {report.headline}"
        ) from error
