"""`evalkit diff`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import MaxErrors, Values
from evalkit.cli.output import say
from evalkit.cli.result import CommandResult
from evalkit.options import DIFF_LIMITS

Limits = Annotated[Values, DIFF_LIMITS]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with the waveforms.")]


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="The reference: an audio file or a run folder.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="What to compare with it, of the same kind.")],
    limits: Limits,
    max_errors: MaxErrors,
    html: Html = None,
) -> CommandResult:
    """Compare two waveforms, or two runs paired by case and seed. Exit 1 if they differ beyond the limits."""
    from evalkit.store.endings import HTML
    from evalkit.store.outputs import check_output
    from evalkit.waveforms.diff import check as workflow

    if html is not None:
        check_output(html, HTML)
    difference = workflow.diff(a, b, max_errors=max_errors, **limits)

    def write_page() -> None:
        if html is not None:
            from evalkit.waveforms.diff.page import write_diff_page

            say(f"Wrote {write_diff_page(difference, html)}", err=True)

    runs = {str(path): path for path in (a, b) if path.is_dir()}
    return CommandResult(
        difference.document(), difference.to_dict(), difference.gates, runs, afterwards=write_page
    )
