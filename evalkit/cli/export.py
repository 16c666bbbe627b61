"""`evalkit export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import LoadingFlags
from evalkit.cli.output import emit


class Format(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    NEMO = "nemo"


def export(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A run folder. Before judging, `verdict` is null.")
    ],
    loading: LoadingFlags,
    form: Annotated[
        Format | None, typer.Option("--format", help="Default: by the suffix of --out, else jsonl.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, not to stdout. Parquet and xlsx need it.")
    ] = None,
) -> None:
    """Write a row for each sample: its verdict, reason, readings and timings."""
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.export import choose_format, export_file, export_text, open_for_rows

    chosen = choose_format(form, out)
    opened = open_for_rows(run, **loading)
    if out is None:
        emit(export_text(opened, chosen))
    else:
        export_file(opened, chosen, out)
    if form is Format.NEMO and (absent := sum(one.audio is None for one in RunFolder.open(run).samples())):
        typer.echo(f"Samples left out for having no audio: {absent}. --format jsonl has them all.", err=True)
