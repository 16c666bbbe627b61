"""`evalkit export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from evalkit.cli.flags import LoadingFlags
from evalkit.cli.output import emit
from evalkit.errors import InputError


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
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
        Path | None, typer.Option(metavar="FILE", help="Write here, not to stdout. Parquet needs it.")
    ] = None,
) -> None:
    """Write a row for each sample: its verdict, reason, readings and timings."""
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.export import export_file, export_text, open_for_rows

    form = form or next((known for known in Format if out and out.suffix == f".{known}"), Format.JSONL)
    if form is Format.PARQUET and out is None:
        raise InputError("Parquet is not text, so it cannot go to stdout. Add --out FILE.")
    opened = open_for_rows(run, **loading)
    if out is None:
        emit(export_text(opened, form))
    else:
        export_file(opened, form, out)
    if form is Format.NEMO and (absent := sum(one.audio is None for one in RunFolder.open(run).samples())):
        typer.echo(f"Samples left out for having no audio: {absent}. --format jsonl has them all.", err=True)
