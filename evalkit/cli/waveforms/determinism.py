"""`evalkit determinism`."""

from typing import Annotated

import typer

from evalkit.cli import collecting
from evalkit.cli.output import Json, On, rate_named
from evalkit.cli.waveforms.parity import Out, collecting_options, split_sources, tell_findings
from evalkit.errors import InputError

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
Repeats = Annotated[
    int | None, typer.Option(metavar="N", help="Seeds a case, each sent twice. By default 3.")
]
Processes = Annotated[int, typer.Option(metavar="N", help="Fresh processes to call a function in.")]
SampleRate = Annotated[int, typer.Option(metavar="HZ", help="The rate of a function's bare array.")]


def determinism(
    sources: Sources = None,
    endpoint: Endpoint = None,
    replay: ReplayTo = None,
    processes: Processes = 2,
    rate: SampleRate = 24_000,
    on: On = None,
    out: Out = None,
    repeats: Repeats = None,
    seed: collecting.Seed = None,
    model: collecting.Model = None,
    voice: collecting.Voice = None,
    talker_temperature: collecting.TalkerTemperature = None,
    deploy_config: collecting.DeployConfig = None,
    as_deployed: collecting.AsDeployed = False,
    no_stream: collecting.NoStream = False,
    protocol: collecting.Protocol = "vllm-omni",
    extra_body: collecting.ExtraBody = None,
    timeout: collecting.Timeout = 120.0,
    wait: collecting.Wait = 0.0,
    as_json: Json = False,
) -> None:
    """Find whether the audio is fixed by the seed, by the order of requests, or by nothing."""
    from evalkit.waveforms.determinism import check as workflow

    options = collecting_options(locals())
    found: workflow.Determinism | workflow.Replay
    with collecting.printing_aside():
        if replay is None:
            suite, given = split_sources(sources, [endpoint] if endpoint else None)
            found = workflow.determinism(
                *given, suite=suite, processes=processes, rate=rate, on=rate_named(on), out=out, **options
            )
        elif endpoint and sources and len(sources) == 1:
            found = workflow.replay(sources[0], replay, endpoint, out=out, rate=rate, **options)
        else:
            raise InputError("A replay needs one run and a server: RUN --replay SAMPLE_ID --endpoint URL.")
    tell_findings(found, as_json=as_json)
