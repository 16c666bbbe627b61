"""What the Python interface returns. pandas, matplotlib and the pages are imported on first use."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from evalkit.errors import InputError
from evalkit.options import NO_LIMITS, Gating
from evalkit.records import JudgedRun, Judgement, Result, Sample
from evalkit.reporting.document import Document, Fact
from evalkit.reporting.results.summary import summary_document
from evalkit.reporting.terminal.render import Printable
from evalkit.stats.summary import Summary
from evalkit.stats.trials import select_trials
from evalkit.stats.words.worst import worst_of
from evalkit.workflows.best_takes import BestTakes, write_best_takes
from evalkit.workflows.export import Selection, choose_format, export_file, rows_of, selected_rows
from evalkit.workflows.summary import summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Location = str | Path
PlotKind = Literal["rates", "cases", "flaws", "listeners", "phonemes", "retry", "latency"]


class PlayableResult(Result):
    """A result that a notebook shows with its player and spectrogram. Its fields are a Result's alone."""

    def __init__(self, sample: Sample, judgement: Judgement, folder: Path | None = None) -> None:
        super().__init__(sample, judgement)
        self._folder = folder

    def _repr_html_(self) -> str | None:
        from evalkit.reporting.html import sample_html

        return None if self._folder is None else sample_html(self, self._folder)


@dataclass(frozen=True, repr=False)
class Report(Printable):
    """A judged run. It prints as the command line's summary, and serves as the path of its folder."""

    _run: JudgedRun
    _gating: Gating = field(default=NO_LIMITS, hash=False)
    _stale: str | None = None
    _by: str | None = None

    @property
    def path(self) -> Path:
        return Path(self._run.path)

    @cached_property
    def results(self) -> tuple[Result, ...]:
        """Return each sample with its judgement, in send order. In a notebook, one shows its player."""
        folder = self.path
        return tuple(PlayableResult(r.sample, r.judgement, folder) for r in self._run.results)

    @cached_property
    def summary(self) -> Summary:
        """Return the figures of `--json` as attributes, such as `summary.garbled.rate`."""
        return summarise(self._run, self._gating, stale=self._stale, by=self._by)

    def result(self, sample_id: str) -> Result:
        """Return the one of `results` that has this id."""
        by_id = {result.sample.id: result for result in self.results}
        if sample_id in by_id:
            return by_id[sample_id]
        near = ", ".join(map(repr, get_close_matches(str(sample_id), by_id)))
        advice = f"The nearest ids are {near}." if near else "samples() lists the ids."
        raise InputError(f"{self.path} has no sample {sample_id!r}. {advice}")

    def samples(self) -> "DataFrame":
        """Return a row for each sample."""
        from evalkit.reporting.frames import samples_frame

        return samples_frame(rows_of(self._run), self._run.results)

    def readings(self) -> "DataFrame":
        """Return a row for each sample and listener: what it heard, and whether it would pass the clip."""
        from evalkit.reporting.frames import readings_frame

        return readings_frame(self._run.results)

    def phonemes(self) -> "DataFrame":
        """Return a row for each phoneme: the one expected against the one heard."""
        from evalkit.reporting.frames import phonemes_frame

        return phonemes_frame(self._run.results)

    def words(self) -> "DataFrame":
        """Return a row for each word that failed, worst first, with its counts and interval."""
        from evalkit.reporting.frames import words_frame

        return words_frame(worst_of(select_trials(self._run.results)))

    def sounds(self) -> "DataFrame":
        """Return a row for each sound that failed, worst first, with its counts and interval."""
        from evalkit.reporting.frames import sounds_frame

        return sounds_frame(worst_of(select_trials(self._run.results)))

    def slices(self, by: str | None = None) -> "DataFrame":
        """Return a row for each value of a tag or a column, worst first. The default is the report's."""
        from evalkit.reporting.frames import slices_frame

        if by is None and self._by is None:
            raise InputError('Name the tag or the column to slice by, as in slices("language").')
        return slices_frame((self.summary if by is None else summarise(self._run, by=by)).slices)

    def to_pandas(self) -> "DataFrame":
        """Return the rows and columns of `evalkit export`. `samples` has stricter types."""
        import pandas

        rows = rows_of(self._run)
        frame = pandas.DataFrame(rows)
        if rows and frame["seed"].dtype == float:
            frame["seed"] = pandas.array([row["seed"] for row in rows], "Int64")
        return frame

    def faults(self) -> "DataFrame":
        """Return a row for each fault and flaw, as `evalkit export --faults` does."""
        import pandas

        rows, columns = selected_rows(self._run, Selection(faults=True))
        return pandas.DataFrame(rows, columns=list(columns))

    def export(
        self,
        out: Location,
        *,
        faults: bool = False,
        failing: bool = False,
        sample: str | None = None,
        columns: Sequence[str] = (),
    ) -> Path:
        """Write the rows of `evalkit export`, in the format that the file's ending names."""
        selection = Selection(faults, failing, () if sample is None else [sample], columns)
        export_file(self._run, choose_format(None, Path(out), selection), Path(out), selection)
        return Path(out)

    def export_best(self, folder: Location) -> BestTakes:
        """Write each case's best take as CASE.wav, as `evalkit export --best` does."""
        return write_best_takes(self._run, Path(folder))

    def plot(self, kind: PlotKind = "rates") -> "Figure":
        """Draw a matplotlib figure: rates, cases, flaws, listeners, phonemes, retry or latency."""
        from evalkit.reporting.plots.run import PLOTS

        if kind not in PLOTS:
            raise InputError(f"There is no plot {kind!r}. Choose one of: {', '.join(PLOTS)}.")
        return PLOTS[kind](self.summary, self._run.results)

    def write_html(self, out: Location | None = None) -> Path:
        """Write the page of `evalkit report`, by default to report.html in the run folder."""
        from evalkit.workflows.report import write_report

        page = None if out is None else Path(out)
        return write_report(self._run, page, summary=self.summary)

    def __bool__(self) -> bool:
        """Return False if a gate did not pass, so that `assert report` cannot hide that."""
        return all(self.summary.gates)

    def __fspath__(self) -> str:
        return self._run.path

    def document(self) -> Document:
        advice = f"write_html() plays the clips of {self.path}, and details() shows every figure."
        return summary_document(self.summary).followed_by(Fact("Next", advice, wrap=False))
