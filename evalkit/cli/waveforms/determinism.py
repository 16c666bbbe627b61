"""`evalkit determinism`."""

from typing import Annotated

import typer

from evalkit.cli.flags import MaxErrors, Values, VerdictOn
from evalkit.cli.output import printing_aside
from evalkit.cli.result import CommandResult
from evalkit.cli.waveforms.parity import Out, findings_result, split_sources
from evalkit.errors import InputError
from evalkit.options import CALLING, PROBING

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SUITE | BEFORE [AFTER]]",
        help="The suite to send, by default one sentence, or runs from before and after a restart.",
    ),
]
Endpoint = Annotated[
    str | None,
    typer.Option(
        metavar="URL", help="A server, or python:MODULE:FUNCTION. Given a run, it is sent the same requests."
    ),
]
ReplayTo = Annotated[
    str | None,
    typer.Option(
        metavar="SAMPLE_ID",
        help="Send the run's requests up to this one, and check that its audio is the same.",
    ),
]
Require = Annotated[
    bool, typer.Option("--require", help="Exit with 1 if the result is undecided, or seeds are ignored.")
]
Probing = Annotated[
    Values, PROBING.but("repeats", help="How many seeds to send for each case, each twice. By default 3.")
]


def determinism(
    collecting: Probing,
    calling: Annotated[Values, CALLING],
    max_errors: MaxErrors,
    sources: Sources = None,
    endpoint: Endpoint = None,
    replay: ReplayTo = None,
    on: VerdictOn = None,
    out: Out = None,
    require: Require = False,
) -> CommandResult:
    """Find whether the audio depends on the seed, on the order of requests, or on chance."""
    from evalkit.waveforms.determinism import check as workflow

    findings: workflow.Determinism | workflow.Replay
    with printing_aside():
        if replay is None:
            suite, first, after = split_sources(sources, [endpoint] if endpoint else None)
            options = calling | collecting
            findings = workflow.determinism(
                first, after, suite=suite, on=on, out=out, max_errors=max_errors, require=require, **options
            )
        elif endpoint and sources and len(sources) == 1:
            findings = workflow.replay(
                sources[0], replay, endpoint, out=out, rate=calling["rate"], **collecting
            )
        else:
            raise InputError("A replay needs one run and a server: RUN --replay SAMPLE_ID --endpoint URL.")
    return findings_result(findings, sources, on)
