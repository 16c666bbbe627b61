"""`evalkit retry`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import LoadingFlags, On
from evalkit.cli.result import CommandResult
from evalkit.errors import InputError
from evalkit.schema import SHARE, Option

RATE = Option("rate", float | None, metavar="P", help="A failure rate, in place of a run.", bounds=SHARE)


def retry(
    loading: LoadingFlags,
    run: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="A judged run folder, unless you give --rate.")
    ] = None,
    rate: Annotated[float | None, RATE] = None,
    concurrent: Annotated[
        int, typer.Option(metavar="C", min=1, help="How many requests must all pass in one attempt.")
    ] = 5,
    attempts: Annotated[int, typer.Option(metavar="A", min=1, help="How many attempts the test has.")] = 10,
    k: Annotated[
        list[int] | None,
        typer.Option(
            "--k",
            metavar="K",
            min=1,
            help="A k for the pass@k table of --details. Repeatable. By default 1, C and A.",
        ),
    ] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="Use only this case of the run.")] = None,
    on: On = None,
) -> CommandResult:
    """Show how often a test with retries would pass, compared with one that needs 29 good clips of 40."""
    from evalkit.reporting.results.odds import retry_data, retry_document
    from evalkit.stats.retry import RetryTest
    from evalkit.workflows.retry import retry_at_rate, retry_on_run

    test = RetryTest(concurrent, attempts)
    if run is not None and rate is None:
        from evalkit.workflows.judge.results import load_results

        judged = load_results(run, **loading)
        report, runs = retry_on_run(judged, test, k or (), on=on, case=case), {str(run): judged}
    elif run is None and rate is not None:
        if case or on or any(loading.values()):
            raise InputError(
                "--case, --on, --panel, --calibration and --threshold need a run. Leave them out with --rate."
            )
        report, runs = retry_at_rate(rate, test, k or ()), {}
    else:
        raise InputError("Give either a run folder or --rate, as in: evalkit retry --rate 0.2")
    return CommandResult(retry_document(report), retry_data(report), runs=runs)
