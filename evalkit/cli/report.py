"""`evalkit report`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import LoadingFlags, MaxErrors
from evalkit.cli.output import say


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A judged run folder.")],
    loading: LoadingFlags,
    max_errors: MaxErrors,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: RUN/report.html.")] = None,
    max_mb: Annotated[
        float | None, typer.Option(metavar="MB", help="Leave out audio to stay within this. Default: 20.")
    ] = None,
    review_clips: Annotated[
        int | None, typer.Option(metavar="N", help="The size of the review's random subset. Default: 100.")
    ] = None,
) -> None:
    """Write a run as one HTML page, to read, listen to and label. No model is loaded."""
    from evalkit.workflows.judge.results import load_results
    from evalkit.workflows.report import MAX_MB, REVIEW_CLIPS, write_report

    page = write_report(
        load_results(run, **loading),
        out,
        max_mb=MAX_MB if max_mb is None else max_mb,
        review_clips=REVIEW_CLIPS if review_clips is None else review_clips,
        max_errors=max_errors,
    )
    say(f"Wrote {page} ({page.stat().st_size / 1e6:.1f} MB).")
