"""A run as a table with a row for each fault and flaw, and those rows as an editor's labels or subtitles.

The column names are public: add to them, and never rename.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.records import Fault, Flaw, Result
from evalkit.reporting.json_text import to_data
from evalkit.reporting.rows import Row, extra_names
from evalkit.wording import some_of

FAULT_COLUMNS: dict[str, type] = {
    "id": str,
    "source": str,
    "start_s": float,
    "end_s": float,
    "kind": str,
    "text": str,
    "heard": str,
    "probability": float,
    "verdict": str,
    "reason": str,
    "case": str,
    "seed": int,
    "language": str,
    "audio": str,
}
FLAWED = "flawed"
"""Stands for the verdict in a flaw's row, since a flaw changes none."""
SHORTEST_SUBTITLE_S = 1.0
NO_TAGS = str.maketrans("<>{}", "‹›()")
"""Players take angle brackets and braces for formatting, and SRT has no way to escape them."""


def fault_rows(results: Sequence[Result], folder: Path) -> list[Row]:
    """Make the rows, with the user's own columns. Times are on the clock of the file in `source`."""
    extras = _extras(results)
    rows = []
    for result in results:
        sample = result.sample
        audio = None if sample.audio is None else str(folder / sample.audio)
        for found in sorted(_faults_and_flaws(result), key=lambda values: values["start_s"]):
            values: Row = vars(sample) | {"audio": audio, "source": sample.source or audio} | found
            for name in ("start_s", "end_s"):
                values[name] = round(values[name] + sample.source_start_s, 3)
            row = {name: values[name] for name in FAULT_COLUMNS}
            rows.append(to_data(row | {column: sample.extra.get(name) for name, column in extras.items()}))
    return rows


def fault_columns(results: Sequence[Result]) -> dict[str, type]:
    return FAULT_COLUMNS | dict.fromkeys(_extras(results).values(), str)


def _extras(results: Sequence[Result]) -> dict[str, str]:
    return extra_names((name for result in results for name in result.sample.extra), FAULT_COLUMNS)


def span_of(found: Fault | Flaw, duration_s: float) -> tuple[float, float]:
    """Return the times of a fault or a flaw. One that has none covers the whole clip."""
    return found.start_s or 0.0, duration_s if found.end_s is None else found.end_s


def _faults_and_flaws(result: Result) -> Iterator[Row]:
    judgement = result.judgement
    for fault in judgement.faults:
        start_s, end_s = span_of(fault, judgement.measures.get("duration_s", 0.0))
        yield vars(fault) | {"start_s": start_s, "end_s": end_s}
    for flaw in judgement.flaws:
        yield vars(flaw) | {"text": "", "heard": "", "probability": None, "verdict": FLAWED}


def audacity_text(rows: Sequence[Row]) -> str:
    """Write a label track, which Audacity reads with File, Import, Labels."""
    return "".join(f"{row['start_s']:.6f}\t{row['end_s']:.6f}\t{_label(row)}\n" for row in _of_one_file(rows))


def srt_text(rows: Sequence[Row]) -> str:
    """Write subtitles. Each stays long enough to be read."""
    cues = []
    for number, row in enumerate(_of_one_file(rows), 1):
        end_s = max(row["end_s"], row["start_s"] + SHORTEST_SUBTITLE_S)
        cues.append(
            f"{number}\n{_clock(row['start_s'])} --> {_clock(end_s)}\n{_label(row).translate(NO_TAGS)}\n"
        )
    return "\n".join(cues) + "\n"


def _of_one_file(rows: Sequence[Row]) -> list[Row]:
    first_ids = {row["source"]: row["id"] for row in reversed(rows)}
    if len(first_ids) > 1:
        raise InputError(
            f"Labels and subtitles belong to one audio file, and these faults are in {len(first_ids):,}: "
            f"{some_of(list(first_ids.values())[::-1])}. Choose one with ",
            Mention("sample", rows[0]["id"]),
            ".",
        )
    return sorted(rows, key=lambda row: row["start_s"])


def _label(row: Row) -> str:
    return " ".join(f"{row['kind']}: {row['reason']}".split())


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02},{milliseconds % 1000:03}"
