"""`evalkit parity`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli.flags import MaxErrors, Values
from evalkit.cli.output import printing_aside
from evalkit.cli.result import CommandResult
from evalkit.cli.waveforms.diff import Html, Limits
from evalkit.errors import InputError
from evalkit.options import PAIRING, PROBING

if TYPE_CHECKING:
    from evalkit.records import Rate
    from evalkit.waveforms.determinism.findings import Determinism
    from evalkit.waveforms.parity.findings import Parity
    from evalkit.waveforms.replay_result import Replay

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[SUITE | A B]", help="The suite to send, by default seams, or two run folders to compare."
    ),
]
Endpoints = Annotated[
    list[str] | None,
    typer.Option(
        "--endpoint",
        metavar="URL",
        help="Give it once to compare a server with itself, or twice for A and B.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", help="Where to keep the run folders. By default a new folder in reports/."
    ),
]


def parity(
    pairing: Annotated[Values, PAIRING],
    collecting: Annotated[Values, PROBING],
    limits: Limits,
    max_errors: MaxErrors,
    sources: Sources = None,
    endpoint: Endpoints = None,
    out: Out = None,
    require: Annotated[
        bool, typer.Option("--require", help="Exit with 1 if the result is undecided, and not with 3.")
    ] = False,
    html: Html = None,
) -> CommandResult:
    """Send the same seeded requests two ways, and compare the waveforms. Exit 1 for a fault."""
    from evalkit.waveforms.parity import check as workflow

    suite, first, second = split_sources(sources, endpoint)
    with printing_aside():
        options = pairing | limits | collecting
        findings = workflow.parity(
            first, second, suite=suite, out=out, max_errors=max_errors, require=require, **options
        )

    def write_page(page: Path) -> Path:
        from evalkit.waveforms.diff.page import write_diff_page

        return write_diff_page(findings.diff, page, findings.summary)

    gates = () if findings.outcome == "waiting" else findings.gates  # The first of two sides is no gate.
    return replace(
        findings_result(findings, sources), gates=gates, write_page=write_page if findings.checks else None
    )


def split_sources(
    arguments: list[str] | None, endpoints: list[str] | None
) -> tuple[str | None, str, str | None]:
    """Return the suite, and one or two runs or endpoints. With --endpoint, what is no folder is a suite."""
    arguments, endpoints = arguments or [], endpoints or []
    suite = arguments[0] if endpoints and arguments and not Path(arguments[0]).is_dir() else None
    sources = [*arguments[suite is not None :], *endpoints]
    if not 1 <= len(sources) <= 2:
        raise InputError(
            f"Give one or two sources, each a run folder or an --endpoint. You gave {len(sources)}."
        )
    return suite, sources[0], sources[1] if sources[1:] else None


def findings_result(
    findings: "Parity | Determinism | Replay", sources: list[str] | None, on: "Rate | None" = None
) -> CommandResult:
    from evalkit.store.run_folder import RunFolder

    is_recorded = any(map(RunFolder.exists, sources or ()))
    return CommandResult(
        findings.document(),
        findings.to_dict(),
        findings.gates,
        runs={str(path): path for path in findings.runs},
        clips_on=on or "garbled",
        seed=None if is_recorded else RunFolder.open(findings.runs[0]).meta.seed,
    )
