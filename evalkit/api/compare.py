"""`evalkit.compare`, and what it returns."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from evalkit.api.results import Location, Report
from evalkit.options import BY, COMPARED_ON, LOADING, MAX_ERRORS, MAX_INCREASE, Gating
from evalkit.records import JudgedRun
from evalkit.reporting.document import Document
from evalkit.reporting.results.comparison import comparison_document
from evalkit.reporting.terminal.render import Printable
from evalkit.spelling import takes
from evalkit.stats.compare import Comparison
from evalkit.stats.difference import Count
from evalkit.stats.means import ColumnComparison
from evalkit.workflows.compare import side_as_text
from evalkit.workflows.compare_columns import compare_on

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Side = Report | Location | Count


class ShownComparison(Printable, Comparison):
    """The figures of `evalkit compare --json`, as attributes. It prints as that command's table."""

    _runs: Mapping[str, JudgedRun] | None = None
    """The runs whose clips the page plays."""

    @classmethod
    def of(cls, comparison: Comparison, runs: Mapping[str, JudgedRun]) -> Self:
        shown = cls(**vars(comparison))
        shown._runs = runs
        return shown

    def __bool__(self) -> bool:
        """Return False if a gate did not pass, so that `assert comparison` cannot hide that."""
        return all(self.gates)

    def to_pandas(self) -> "DataFrame":
        """Return a row for each side, or with `by` for each slice and side."""
        from evalkit.reporting.frames import sides_frame

        return sides_frame(self)

    def plot(self) -> "Figure":
        """Plot each side's rate or mean with its interval."""
        from evalkit.reporting.plots.run import comparison_plot

        return comparison_plot(self)

    def write_html(self, out: Location) -> Path:
        """Write the comparison as a page, which plays the pairs that differ."""
        from evalkit.workflows.report import write_comparison_page

        return write_comparison_page(self, Path(out), self._runs)

    def document(self) -> Document:
        return comparison_document(self)


class ShownColumn(Printable, ColumnComparison):
    """The figures of a comparison of a numeric column, as attributes. It prints as the command's table."""

    _runs = None
    plot = ShownComparison.plot
    write_html = ShownComparison.write_html
    document = ShownComparison.document


@takes(*LOADING, COMPARED_ON, MAX_ERRORS, MAX_INCREASE, BY)
def compare(
    *sides: Side | Mapping[str, Side],
    on: str | None = None,
    panel: str | None = None,
    calibration: Location | None = None,
    mixed_panels: bool = False,
    threshold: float | None = None,
    max_errors: float = Gating.max_errors,
    max_increase: float | None = None,
    by: str | None = None,
) -> ShownComparison | ShownColumn:
    """Test whether runs fail at different rates, or differ in a column, as `evalkit compare` does.

    A side is a Report, a run folder, or a count such as `"9/30"` or `(9, 30)`. A dict gives sides names.
    Folders that were judged differently are brought under one judge: a Report's if there is one, or else the
    most recently used. `panel`, `calibration` and `threshold` choose another. A Report keeps its verdicts.

    With `max_increase`, the result is true only if the second side is shown to be no worse than the first.
    """
    given = [
        named for side in sides for named in (side.items() if isinstance(side, Mapping) else [(None, side)])
    ]
    names = [side_as_text(side) if name is None else str(name) for name, side in given]
    sources = [side._run if isinstance(side, Report) else side_as_text(side) for _, side in given]
    runs: dict[str, JudgedRun] = {}
    comparison = compare_on(
        sources,
        names,
        on,
        mixed_panels=mixed_panels,
        panel=panel,
        calibration=calibration,
        threshold=threshold,
        max_errors=max_errors,
        max_increase=max_increase,
        by=by,
        opened=runs.update,
    )
    if isinstance(comparison, ColumnComparison):
        return ShownColumn(**vars(comparison))
    return ShownComparison.of(comparison, runs)
