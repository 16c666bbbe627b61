"""A run as a table, one row per sample. The column names are public: add to them, and never rename."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from evalkit.judges import SECOND_OPINION
from evalkit.listeners.roles import ROLES, VOTERS
from evalkit.records import JudgedRun, Result, Sample
from evalkit.reporting.json_text import to_data, to_json
from evalkit.reporting.workbook import MAX_CELL_UNITS, within_cell_limit, workbook_bytes
from evalkit.text.markup import plain
from evalkit.verdicts.flaws.measures import FLAWS_COLUMN, MEASURES

EXTRA_PREFIX = "extra_"
OWN_PREFIX = "evalkit_"
"""For a measure's column, where a manifest has one of that name."""
GUESSED_COLUMN = "guessed_words"
TURN_COLUMNS: dict[str, type] = {"conversation": str, "turn": int}
SOURCE_COLUMN = "source"
CALL_PARTS: dict[str, type] = {"heard": str, "pass": bool, "cause": str}
COLUMNS: dict[str, type] = {
    "id": str,
    "audio": str,
    "text": str,
    "seed": int,
    "verdict": str,
    "p_garbled": float,
    "reason": str,
    "ci_judge_pass": bool,
    "review": bool,
    "case": str,
    "repeat": int,
    "order": int,
    "burst": int,
    "trial": bool,
    "language": str,
    "raw_text": str,
    "thinker_fault": str,
    "error": str,
    "attempts": int,
    "first_audio_s": float,
    "total_s": float,
    "audio_sha256": str,
    "panel": str,
    **{f"{who}_{what}": kind for who in VOTERS for what, kind in CALL_PARTS.items()},
    "detected_language": str,
    "tone_tags": int,
    **{f"{unit}_{what}": int for unit in ("word", "character", "phone") for what in ("errors", "length")},
    "named_words": list,
    "words": list,
    "warnings": list,
    "reread": bool,
}
LAST_COLUMNS = ("warnings", "reread")
"""These follow a manifest's own columns, which keep the positions that scripts rely on."""
NEMO_COLUMNS = ("id", "language", "verdict", "p_garbled", "reason", "ci_judge_pass")
NEMO_KEYS = ("audio_filepath", "audio_filename", "duration", "offset", "text_filepath", "pred_text")
"""NeMo acts on these, and a manifest's own values no longer fit the copied audio."""
FORMULA_START = re.compile(r"(^|[;\t])(?=[ \r\n\"]*[=+\-@])|^(?=[\t\r])")
"""Also after `;` or a tab, where a spreadsheet set to those separators would begin a cell."""
PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
Row = dict[str, Any]
Columns = Mapping[str, type]
"""The columns to write, in order, with their types."""


def export_rows(run: JudgedRun, folder: Path, trial_ids: set[str]) -> list[Row]:
    """Make a row for each sample, with a manifest's columns too. `audio` is a path under `folder`."""
    judged = [
        (
            r.sample,
            _judged_values(r) | {"panel": run.panel.name, "trial": r.sample.id in trial_ids},
            {**r.judgement.measures, **_call_values(r), GUESSED_COLUMN: r.judgement.guessed_words},
        )
        for r in run.results
    ]
    return _rows(judged, folder)


def collected_rows(samples: Sequence[tuple[Sample, Mapping[str, Any]]], folder: Path) -> list[Row]:
    """Make the same rows before judging, from each sample and its measures. The other columns are null."""
    unjudged = [
        (sample, {"text": sample.text and plain(sample.text)}, measures) for sample, measures in samples
    ]
    return _rows(unjudged, folder)


def _rows(samples: Sequence[tuple[Sample, Row, Mapping[str, Any]]], folder: Path) -> list[Row]:
    extras = extra_names((name for sample, _, _ in samples for name in sample.extra), COLUMNS)
    measured = {name: OWN_PREFIX * (name in extras.values()) + name for name in _measure_columns()}
    rows = []
    for sample, judged, measures in samples:
        values = vars(sample) | judged | {"raw_text": sample.text, "attempts": len(sample.attempts)}
        values["audio"] = None if sample.audio is None else str(folder / sample.audio)
        row = {name: values.get(name) for name in COLUMNS if name not in LAST_COLUMNS}
        row |= {column: sample.extra.get(name) for name, column in extras.items()}
        row |= {name: values.get(name) for name in LAST_COLUMNS}
        measures = {**measures, **{name: values[name] for name in (*TURN_COLUMNS, SOURCE_COLUMN)}}
        row |= {column: measures.get(name) for name, column in measured.items()}
        rows.append(to_data(row))
    return rows


def column_types(rows: Sequence[Row]) -> dict[str, type]:
    """Return the type of each of evalkit's columns in these rows. A manifest's columns are text."""
    names = rows[0] if rows else ()
    return COLUMNS | {
        OWN_PREFIX * (OWN_PREFIX + name in names) + name: kind for name, kind in _measure_columns().items()
    }


def _measure_columns() -> dict[str, type]:
    heard = {name: kind for role in ROLES.values() for name, kind in role.columns.items()}
    opinion = {f"{SECOND_OPINION}_{what}": kind for what, kind in CALL_PARTS.items()}
    later = opinion | {GUESSED_COLUMN: list} | TURN_COLUMNS | {SOURCE_COLUMN: str}
    return dict.fromkeys(MEASURES, float) | heard | {FLAWS_COLUMN: list} | later


def tag_columns(tags: Mapping[str, str]) -> dict[str, str]:
    """Name a case's tags as columns. None keeps a measure's name, since gates read columns by name."""
    measures = [name for name, kind in _measure_columns().items() if kind in (int, float)]
    names = extra_names(tags, [*measures, *(OWN_PREFIX + name for name in _measure_columns())])
    return {names[name]: value for name, value in tags.items()}


def nemo_rows(rows: Sequence[Row], durations_s: Mapping[str, float]) -> list[Row]:
    """Make a NeMo manifest of the rows that have audio. `pred_text` is what the forced Whisper heard."""
    extras = extra_names((name for name in _column_names(rows) if name not in COLUMNS), NEMO_KEYS)
    return [
        {
            "audio_filepath": row["audio"],
            "duration": durations_s[row["id"]],
            "text": row["text"] or "",
            "pred_text": row["forced_heard"] or "",
            **{name: row[name] for name in NEMO_COLUMNS},
            **{column: row[name] for name, column in extras.items()},
        }
        for row in rows
        if row["audio"] is not None
    ]


def jsonl_text(rows: Sequence[Row]) -> str:
    return "".join(to_json(row, indent=None) + "\n" for row in rows)


def json_text(rows: Sequence[Row]) -> str:
    return to_json(rows) + "\n"


def csv_text(rows: Sequence[Row], columns: Columns, delimiter: str = ",") -> str:
    """Write CSV, with an empty cell for a null and JSON for a list. A `'` keeps text from being a formula."""
    table = within_cell_limit(list(columns), _cells_by_row(rows, columns), _cell)
    return "".join(_csv_line(values, delimiter) for values in table)


def xlsx_bytes(rows: Sequence[Row], columns: Columns) -> bytes:
    return workbook_bytes(list(columns), _cells_by_row(rows, columns))


def parquet_bytes(rows: Sequence[Row], columns: Columns) -> bytes:
    """Write Parquet with fixed types, so that runs can be joined even if a column is all null in one."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    strings = pa.list_(pa.string())
    word = [("word", pa.string()), *((name, pa.float64()) for name in ("p_garbled", "start_s", "end_s"))]
    word += [("expected_phones", strings), ("heard_phones", strings), ("heard_at_s", pa.list_(pa.float64()))]
    word += [("failed", pa.bool_()), ("guessed", pa.bool_())]
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list: strings}
    fields = {
        name: pa.list_(pa.struct(word)) if (name, kind) == ("words", list) else types[kind]
        for name, kind in columns.items()
    }
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(list(rows), pa.schema(fields)), sink)
    return sink.getvalue()


def _cells_by_row(rows: Sequence[Row], columns: Columns) -> list[list[Any]]:
    return [[_spreadsheet_value(name, row[name]) for name in columns] for row in rows]


def _spreadsheet_value(name: str, value: Any) -> Any:
    """Turn a list into JSON. If `words` is too long for a cell, it keeps only the words that failed."""
    if not isinstance(value, list):
        return value
    text = to_json(value, indent=None)
    if name == "words" and len(text) > MAX_CELL_UNITS:
        return to_json([word for word in value if word["failed"]], indent=None)
    return text


def _csv_line(values: Sequence[Any], delimiter: str) -> str:
    line = io.StringIO()
    # The csv module quotes a bare carriage return only if its line ending has one.
    csv.writer(line, delimiter=delimiter, lineterminator="\r\n").writerow(values)
    return line.getvalue().removesuffix("\r\n") + "\n"


def _cell(text: str) -> str:
    return text if PLAIN_NUMBER.fullmatch(text) else FORMULA_START.sub(r"\g<0>'", text)


def _column_names(rows: Sequence[Row]) -> list[str]:
    return list(rows[0] if rows else column_types(rows))


def _call_values(result: Result) -> Row:
    values: Row = {}
    for call in result.judgement.calls:
        parts = {"heard": call.heard, "pass": call.passed, "cause": call.cause}
        values |= {f"{call.listener}_{name}": value for name, value in parts.items()}
    return values


def _judged_values(result: Result) -> Row:
    judgement = result.judgement
    values = vars(judgement) | _call_values(result)
    edits = {
        "word": judgement.word_edits,
        "character": judgement.character_edits,
        "phone": judgement.phone_edits,
    }
    for unit, counts in edits.items():
        if counts is not None:
            values |= {f"{unit}_errors": counts.errors, f"{unit}_length": counts.length}
    return values


def extra_names(names: Iterable[str], taken: Collection[str]) -> dict[str, str]:
    """Name a manifest's columns, adding a prefix to any whose name is taken."""
    columns = {name: name for name in names}
    for name in [name for name in columns if name in taken]:
        free = name
        while free in taken or free in columns.values():
            free = EXTRA_PREFIX + free
        columns[name] = free
    return columns
