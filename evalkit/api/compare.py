"""`evalkit.compare`, and what it returns."""

import os
from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

from evalkit.api.results import Location, Report
from evalkit.errors import InputError
from evalkit.options import COMPARED_ON, LOADING, MAX_ERRORS, Gating
from evalkit.reporting.document import Document
from evalkit.reporting.results.comparison import comparison_document
from evalkit.reporting.terminal.render import Printable
from evalkit.spelling import takes
from evalkit.stats.compare import Comparison
from evalkit.stats.difference import Count
from evalkit.stats.means import ColumnComparison
from evalkit.workflows.compare_columns import compare_on

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Side = Report | Location | Count


class ShownComparison(Printable, Comparison):
    """The figures of `evalkit compare --json`, as attributes. It prints as that command's table."""

    def plot(self) -> "Figure":
        """Plot each side's rate or mean with its interval."""
        from evalkit.reporting.plots.run import comparison_plot

        return comparison_plot(self)

    def write_html(self, out: Location) -> Path:
        """Write the comparison as a page."""
        from evalkit.workflows.report import write_comparison_page

        return write_comparison_page(self, Path(out))

    def document(self) -> Document:
        return comparison_document(self)


class ShownColumn(Printable, ColumnComparison):
    """The figures of a comparison of a numeric column, as attributes. It prints as the command's table."""

    plot = ShownComparison.plot
    write_html = ShownComparison.write_html
    document = ShownComparison.document


@takes(*LOADING, COMPARED_ON, MAX_ERRORS)
def compare(
    *sides: Side | Mapping[str, Side],
    on: str | None = None,
    panel: str | None = None,
    calibration: Location | None = None,
    mixed_panels: bool = False,
    threshold: float | None = None,
    max_errors: float = Gating.max_errors,
) -> ShownComparison | ShownColumn:
    """Test whether runs fail at different rates, or differ in a column, as `evalkit compare` does.

    A side is a Report, a run folder, or a count such as `"9/30"` or `(9, 30)`. A dict gives sides names.
    Folders that were judged differently are brought under one judge: a Report's if there is one, or else the
    most recently used. `panel`, `calibration` and `threshold` choose another. A Report keeps its verdicts.
    """
    given = [
        named for side in sides for named in (side.items() if isinstance(side, Mapping) else [(None, side)])
    ]
    names = [_as_argument(side) if name is None else str(name) for name, side in given]
    sources = [side._run if isinstance(side, Report) else _as_argument(side) for _, side in given]
    comparison = compare_on(
        sources,
        names,
        on,
        mixed_panels=mixed_panels,
        panel=panel,
        calibration=calibration,
        threshold=threshold,
        max_errors=max_errors,
    )
    return (ShownColumn if isinstance(comparison, ColumnComparison) else ShownComparison)(**vars(comparison))


def _as_argument(side: Side) -> str:
    """Write a side as the command line takes it."""
    match side:
        case str() | os.PathLike():
            return os.fspath(side)
        case (Integral() as failures, Integral() as trials):
            return f"{failures}/{trials}"
    raise InputError(
        f"Cannot compare a {type(side).__name__}. Give each side as an argument of its own: a Report, a run "
        "folder, or a count such as (9, 30)."
    )
