"""Export a run, judged or not, as rows for other tools."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from evalkit.audio.wav import read_duration_s
from evalkit.errors import InputError
from evalkit.records import JudgedRun, Result, Sample
from evalkit.reporting.rows import (
    Row,
    collected_rows,
    csv_text,
    export_rows,
    json_text,
    jsonl_text,
    nemo_rows,
    parquet_bytes,
    xlsx_bytes,
)
from evalkit.stats.trials import select_trials
from evalkit.store.endings import FORMAT_ENDINGS
from evalkit.store.outputs import write_output
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.flaws.measures import delivery
from evalkit.workflows.judge.results import load_results


def _nemo_text(rows: Sequence[Row]) -> str:
    durations_s = {row["id"]: read_duration_s(Path(row["audio"])) for row in rows if row["audio"]}
    return jsonl_text(nemo_rows(rows, durations_s))


TEXT_FORMATS: dict[str, Callable[[Sequence[Row]], str]] = {
    "jsonl": jsonl_text,
    "json": json_text,
    "csv": csv_text,
    "tsv": partial(csv_text, delimiter="\t"),
    "nemo": _nemo_text,
}
BINARY_FORMATS = {"parquet": parquet_bytes, "xlsx": xlsx_bytes}
FORMATS_BY_ENDING = {
    ".jsonl": ("jsonl", "nemo"),
    ".ndjson": ("jsonl", "nemo"),
    ".json": ("json", "nemo"),
    ".csv": ("csv",),
    ".tsv": ("tsv",),
    ".xlsx": ("xlsx",),
    ".parquet": ("parquet",),
    ".pq": ("parquet",),
    ".txt": tuple(TEXT_FORMATS),
}
"""The formats that each ending may hold, the default first. NeMo names its manifests .json."""


def choose_format(asked: str | None, out: Path | None) -> str:
    """Return the format that was asked for, or else the one that the ending names. The two must agree."""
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
    tags = (
        {case.id: case.tags for case in folder.meta.cases if case.tags}
        if RunFolder.exists(folder.path)
        else {}
    )

    def tagged(sample: Sample) -> Sample:
        return replace(sample, extra={**tags[sample.case], **sample.extra}) if sample.case in tags else sample

    if isinstance(run, RunFolder):
        samples = [(tagged(sample), delivered(folder, sample)) for sample in run.samples()]
        return collected_rows(samples, folder.path)
    trial_ids = {result.sample.id for result in select_trials(run.results).results}
    results = tuple(_measured(folder, Result(tagged(one.sample), one.judgement)) for one in run.results)
    return export_rows(replace(run, results=results), folder.path, trial_ids)


def _measured(folder: RunFolder, result: Result) -> Result:
    """Give a result that has no measures those that need only the audio's header."""
    if result.judgement.measures:
        return result
    return Result(result.sample, replace(result.judgement, measures=delivered(folder, result.sample)))


def export_text(run: JudgedRun | RunFolder, form: str) -> str:
    return TEXT_FORMATS[form](rows_of(run))


def export_file(run: JudgedRun | RunFolder, form: str, out: Path) -> None:
    """Write the rows to `out`, in a format that `choose_format` gave."""
    write = BINARY_FORMATS.get(form) or TEXT_FORMATS[form]
    write_output(out, write(rows_of(run)))
