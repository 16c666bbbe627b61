"""`evalkit parity`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from evalkit.cli import collecting
from evalkit.cli.output import GATE_FAILED_STATUS, Json, emit, say, show
from evalkit.cli.waveforms import diff
from evalkit.errors import InputError

if TYPE_CHECKING:
    from evalkit.waveforms.determinism.check import Determinism, Replay
    from evalkit.waveforms.parity.check import Parity
    from evalkit.waveforms.runs import Collecting

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SUITE | A B]", help="What to send, by default seams. Or two run folders."),
]
Endpoints = Annotated[
    list[str] | None,
    typer.Option("--endpoint", metavar="URL", help="Once, to compare it with itself. Twice, for A and B."),
]
Check = Annotated[
    str | None,
    typer.Option(metavar="stream|batch", help="Only streamed against whole, or only batched against alone."),
]
Side = Annotated[
    str | None,
    typer.Option(metavar="a|b", help="Collect just this side into --out. The second to come is compared."),
]
BatchSize = Annotated[
    int, typer.Option("--concurrency", metavar="C", help="Requests in flight in the batch.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="For the run folders. By default a new one in reports/.")
]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with the waveforms.")]


def parity(
    sources: Sources = None,
    endpoint: Endpoints = None,
    check: Check = None,
    side: Side = None,
    concurrency: BatchSize = 8,
    out: Out = None,
    repeats: collecting.Repeats = None,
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
    max_relative_l2: diff.MaxRelativeL2 = 0.10,
    min_cosine: diff.MinCosine = 0.99,
    max_slips: diff.MaxSlips = 0,
    max_length_delta: diff.MaxLengthDelta = 0,
    identical: diff.Identical = False,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Send the same seeded requests two ways, and compare the waveforms. Exit 1 for a fault."""
    from evalkit.waveforms.parity import check as workflow

    options: dict[str, Any] = {"check": check, "side": side, **collecting_options(locals())}
    suite, sides = split_sources(sources, endpoint)
    with collecting.printing_aside():
        found = workflow.parity(
            *sides,
            suite=suite,
            concurrency=concurrency,
            out=out,
            max_relative_l2=max_relative_l2,
            min_cosine=min_cosine,
            max_slips=max_slips,
            max_length_delta=max_length_delta,
            identical=identical,
            **options,
        )
    tell_findings(found, as_json=as_json)
    if html is not None and found.checks:
        from evalkit.waveforms.diff.page import write_diff_page

        say(f"Wrote {write_diff_page(found.diff, html)}", err=True)
    if not found.passed:
        raise typer.Exit(GATE_FAILED_STATUS)


def split_sources(arguments: list[str] | None, endpoints: list[str] | None) -> tuple[str | None, list[str]]:
    """The suite, and the runs and endpoints. With --endpoint, an argument that is no folder is a suite."""
    arguments, endpoints = arguments or [], endpoints or []
    suite = arguments[0] if endpoints and arguments and not Path(arguments[0]).is_dir() else None
    sources = [*arguments[suite is not None :], *endpoints]
    if not 1 <= len(sources) <= 2:
        raise InputError(
            f"Give one or two in all of run folders and --endpoint, not {len(sources)}. See --help."
        )
    return suite, sources


def collecting_options(given: dict[str, Any]) -> "Collecting":
    """From a command's arguments."""
    return {
        "repeats": given["repeats"],
        "seed": given["seed"],
        "model": given["model"],
        "voice": given["voice"],
        "talker_temperature": given["talker_temperature"],
        "deploy_config": given["deploy_config"],
        "as_deployed": given["as_deployed"],
        "stream": not given["no_stream"],
        "protocol": given["protocol"],
        "extra_body": collecting.parse_extra_body(given["extra_body"]),
        "timeout_s": given["timeout"],
        "wait_s": given["wait"],
    }


def tell_findings(found: "Parity | Determinism | Replay", *, as_json: bool) -> None:
    from evalkit.reporting.findings import findings_lines
    from evalkit.reporting.json_text import to_json

    if as_json:
        emit(to_json(found.to_dict()) + "\n")
    else:
        show(lambda width: findings_lines(found, width))
