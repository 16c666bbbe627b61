"""`evalkit parity`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli.ending import exit_by_gates
from evalkit.cli.flags import Json, Markdown, MaxErrors, Values
from evalkit.cli.output import emit_json, printing_aside, say, show
from evalkit.cli.waveforms.diff import Html, Limits
from evalkit.errors import InputError
from evalkit.options import PAIRING, PROBING

if TYPE_CHECKING:
    from evalkit.waveforms.determinism.check import Determinism, Replay
    from evalkit.waveforms.parity.check import Parity

Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SUITE | A B]", help="What to send, by default seams. Or two run folders."),
]
Endpoints = Annotated[
    list[str] | None,
    typer.Option("--endpoint", metavar="URL", help="Once, to compare it with itself. Twice, for A and B."),
]
Out = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="For the run folders. By default a new one in reports/.")
]


def parity(
    context: typer.Context,
    pairing: Annotated[Values, PAIRING],
    collecting: Annotated[Values, PROBING],
    limits: Limits,
    max_errors: MaxErrors,
    sources: Sources = None,
    endpoint: Endpoints = None,
    out: Out = None,
    require: Annotated[
        bool, typer.Option("--require", help="Exit 1 for an inconclusive result, rather than 3.")
    ] = False,
    html: Html = None,
    as_json: Json = False,
    markdown: Markdown = False,
) -> None:
    """Send the same seeded requests two ways, and compare the waveforms. Exit 1 for a fault."""
    from evalkit.store.endings import HTML
    from evalkit.store.outputs import check_output
    from evalkit.waveforms.parity import check as workflow

    suite, first, second = split_sources(sources, endpoint)
    if html is not None:
        check_output(html, HTML)
    with printing_aside():
        options = pairing | limits | collecting
        found = workflow.parity(
            first, second, suite=suite, out=out, max_errors=max_errors, require=require, **options
        )
    tell_findings(found, as_json=as_json, markdown=context if markdown else None)
    if html is not None and found.checks:
        from evalkit.waveforms.diff.page import write_diff_page

        say(f"Wrote {write_diff_page(found.diff, html, found.summary)}", err=True)
    if found.outcome != "waiting":  # To collect the first of two sides is no gate.
        exit_by_gates(found.gates)


def split_sources(
    arguments: list[str] | None, endpoints: list[str] | None
) -> tuple[str | None, str, str | None]:
    """The suite, and one or two runs or endpoints. With --endpoint, what is not a folder is a suite."""
    arguments, endpoints = arguments or [], endpoints or []
    suite = arguments[0] if endpoints and arguments and not Path(arguments[0]).is_dir() else None
    sources = [*arguments[suite is not None :], *endpoints]
    if not 1 <= len(sources) <= 2:
        raise InputError(
            f"Give one or two in all of run folders and --endpoint, not {len(sources)}. See --help."
        )
    return suite, sources[0], sources[1] if sources[1:] else None


def tell_findings(
    found: "Parity | Determinism | Replay", *, as_json: bool, markdown: typer.Context | None
) -> None:
    from evalkit.reporting.findings import findings_lines

    if as_json:
        emit_json(found.to_dict())
    elif markdown:
        from evalkit.cli.markdown.output import emit_findings

        emit_findings(markdown, found, found.runs)
    else:
        show(lambda width: findings_lines(found, width))
