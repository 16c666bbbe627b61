"""A run, judged or not, as rows for other tools."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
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
    jsonl_text,
    nemo_rows,
    parquet_bytes,
)
from evalkit.stats.trials import select_trials
from evalkit.store.run_folder import META_FILE, READINGS_FILE, SAMPLES_FILE, RunFolder
from evalkit.verdicts.flaws.measures import delivery
from evalkit.workflows.judge.results import load_results


def _nemo_text(rows: Sequence[Row]) -> str:
    durations_s = {row["id"]: read_duration_s(Path(row["audio"])) for row in rows if row["audio"]}
    return jsonl_text(nemo_rows(rows, durations_s))


TEXT_FORMATS = {"jsonl": jsonl_text, "csv": csv_text, "nemo": _nemo_text}


def open_for_rows(path: str | Path, **loading: Any) -> JudgedRun | RunFolder:
    """The run's results, or its folder if it is not judged and `loading` asks for no judge."""
    folder = RunFolder.open(path)
    return load_results(path, **loading) if folder.panels() or any(loading.values()) else folder


def delivered(folder: RunFolder, sample: Sample) -> dict[str, float]:
    """The measures that need only the audio's header. Empty without one."""
    with suppress(InputError):
        return delivery(sample, read_duration_s(folder.audio_path(sample)))
    return {}


def rows_of(run: JudgedRun | RunFolder) -> list[Row]:
    """One row per sample, errors and duplicates included. Audio paths are absolute, to work from anywhere."""
    folder = RunFolder(Path(run.path).resolve())
    if isinstance(run, RunFolder):
        return collected_rows([(sample, delivered(folder, sample)) for sample in run.samples()], folder.path)
    trial_ids = {result.sample.id for result in select_trials(run.results).results}
    results = tuple(_measured(folder, result) for result in run.results)
    return export_rows(replace(run, results=results), folder.path, trial_ids)


def _measured(folder: RunFolder, result: Result) -> Result:
    """A run that was judged before clips were measured still has what collecting gives."""
    if result.judgement.measures:
        return result
    return Result(result.sample, replace(result.judgement, measures=delivered(folder, result.sample)))


def export_text(run: JudgedRun | RunFolder, form: str) -> str:
    return TEXT_FORMATS[form](rows_of(run))


def export_file(run: JudgedRun | RunFolder, form: str, out: Path) -> None:
    """Write the rows to `out`, unless it is one of the run's own records."""
    folder, target = Path(run.path).resolve(), out.resolve()
    if target in {folder / name for name in (META_FILE, SAMPLES_FILE, READINGS_FILE)}:
        raise InputError(f"{out} is part of the run itself. Export to another file.")
    data = parquet_bytes(rows_of(run)) if form == "parquet" else export_text(run, form).encode()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(data)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Give --out another file.") from error
