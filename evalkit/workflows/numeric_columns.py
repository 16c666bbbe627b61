"""Read a numeric column from a run's exported rows, for comparisons and for gates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from math import isnan
from statistics import mean

from evalkit.errors import InputError, Mention
from evalkit.listeners.roles import ROLES
from evalkit.records import Verdict
from evalkit.reporting.rows import OWN_PREFIX, Row, column_types
from evalkit.stats.pairing import Observation

LISTENERS = {"speaker_similarity": "voice"} | {
    column: name for name, role in ROLES.items() for column in role.columns
}
"""The optional listener that each of these columns needs."""
TIMINGS = ("first_audio_s", "total_s", "rtf", "underrun_s")
"""The columns that measure a request, and not its audio."""
BLANK = ("", "na", "n/a", "#n/a", "<na>", "null", "none")
DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def find_column(name: str, rows: Sequence[Row], option: Mention) -> str:
    """Return the name under which the rows have a column. Ours has a prefix if a manifest took its name."""
    types = column_types(rows)
    columns = list(rows[0] if rows else types)
    if name in columns:
        return name
    if (bare := name.removeprefix(OWN_PREFIX)) in types:
        return bare
    numeric = [
        column
        for column in columns
        if (types[column] in (int, float) if column in types else _holds_numbers(column, rows))
    ]
    similar = get_close_matches(name.lower(), numeric)
    near = dict.fromkeys([*similar, *(column for column in numeric if name.lower() in column.lower())])
    nearest = f" The nearest: {', '.join(near)}." if near else ""
    raise InputError(
        f"There is no column {name!r}.{nearest} Give ",
        option,
        f" one of the numeric columns: {', '.join(numeric)}.",
    )


def read_numbers(column: str, rows: Sequence[Row], option: Mention) -> list[float | None]:
    """Return each row's number, or None for a blank or NaN. Raises InputError for any other text.

    Commas are decimal if no cell has a point, and some cell's comma cannot be a separator of thousands.
    """
    cells = [str(row[column]).strip().replace("\N{MINUS SIGN}", "-") for row in rows]
    has_decimal_commas = not any("." in cell for cell in cells) and any(
        DECIMAL_COMMA.fullmatch(cell) and not MAYBE_THOUSANDS.fullmatch(cell) for cell in cells
    )
    numbers: list[float | None] = []
    for row, cell in zip(rows, cells, strict=True):
        written = cell.replace(",", ".") if has_decimal_commas else cell
        try:
            number = float("nan" if cell.lower() in BLANK else written)
        except ValueError:
            found = f"sample {row['id']} has {row[column]!r:.40}"
            if DECIMAL_COMMA.fullmatch(cell):
                raise InputError(
                    f"The commas in the column {column} could mark decimals or thousands: {found}. "
                    "Write its numbers with a decimal point, and with no separator of thousands."
                ) from None
            raise InputError(
                f"The column {column} is not numeric: {found}. Give ", option, " a column of numbers."
            ) from None
        numbers.append(None if isnan(number) else number)
    return numbers


def error_of(row: Row) -> str | None:
    """Return why a row's sample is an error, if it is one. The values of such a sample never count."""
    return row["error"] or (row["reason"] if row["verdict"] == Verdict.ERROR else None)


def distinct_values(cells: Iterable[tuple[Row, float]]) -> list[Observation]:
    """Return one value for each trial. Samples that share their case, seed and audio are averaged."""
    groups: dict[object, list[Observation]] = defaultdict(list)
    for row, number in cells:
        repeats = row["case"] is not None and row["audio_sha256"] is not None
        key = (row["case"], row["seed"], row["audio_sha256"]) if repeats else row["id"]
        groups[key].append(Observation(row["id"], row["case"], row["seed"], number))
    return [replace(same[0], value=mean(one.value for one in same)) for same in groups.values()]


def _holds_numbers(column: str, rows: Sequence[Row]) -> bool:
    try:
        return any(number is not None for number in read_numbers(column, rows, Mention("on")))
    except InputError:
        return False
