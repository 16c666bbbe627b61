"""Export a run, judged or not, as rows for other tools."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

from evalkit.audio.wav import read_duration_s
from evalkit.errors import InputError, Mention
from evalkit.records import JudgedRun, Result, Sample, Verdict
from evalkit.reporting.fault_rows import FLAWED, audacity_text, fault_columns, fault_rows, srt_text
from evalkit.reporting.rows import (
    Columns,
    Row,
    collected_rows,
    column_types,
    csv_text,
    export_rows,
    json_text,
    jsonl_text,
    nemo_rows,
    parquet_bytes,
    tag_columns,
    xlsx_bytes,
)
from evalkit.stats.trials import select_trials
from evalkit.store.endings import FORMAT_ENDINGS
from evalkit.store.outputs import write_output
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.flaws.measures import delivery
from evalkit.wording import some_of
from evalkit.workflows.judge.results import load_results


def _nemo_text(rows: Sequence[Row]) -> str:
    durations_s = {row["id"]: read_duration_s(Path(row["audio"])) for row in rows if row["audio"]}
    return jsonl_text(nemo_rows(rows, durations_s))


@dataclass(frozen=True)
class Selection:
    """What an export holds. By default, a row for each sample, with all columns."""

    faults: bool = False
    """Write a row for each fault and flaw instead."""
    failing: bool = False
    """Keep only the samples that are not correct or have a thinker fault, and leave out the rows of flaws."""
    samples: Sequence[str] = ()
    columns: Sequence[str] = ()


EVERYTHING = Selection()
NAMES_SHOWN = 20
BYTE_ORDER_MARK = "\ufeff"
"""Without it, Excel reads a file in the system's own encoding, and garbles the phones."""
ROW_FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {"jsonl": jsonl_text, "json": json_text}
SPREADSHEET_TEXTS: dict[str, Callable[[Sequence[Row], Columns], str]] = {
    "csv": csv_text,
    "tsv": partial(csv_text, delimiter="\t"),
}
BINARY_FORMATS = {"parquet": parquet_bytes, "xlsx": xlsx_bytes}
LABEL_FORMATS = {"audacity": audacity_text, "srt": srt_text}
"""These hold only faults."""
FIXED_FORMATS = {"nemo": _nemo_text, **LABEL_FORMATS}
"""Their columns cannot be chosen."""
FORMATS_BY_ENDING = {
    ".jsonl": ("jsonl", "nemo"),
    ".ndjson": ("jsonl", "nemo"),
    ".json": ("json", "nemo"),
    ".csv": ("csv",),
    ".tsv": ("tsv",),
    ".xlsx": ("xlsx",),
    ".parquet": ("parquet",),
    ".pq": ("parquet",),
    ".srt": ("srt",),
    ".txt": (*ROW_FORMATS, *SPREADSHEET_TEXTS, *FIXED_FORMATS),
}
"""The formats that each ending may hold, the default first. NeMo names its manifests .json."""


def choose_format(asked: str | None, out: Path | None, selection: Selection = EVERYTHING) -> str:
    """Return the format that was asked for, or else the one that the ending names. The two must agree."""
    if asked is None and selection.faults and out and out.suffix.lower() == ".txt":
        asked = "audacity"
    form = _named_format(asked, out)
    if form in LABEL_FORMATS and not selection.faults:
        raise InputError(f"The format {form} holds only faults. Add ", Mention("faults", True), ".")
    if form == "nemo" and selection.faults:
        raise InputError("A NeMo manifest has a row for each clip. Leave out ", Mention("faults", True), ".")
    if form in FIXED_FORMATS and selection.columns:
        raise InputError(f"The format {form} has fixed columns. Leave out ", Mention("columns"), ".")
    return form


def _named_format(asked: str | None, out: Path | None) -> str:
    if out is None and asked in BINARY_FORMATS:
        raise InputError(f"--format {asked} is not text, so it cannot go to stdout. Add --out FILE.")
    if out is None or out.suffix.lower() not in FORMAT_ENDINGS:
        return asked or "jsonl"
    allowed = FORMATS_BY_ENDING.get(out.suffix.lower())
    if allowed is None:
        endings = ", ".join(FORMATS_BY_ENDING)
        raise InputError(f"{out}: rows cannot be written as {out.suffix}. Use one of {endings}.")
    if asked is not None and asked not in allowed:
        raise InputError(f"{out}: --format {asked} does not match the ending {out.suffix}. Change either.")
    return asked or allowed[0]


def open_for_rows(path: str | Path, **loading: Any) -> JudgedRun | RunFolder:
    """Return the run's results, or its folder if it is not judged and `loading` asks for no judge."""
    folder = RunFolder.open(path)
    return load_results(path, **loading) if folder.judges() or any(loading.values()) else folder


def delivered(folder: RunFolder, sample: Sample) -> dict[str, float]:
    """Return the measures that need only the audio's header, or none if that cannot be read."""
    with suppress(InputError):
        return delivery(sample, read_duration_s(folder.audio_path(sample)))
    return {}


def rows_of(run: JudgedRun | RunFolder) -> list[Row]:
    """Return a row for each sample, errors and duplicates included.

    Audio paths are absolute. A case's tags become columns, as a manifest's own columns do.
    """
    folder = RunFolder(Path(run.path).resolve())
    if isinstance(run, RunFolder):
        samples = _with_tags(folder, run.samples())
        return collected_rows([(sample, delivered(folder, sample)) for sample in samples], folder.path)
    trial_ids = {result.sample.id for result in select_trials(run.results).results}
    return export_rows(replace(run, results=_results_to_export(folder, run)), folder.path, trial_ids)


def selected_rows(run: JudgedRun | RunFolder, selection: Selection) -> tuple[list[Row], Columns]:
    """Return the rows that `selection` asks for, and their columns."""
    if isinstance(run, RunFolder) and (selection.faults or selection.failing):
        raise InputError(f"{run.path} has not been judged. Run: evalkit judge {run.path}")
    if isinstance(run, JudgedRun) and selection.faults:
        folder = RunFolder(Path(run.path).resolve())
        results = _results_to_export(folder, run)
        rows, ids = fault_rows(results, folder.path), [result.sample.id for result in results]
        columns = fault_columns(results)
    else:
        rows = rows_of(run)
        ids, types = [row["id"] for row in rows], column_types(rows)
        columns = {name: types.get(name, str) for name in (rows[0] if rows else types)}
    if selection.samples:
        _require_known(selection.samples, ids, "sample")
        rows = [row for row in rows if row["id"] in selection.samples]
    if selection.failing:
        rows = [
            row
            for row in rows
            if row["verdict"] not in (Verdict.CORRECT, FLAWED) or _has_wrong_text(row, selection)
        ]
    if selection.columns:
        _require_known(selection.columns, list(columns), "column")
        columns = {name: columns[name] for name in selection.columns}
        rows = [{name: row[name] for name in columns} for row in rows]
    return rows, columns


def _has_wrong_text(row: Row, selection: Selection) -> bool:
    return not selection.faults and row["thinker_fault"] is not None


def _require_known(asked: Sequence[str], known: Sequence[str], noun: str) -> None:
    for name in asked:
        if name not in known:
            near = get_close_matches(name, known) or known
            raise InputError(f"The export has no {noun} {name!r}. It has {some_of(near, NAMES_SHOWN)}.")


def _with_tags(folder: RunFolder, samples: Sequence[Sample]) -> list[Sample]:
    cases = folder.meta.cases if RunFolder.exists(folder.path) else ()
    tags: dict[str | None, Mapping[str, str]] = {
        case.id: tag_columns(case.tags) for case in cases if case.tags
    }
    return [
        replace(one, extra={**tags[one.case], **one.extra}) if one.case in tags else one for one in samples
    ]


def _results_to_export(folder: RunFolder, run: JudgedRun) -> tuple[Result, ...]:
    samples = _with_tags(folder, [result.sample for result in run.results])
    return tuple(
        _measured(folder, Result(sample, result.judgement))
        for sample, result in zip(samples, run.results, strict=True)
    )


def _measured(folder: RunFolder, result: Result) -> Result:
    """Give a result that has no measures those that need only the audio's header."""
    if result.judgement.measures:
        return result
    return Result(result.sample, replace(result.judgement, measures=delivered(folder, result.sample)))


def export_text(run: JudgedRun | RunFolder, form: str, selection: Selection = EVERYTHING) -> str:
    rows, columns = selected_rows(run, selection)
    if form in SPREADSHEET_TEXTS:
        return SPREADSHEET_TEXTS[form](rows, columns)
    return (ROW_FORMATS | FIXED_FORMATS)[form](rows)


def export_file(run: JudgedRun | RunFolder, form: str, out: Path, selection: Selection = EVERYTHING) -> None:
    """Write the rows to `out`, in a format that `choose_format` gave."""
    if form in BINARY_FORMATS:
        write_output(out, BINARY_FORMATS[form](*selected_rows(run, selection)))
    else:
        write_output(out, BYTE_ORDER_MARK * (form in SPREADSHEET_TEXTS) + export_text(run, form, selection))
