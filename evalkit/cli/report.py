"""`evalkit report`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import By, LoadingFlags, MaxErrors
from evalkit.cli.output import say
from evalkit.errors import InputError
from evalkit.options import Gating


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A judged run folder.")],
    loading: LoadingFlags,
    max_errors: MaxErrors,
    by: By = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: RUN/report.html or review.html.")
    ] = None,
    max_mb: Annotated[
        float | None, typer.Option(metavar="MB", help="Leave out audio to stay within this. Default: 20.")
    ] = None,
    review_clips: Annotated[
        int | None, typer.Option(metavar="N", help="The size of the review's random subset. Default: 100.")
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Write only the blind review, with no verdict in the page.")
    ] = False,
) -> None:
    """Write a run as one HTML page, to read, listen to and label. No model is loaded."""
    from evalkit.nightly.reports.night_of_run import night_of_run
    from evalkit.store.outputs import is_stream
    from evalkit.wording import calibration_phrase
    from evalkit.workflows.calibrate.unused import unused_calibration
    from evalkit.workflows.judge.results import load_results
    from evalkit.workflows.report import MAX_MB, REVIEW_CLIPS, write_blind_review, write_report
    from evalkit.workflows.summary import summarise

    if blind and by is not None:
        raise InputError("A blind review shows no rates, so --by would do nothing. Drop one.")
    judged = load_results(run, **loading)
    max_mb = MAX_MB if max_mb is None else max_mb
    clips = REVIEW_CLIPS if review_clips is None else review_clips
    if blind:
        page = write_blind_review(judged, out, max_mb=max_mb, review_clips=clips)
    else:
        night, summary = night_of_run(run), summarise(judged, Gating(max_errors=max_errors), by=by)
        page = write_report(judged, out, max_mb=max_mb, review_clips=clips, summary=summary, night=night)
    streamed = is_stream(page)
    if not streamed:
        say(f"Wrote {page} ({page.stat().st_size / 1e6:.1f} MB).")
    if blind:
        return
    panel = judged.panel
    fitted = f", fitted on {panel.fitted_on}" * bool(panel.calibrated and panel.fitted_on)
    say(f"Calibration: {calibration_phrase(panel)}{fitted}.", err=streamed)
    if unused := unused_calibration(judged):
        say(f"{unused.sentence} {unused.command}", err=streamed)
