"""`evalkit retry`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.output import Json, On, StoredCalibration, StoredPanel, emit, rate_named, share, show
from evalkit.errors import InputError


def retry(
    run: Annotated[Path | None, typer.Argument(metavar="RUN", help="A judged run folder.")] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="P", callback=share, help="A failure rate, in place of a run.")
    ] = None,
    concurrent: Annotated[
        int, typer.Option(metavar="C", min=1, help="Requests that must all pass in an attempt.")
    ] = 5,
    attempts: Annotated[int, typer.Option(metavar="A", min=1, help="Attempts before the test fails.")] = 10,
    k: Annotated[
        list[int] | None,
        typer.Option(
            "--k", metavar="K", min=1, help="For pass@k and pass^k. Repeatable. Default: 1, C and A."
        ),
    ] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Use only this case of the run.")] = None,
    on: On = None,
    panel: StoredPanel = None,
    calibration: StoredCalibration = None,
    as_json: Json = False,
) -> None:
    """Show how often a test that retries would pass."""
    from evalkit.reporting.json_text import to_json
    from evalkit.reporting.terminal.odds import retry_data, retry_lines
    from evalkit.stats.retry import RetryTest
    from evalkit.workflows.retry import retry_at_rate, retry_on_run

    test = RetryTest(concurrent, attempts)
    if run is not None and rate is None:
        from evalkit.workflows.judge.results import load_results

        report = retry_on_run(
            load_results(run, panel, calibration), test, k or (), on=rate_named(on), case=case
        )
    elif run is None and rate is not None:
        if case or on or panel or calibration:
            raise InputError(
                "--case, --on, --panel and --calibration need a run. Leave them out with --rate."
            )
        report = retry_at_rate(rate, test, k or ())
    else:
        raise InputError("Give either a run folder or --rate, as in: evalkit retry --rate 0.2")
    if as_json:
        emit(to_json(retry_data(report)) + "\n")
    else:
        show(lambda width: retry_lines(report, width))
