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
    AUDACITY = "audacity"
    SRT = "srt"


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
    faults: Annotated[
        bool, typer.Option("--faults", help="Write a row for each fault and flaw, with its place.")
    ] = False,
    failing: Annotated[bool, typer.Option("--failing", help="Keep only the rows that did not pass.")] = False,
    sample: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Keep only this sample. Repeatable.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="Keep only these columns, in this order.")
    ] = None,
) -> None:
    """Write a row for each sample: its verdict, reason, readings and timings."""
    from evalkit.records import JudgedRun, Verdict
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.export import Selection, choose_format, export_file, export_text, open_for_rows

    names = [name.strip() for name in columns.split(",")] if columns is not None else []
    selection = Selection(faults, failing, sample or (), names)
    chosen = choose_format(form, out, selection)
    opened = open_for_rows(run, **loading)
    if out is None:
        emit(export_text(opened, chosen, selection))
    else:
        export_file(opened, chosen, out, selection)
    results = opened.results if faults and isinstance(opened, JudgedRun) else ()
    if errors := sum(result.judgement.verdict is Verdict.ERROR for result in results):
        typer.echo(f"Samples that could not be judged, and so have no rows: {errors}.", err=True)
    if form is Format.NEMO and (absent := sum(one.audio is None for one in RunFolder.open(run).samples())):
        typer.echo(f"Samples left out for having no audio: {absent}. --format jsonl has them all.", err=True)
