"""Rows as an Excel workbook, in which text stays text and nothing is cut off."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any

from evalkit.errors import InputError

MAX_ROWS = 1_048_575
"""The number of rows that a sheet holds below its header."""
MAX_CELL_UNITS = 32_767
"""Excel counts a cell's text in UTF-16 units."""
MAX_EXACT_NUMBER = 10**15
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
"""What XML cannot hold, and an underscore that Excel would take for the start of an escape."""


def workbook_bytes(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> bytes:
    """Write one sheet. An integer that Excel would round is written as text."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(rows) > MAX_ROWS:
        raise InputError(f"A workbook holds {MAX_ROWS:,} rows, and there are {len(rows):,}. Use .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("samples")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"  # openpyxl takes `=1` for a formula, and `#N/A` for an error.
        text.number_format = "@"  # So does Excel when the cell is edited, unless it is formatted as text.
        return text

    exact = [[str(value) if _would_be_rounded(value) else value for value in row] for row in rows]
    for row in within_cell_limit(names, exact, _escaped):
        sheet.append(list(map(cell, row)))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def within_cell_limit(
    names: Sequence[str], rows: Sequence[Sequence[Any]], escape: Callable[[str], str]
) -> list[list[Any]]:
    """Return a header and the rows, with each text escaped.

    A text that is too long for a spreadsheet's cell continues in columns named `NAME (2)` and so on.
    """
    split = [[_cell_values(value, escape) for value in row] for row in rows]
    widths = [max((len(row[column]) for row in split), default=1) for column in range(len(names))]
    header = [
        [escape(name if part == 1 else f"{name} ({part})") for part in range(1, width + 1)]
        for name, width in zip(names, widths, strict=True)
    ]
    table = []
    for row in (header, *split):
        padded = (parts + [None] * (width - len(parts)) for parts, width in zip(row, widths, strict=True))
        table.append([value for parts in padded for value in parts])
    return table


def _cell_values(value: Any, escape: Callable[[str], str]) -> list[Any]:
    if not isinstance(value, str):
        return [value]
    text = escape(value)
    if len(text.encode("utf-16-le", "surrogatepass")) // 2 <= MAX_CELL_UNITS:
        return [text]
    middle = len(value) // 2
    return _cell_values(value[:middle], escape) + _cell_values(value[middle:], escape)


def _would_be_rounded(value: Any) -> bool:
    return isinstance(value, int) and abs(value) >= MAX_EXACT_NUMBER


def _escaped(text: str) -> str:
    return NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
