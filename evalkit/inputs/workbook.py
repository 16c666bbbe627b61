"""Read an Excel workbook as the text of a CSV, with one line for each row."""

import csv
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.common import MAX_CELLS, MAX_LINES, MAX_TEXT_BYTES, require_at_most, warn
from evalkit.read_log import log_read
from evalkit.wording import some_of

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")
LINE_BREAK = "\r"
"""Replaces a line break inside a cell, so that line numbers stay row numbers. `read_text` never gives it."""
ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F)_")
"""How a workbook spells a control character, or an underscore that would start such an escape."""


def workbook_text(path: Path) -> str:
    """Return the first visible sheet that is not empty, as CSV text."""
    log_read(path)
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl names each feature that it skips.
            sheets = _read_sheets(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(
            f"{path} is not a workbook that can be read ({error}). Save it again, without a password."
        ) from error
    if not sheets:
        return ""
    (name, (rows, formatted)), *others = sheets.items()
    if others:
        unread = some_of([repr(other) for other, _ in others])
        warn(f"{path}: only the sheet {name!r} is read, and not {unread}. Put the sheet to read first.")
    if formatted:
        warn(
            f"{path}: a cell that is not text may not be read as it is shown: {some_of(formatted)}. "
            "If it is to be spoken or matched, format it as Text and type it again."
        )
    text, width = io.StringIO(), max(map(len, rows))
    require_at_most(len(rows) * width, MAX_CELLS, path, "cells")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _read_sheets(path: Path) -> dict[str, tuple[list[list[str]], list[str]]]:
    import openpyxl

    with path.open("rb") as file:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
        require_at_most(unpacked, MAX_TEXT_BYTES, path, "bytes once unpacked")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        sheets = {sheet.title: _read_sheet(path, sheet) for sheet in visible}
    return {name: sheet for name, sheet in sheets.items() if any(map(any, sheet[0]))}


def _read_sheet(path: Path, sheet: Any) -> tuple[list[list[str]], list[str]]:
    """Return a sheet's rows, and a note on each cell that Excel shows in a special format."""
    rows: list[list[str]] = []
    formatted, width = [], 0
    sheet.reset_dimensions()  # Some programs record a wrong size, which would cut rows off.
    for cells in sheet.iter_rows():
        rows.append([_text(cell.value) for cell in cells])
        width = max(width, len(cells))
        require_at_most(len(rows), MAX_LINES, path, "rows or more")
        require_at_most(len(rows) * width, MAX_CELLS, path, "cells or more")
        formatted += [f"{c.coordinate} is {_text(c.value)!r}" for c in cells if _is_formatted(c)]
    return rows, formatted


def _is_formatted(cell: Any) -> bool:
    if cell.value is None or cell.data_type in ("s", "b"):
        return False
    return bool(cell.data_type != "n" or cell.number_format not in ("General", "@"))


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"  # Excel's own precision.
    text = ESCAPE.sub(lambda match: chr(int(match[1], 16)), "" if value is None else str(value))
    return text.replace("\r\n", "\n").replace("\n", LINE_BREAK)
