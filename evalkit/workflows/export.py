"""A judged run as rows for other tools."""

from collections.abc import Sequence
from pathlib import Path

from evalkit.audio.wav import read_duration_s
from evalkit.errors import InputError
from evalkit.records import JudgedRun
from evalkit.reporting.rows import Row, csv_text, export_rows, jsonl_text, nemo_rows, parquet_bytes
from evalkit.stats.trials import select_trials
from evalkit.store.run_folder import META_FILE, READINGS_FILE, SAMPLES_FILE


def _nemo_text(rows: Sequence[Row]) -> str:
    durations_s = {row["id"]: read_duration_s(Path(row["audio"])) for row in rows if row["audio"]}
    return jsonl_text(nemo_rows(rows, durations_s))


TEXT_FORMATS = {"jsonl": jsonl_text, "csv": csv_text, "nemo": _nemo_text}


def rows_of(run: JudgedRun) -> list[Row]:
    """One row per sample, errors and duplicates included. Audio paths are absolute, to work from anywhere."""
    trial_ids = {result.sample.id for result in select_trials(run.results).results}
    return export_rows(run, Path(run.path).resolve(), trial_ids)


def export_text(run: JudgedRun, form: str) -> str:
    return TEXT_FORMATS[form](rows_of(run))


def export_file(run: JudgedRun, form: str, out: Path) -> None:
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
