"""`evalkit export`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalkit.cli.flags import LoadingFlags, Values
from evalkit.cli.output import emit, say, show
from evalkit.errors import InputError
from evalkit.wording import count_of

if TYPE_CHECKING:
    from evalkit.records import JudgedRun
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.export import Selection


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
        Format | None,
        typer.Option(
            "--format",
            metavar="FORMAT",
            help=f"One of {', '.join(Format)}. By default the ending of --out decides, or else it is jsonl.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write to this file, and not to stdout. Parquet and xlsx need it."),
    ] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Write a row for each fault and flaw, with its times.")
    ] = False,
    failing: Annotated[bool, typer.Option("--failing", help="Keep only the rows that did not pass.")] = False,
    sample: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Keep only this sample. Repeatable.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="A,B", help="Keep only these columns, in this order.")
    ] = None,
    best: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write each case's best take here, and no rows.")
    ] = None,
) -> None:
    """Write a row for each sample: its verdict, reason, readings and timings."""
    from evalkit.records import JudgedRun, Verdict
    from evalkit.reporting.document import Document
    from evalkit.store.outputs import is_stream
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.export import Selection, choose_format, export_file, export_text, open_for_rows

    if best is not None:
        if form or out or faults or failing or sample or columns:
            raise InputError("--best writes audio and no rows. Export the rows with a second command.")
        _export_best(run, best, loading)
        return
    names = [name.strip() for name in columns.split(",")] if columns is not None else []
    selection = Selection(faults, failing, sample or (), names)
    chosen = choose_format(form, out, selection)
    opened = open_for_rows(run, **loading)
    if out is None:
        emit(export_text(opened, chosen, selection))
    else:
        export_file(opened, chosen, out, selection)
        if not is_stream(out):
            show(Document(f"Wrote {_exported(opened, selection)} to {out}.", one_line=True))
    results = opened.results if faults and isinstance(opened, JudgedRun) else ()
    if errors := sum(result.judgement.verdict is Verdict.ERROR for result in results):
        say(f"There are no rows for {count_of(errors, 'sample')} that could not be judged.", err=True)
    if form is Format.NEMO and (absent := sum(one.audio is None for one in RunFolder.open(run).samples())):
        say(f"Left out {count_of(absent, 'sample')} with no audio. --format jsonl has them all.", err=True)


def _exported(run: "JudgedRun | RunFolder", selection: "Selection") -> str:
    from evalkit.store.run_folder import RunFolder
    from evalkit.workflows.export import selected_rows

    if selection.faults or selection.failing or selection.samples:
        return count_of(len(selected_rows(run, selection)[0]), "row")
    return (
        f"the rows of {count_of(len(run.samples() if isinstance(run, RunFolder) else run.results), 'sample')}"
    )


def _export_best(run: Path, folder: Path, loading: Values) -> None:
    from evalkit.reporting.document import Document, Paragraph
    from evalkit.workflows.best_takes import write_best_takes
    from evalkit.workflows.judge.results import load_results

    written = write_best_takes(load_results(run, **loading), folder)
    conclusion = f"Wrote {count_of(len(written.files), 'best take')} to {folder}."
    if written.no_good_take:
        conclusion += f" There is no good take of {count_of(len(written.no_good_take), 'case')}."
    lines = [f"{case} is in {path.name}." for case, path in written.files.items() if path.stem != case]
    lines += [
        f"No good take of {case}: "
        + ("its file holds a take that failed." if case in written.files else "it has no audio.")
        for case in written.no_good_take
    ]
    show(Document(conclusion, [Paragraph(line, wrap=False) for line in lines], one_line=True))
