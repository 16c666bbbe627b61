"""`evalkit diff`."""

from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.output import GATE_FAILED_STATUS, Json, emit, say, show

MaxRelativeL2 = Annotated[
    float, typer.Option("--max-relative-l2", metavar="X", help="The limit on |B - A| / |A|, once aligned.")
]
MinCosine = Annotated[
    float, typer.Option("--min-cosine", metavar="X", help="The least cosine, once aligned.")
]
MaxSlips = Annotated[int, typer.Option("--max-slips", metavar="N", help="How many slips pass.")]
MaxLengthDelta = Annotated[
    int,
    typer.Option(
        "--max-length-delta", metavar="SAMPLES", help="The limit on the length difference, and on each end's."
    ),
]
Identical = Annotated[bool, typer.Option("--identical", help="Demand equal samples.")]


def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="The reference: an audio file or a run folder.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="What to compare with it, of the same kind.")],
    max_relative_l2: MaxRelativeL2 = 0.10,
    min_cosine: MinCosine = 0.99,
    max_slips: MaxSlips = 0,
    max_length_delta: MaxLengthDelta = 0,
    identical: Identical = False,
    html: Annotated[
        Path | None, typer.Option("--html", metavar="FILE", help="Also write a page with the waveforms.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Compare two waveforms, or two runs paired by case and seed. Exit 1 if they differ beyond the limits."""
    from evalkit.reporting.json_text import to_json
    from evalkit.waveforms.diff import check as workflow

    found = workflow.diff(
        a,
        b,
        max_relative_l2=max_relative_l2,
        min_cosine=min_cosine,
        max_slips=max_slips,
        max_length_delta=max_length_delta,
        identical=identical,
    )
    if as_json:
        emit(to_json(found.to_dict()) + "\n")
    else:
        show(lambda width: workflow.lines_of(found, width))
    if html is not None:
        from evalkit.waveforms.diff.page import write_diff_page

        say(f"Wrote {write_diff_page(found, html)}", err=True)
    if not found.passed:
        raise typer.Exit(GATE_FAILED_STATUS)
