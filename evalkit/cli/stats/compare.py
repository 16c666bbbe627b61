"""`evalkit compare`."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli.flags import Html, LoadingFlags, MaxErrors
from evalkit.cli.result import CommandResult
from evalkit.options import COMPARED_ON

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.stats.compare import Comparison
    from evalkit.stats.means import ColumnComparison


def compare(
    sides: Annotated[
        list[str], typer.Argument(metavar="A B...", help="Run folders, or counts of failures such as 9/30.")
    ],
    loading: LoadingFlags,
    on: Annotated[str | None, COMPARED_ON],
    max_errors: MaxErrors,
    mixed_panels: Annotated[
        bool, typer.Option("--mixed-panels", help="Keep each run's own judge, even if they differ.")
    ] = False,
    html: Html = None,
) -> CommandResult:
    """Test whether two or more runs fail at different rates, or differ in a numeric column."""
    from evalkit.workflows.compare_columns import compare_on

    opened: dict[str, JudgedRun] = {}
    comparison = compare_on(
        sides, sides, on, mixed_panels=mixed_panels, max_errors=max_errors, opened=opened.update, **loading
    )

    def write_page(page: Path) -> Path:
        from evalkit.workflows.report import write_comparison_page

        return write_comparison_page(comparison, page)

    return replace(comparison_result(comparison, opened), write_page=write_page)


def comparison_result(
    comparison: "Comparison | ColumnComparison", judged: Mapping[str, "JudgedRun"]
) -> CommandResult:
    """Build the result of a comparison. `judged` holds each side's run as it was compared."""
    from evalkit.reporting.results.comparison import comparison_data, comparison_document
    from evalkit.stats.compare import Comparison

    return CommandResult(
        comparison_document(comparison),
        comparison_data(comparison),
        runs={arm.name: judged.get(arm.name, Path(arm.run)) for arm in comparison.arms if arm.run},
        clips_on=comparison.on if isinstance(comparison, Comparison) else None,
    )
