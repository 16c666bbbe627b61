"""`evalkit serve`: the sandbox, until it is interrupted."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from evalkit.faults.catalogue import FLAWS, SANDBOX_GARBLES
from evalkit.options import COLLECTING

Port = Annotated[int, typer.Option(metavar="P", help="The port on 127.0.0.1. With 0, a free one is chosen.")]
GarbleRate = Annotated[
    float, typer.Option(metavar="R", help="The share of clips to garble on purpose, at temperature 0.9.")
]
Faults = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KIND",
        help=f"Make only this fault: {', '.join(SANDBOX_GARBLES)}. "
        f"Or this flaw: {', '.join(FLAWS)}. Repeatable.",
    ),
]
Defects = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KIND",
        help="A fault for parity or determinism to find: seam-surplus, seam-loss, batch-leak, run-noise, "
        "order-fixed, seeds-ignored or unseeded. Repeatable.",
    ),
]
Suites = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Answer this suite too. Repeatable.")]
Release = Annotated[str, typer.Option(metavar="V", help="Reply as vllm-omni 0.20, 0.28, 0.30 or 0.32 does.")]
ApiKey = Annotated[str | None, typer.Option(metavar="KEY", help="Refuse requests without this key.")]


def serve(
    port: Port = 8091,
    garble_rate: GarbleRate = 0.0,
    fault: Faults = None,
    suite: Suites = None,
    release: Release = "0.30",
    api_key: ApiKey = None,
    defect: Defects = None,
    media_root: Annotated[Path | None, COLLECTING["media_root"].but(group=None)] = None,
) -> None:
    """Start a stand-in talker: synthetic voices behind vllm-omni's chat protocol."""
    from evalkit.inputs.suites.suite import load_suite
    from evalkit.sandbox.server import USUAL_FAULTS, Sandbox, SandboxOptions

    suites = [load_suite(path, media_root) for path in suite or ()]
    options = SandboxOptions(port, garble_rate, fault or USUAL_FAULTS, release, api_key, suites, defect or ())
    with Sandbox(options) as sandbox, suppress(KeyboardInterrupt):
        typer.echo(
            f"Serving a stand-in talker at {sandbox.url} (garble rate {garble_rate:g}). Ctrl-C stops it."
        )
        sandbox.wait()
