"""`evalkit compare`."""

from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli.flags import Html, Json, LoadingFlags, MaxErrors, On
from evalkit.cli.output import emit_json, say, show

if TYPE_CHECKING:
    from evalkit.stats.compare import Comparison


def compare(
    sides: Annotated[
        list[str], typer.Argument(metavar="A B...", help="Run folders, or counts of failures such as 9/30.")
    ],
    loading: LoadingFlags,
    on: On,
    max_errors: MaxErrors,
    mixed_panels: Annotated[
        bool, typer.Option("--mixed-panels", help="Keep each run's own judge, even if they differ.")
    ] = False,
    as_json: Json = False,
    html: Html = None,
) -> None:
    """Test whether two or more runs fail at different rates."""
    from evalkit.workflows.compare import compare_sources

    comparison = compare_sources(
        sides, sides, on, mixed_panels=mixed_panels, max_errors=max_errors, **loading
    )
    tell_comparison(comparison, as_json=as_json)
    if html is not None:
        from evalkit.workflows.report import write_comparison_page

        say(f"Wrote {write_comparison_page(comparison, html)}", err=True)


def tell_comparison(comparison: "Comparison", *, as_json: bool) -> None:
    from evalkit.reporting.terminal.comparison import comparison_data, comparison_lines

    if as_json:
        emit_json(comparison_data(comparison))
    else:
        show(lambda width: comparison_lines(comparison, width))
