"""`evalkit report`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import By, LoadingFlags, MaxErrors
from evalkit.cli.result import CommandResult
from evalkit.errors import InputError
from evalkit.options import Gating


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A judged run folder.")],
    loading: LoadingFlags,
    max_errors: MaxErrors,
    by: By = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Where to write the page. By default report.html or review.html in RUN."
        ),
    ] = None,
    max_mb: Annotated[
        float | None,
        typer.Option(metavar="MB", help="Leave out audio to keep the page within this size. By default 20."),
    ] = None,
    review_clips: Annotated[
        int | None,
        typer.Option(metavar="N", help="How many random clips the blind review has. By default 100."),
    ] = None,
    blind: Annotated[
        bool, typer.Option("--blind", help="Write only the blind review, with no verdict in the page.")
    ] = False,
) -> CommandResult:
    """Summarise a judged run, and write it as an HTML page to listen to and label. No model is loaded."""
    from evalkit.nightly.reports.night_of_run import night_of_run
    from evalkit.reporting.document import Blocks, Command, Document, Fact
    from evalkit.reporting.results.summary import summary_document
    from evalkit.store.outputs import is_stream
    from evalkit.wording import calibration_phrase
    from evalkit.workflows.calibrate.unused import unused_calibration
    from evalkit.workflows.judge.results import load_results
    from evalkit.workflows.report import MAX_MB, REVIEW_CLIPS, write_blind_review, write_report
    from evalkit.workflows.summary import summarise

    if blind and by is not None:
        raise InputError("A blind review shows no rates, so --by would do nothing. Leave out --by.")
    judged = load_results(run, **loading)
    max_mb = MAX_MB if max_mb is None else max_mb
    clips = REVIEW_CLIPS if review_clips is None else review_clips
    if blind:
        page = write_blind_review(judged, out, max_mb=max_mb, review_clips=clips)
        document = Document(f"Wrote the blind review to {page}. It shows no verdicts.", one_line=True)
        return CommandResult(document, {"page": str(page)}, stdout_is_taken=is_stream(page))
    night, summary = night_of_run(run), summarise(judged, Gating(max_errors=max_errors), by=by)
    page = write_report(judged, out, max_mb=max_mb, review_clips=clips, summary=summary, night=night)
    panel, ending = judged.panel, Blocks()
    if not panel.calibration.startswith("built-in"):
        fitted = f", fitted on {panel.fitted_on}" * bool(panel.calibrated and panel.fitted_on)
        ending.append(Fact("Judge", f"calibration {calibration_phrase(panel)}{fitted}"))
    if unused := unused_calibration(judged):
        ending.append(Command(unused.command, unused.sentence, "Note"))
    if not is_stream(page):
        opening = f"Wrote {page} ({page.stat().st_size / 1e6:.1f} MB). Open it in a browser, and listen."
        ending.append(Fact("Next", opening, wrap=False))
    return CommandResult(
        summary_document(summary).followed_by(*ending),
        vars(summary) | {"page": str(page)},
        runs={str(run): judged},
        stdout_is_taken=is_stream(page),
    )
