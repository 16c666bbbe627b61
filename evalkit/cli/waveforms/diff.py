"""`evalkit diff`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import MaxErrors, Values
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
    from evalkit.waveforms.diff import check as workflow

    difference = workflow.diff(a, b, max_errors=max_errors, **limits)

    def write_page(page: Path) -> Path:
        from evalkit.waveforms.diff.page import write_diff_page

        return write_diff_page(difference, page)

    runs = {str(path): path for path in (a, b) if path.is_dir()}
    return CommandResult(
        difference.document(), difference.to_dict(), difference.gates, runs, write_page=write_page
    )
