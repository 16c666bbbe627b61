"""`evalkit compare`."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli.flags import Html, Json, LoadingFlags, Markdown, MaxErrors
from evalkit.cli.output import emit_json, say, show
from evalkit.options import COMPARED_ON

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.stats.compare import Comparison
    from evalkit.stats.means import ColumnComparison


def compare(
    context: typer.Context,
    sides: Annotated[
        list[str], typer.Argument(metavar="A B...", help="Run folders, or counts of failures such as 9/30.")
    ],
    loading: LoadingFlags,
    on: Annotated[str | None, COMPARED_ON],
    max_errors: MaxErrors,
    mixed_panels: Annotated[
        bool, typer.Option("--mixed-panels", help="Keep each run's own judge, even if they differ.")
    ] = False,
    as_json: Json = False,
    markdown: Markdown = False,
    html: Html = None,
) -> None:
    """Test whether two or more runs fail at different rates, or differ in a numeric column."""
    from evalkit.store.endings import HTML
    from evalkit.store.outputs import check_output
    from evalkit.workflows.compare_columns import compare_on

    if html is not None:
        check_output(html, HTML)
    opened: dict[str, JudgedRun] = {}
    comparison = compare_on(
        sides, sides, on, mixed_panels=mixed_panels, max_errors=max_errors, opened=opened.update, **loading
    )
    if markdown:
        from evalkit.cli.markdown.output import emit_comparison

        emit_comparison(context, comparison, opened)
    else:
        tell_comparison(comparison, as_json=as_json)
    if html is not None:
        from evalkit.workflows.report import write_comparison_page

        say(f"Wrote {write_comparison_page(comparison, html)}", err=True)


def tell_comparison(comparison: "Comparison | ColumnComparison", *, as_json: bool) -> None:
    from evalkit.reporting.terminal.comparison import comparison_data, comparison_lines
    from evalkit.reporting.terminal.means import means_data, means_lines
    from evalkit.stats.means import ColumnComparison

    if isinstance(comparison, ColumnComparison):
        data, lines = means_data(comparison), partial(means_lines, comparison)
    else:
        data, lines = comparison_data(comparison), partial(comparison_lines, comparison)
    if as_json:
        emit_json(data)
    else:
        show(lines)
