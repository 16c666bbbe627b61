"""`evalkit determinism`."""

from typing import Annotated

import typer

from evalkit.cli.ending import exit_by_gates
from evalkit.cli.flags import Json, Markdown, MaxErrors, Values, VerdictOn
from evalkit.cli.output import printing_aside
from evalkit.cli.waveforms.parity import Out, split_sources, tell_findings
from evalkit.errors import InputError
from evalkit.options import CALLING, PROBING

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SUITE | BEFORE [AFTER]]",
        help="What to send, by default one sentence. Or runs from before and after a restart.",
    ),
]
Endpoint = Annotated[
    str | None,
    typer.Option(metavar="URL", help="A server, or python:MODULE:FUNCTION. With a run, it is sent that run."),
]
ReplayTo = Annotated[
    str | None,
    typer.Option(metavar="SAMPLE_ID", help="Send the run's requests up to this one, and check its hash."),
]
Require = Annotated[
    bool, typer.Option("--require", help="Exit 1 for an inconclusive result, and for ignored seeds.")
]
Probing = Annotated[Values, PROBING.but("repeats", help="Seeds per case, each sent twice. By default 3.")]


def determinism(
    context: typer.Context,
    collecting: Probing,
    calling: Annotated[Values, CALLING],
    max_errors: MaxErrors,
    sources: Sources = None,
    endpoint: Endpoint = None,
    replay: ReplayTo = None,
    on: VerdictOn = None,
    out: Out = None,
    require: Require = False,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Find whether the seed, the order of requests or nothing fixes the audio. Exit 1 for a fault."""
    from evalkit.waveforms.determinism import check as workflow

    found: workflow.Determinism | workflow.Replay
    with printing_aside():
        if replay is None:
            suite, first, after = split_sources(sources, [endpoint] if endpoint else None)
            options = calling | collecting
            found = workflow.determinism(
                first, after, suite=suite, on=on, out=out, max_errors=max_errors, require=require, **options
            )
        elif endpoint and sources and len(sources) == 1:
            found = workflow.replay(sources[0], replay, endpoint, out=out, rate=calling["rate"], **collecting)
        else:
            raise InputError("A replay needs one run and a server: RUN --replay SAMPLE_ID --endpoint URL.")
    tell_findings(found, as_json=as_json, markdown=context if markdown else None)
    exit_by_gates(found.gates)
