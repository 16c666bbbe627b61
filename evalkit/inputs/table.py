"""Read a CSV file or a workbook that has a header, as people and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.common import MAX_CELLS, MAX_TEXT_BYTES, head_lines, read_text, require_at_most, warn
from evalkit.inputs.workbook import LINE_BREAK, OTHER_SPREADSHEETS, WORKBOOK_SUFFIXES, workbook_text
from evalkit.wording import some_of

DELIMITERS = ",;\t|"

Rows = Iterator[tuple[int, dict[str, str]]]
"""Each row by column name, with its line."""


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: tuple[str, ...]


def read_text_or_workbook(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    if path.suffix.lower() in OTHER_SPREADSHEETS:
        raise InputError(f"{path} is a spreadsheet of a kind that is not read. Save it as .xlsx or .csv.")
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return read_text(path, max_bytes)
    text = workbook_text(path)
    require_at_most(len(text), max_bytes, path, "characters")
    return text


def read_table(path: Path, required: Sequence[str], known: Sequence[str]) -> Rows:
    """Yield the rows under the header with the `required` columns. `known` names may be in any case."""
    text = read_text_or_workbook(path)
    header = find_header(text, set(required).issubset, known)
    if header is None:
        columns = f"{', '.join(required[:-1])} and {required[-1]}"
        raise InputError(f"{path} has no header with the columns {columns}. Add one as line 1.")
    yield from table_rows(path, text, header, required)


def find_header(
    text: str, is_header: Callable[[Sequence[str]], bool], known: Collection[str] = ()
) -> Header | None:
    """Find the first line whose cells pass `is_header`, and put its `known` names in lower case."""
    lines = [line[: csv.field_size_limit()].replace(LINE_BREAK, " ") for line in head_lines(text)]
    for delimiter in DELIMITERS:
        for line, written in enumerate(lines, start=1):
            cells = map(str.strip, next(csv.reader([written], delimiter=delimiter, skipinitialspace=True)))
            names = tuple(cell.lower() if cell.lower() in known else cell for cell in cells)
            if is_header(names):
                return Header(line, delimiter, names)
    return None


def table_rows(
    path: Path, text: str, header: Header, required: Collection[str], prose: Collection[str] = ()
) -> Rows:
    """Yield the rows under a header, skipping empty ones. A row may end after the `required` columns.

    The `prose` columns hold sentences, which a comma outside quotes may have cut in two.
    """
    names = header.names
    counts = Counter(filter(None, names))
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"{path}, line {header.line}: two columns are named {repeated[0]!r}. Rename one.")
    require_at_most(len(counts) * text.count("\n"), MAX_CELLS, path, "cells")
    places = {name: place for place, name in enumerate(names) if name}
    row_warnings = _RowWarnings(path, text, header, prose)
    for line, cells in _cells(path, text, header):
        if any(cell.strip() for cell in cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}: {len(cells)} values for {len(names)} columns. "
                f"Put double quotes around a text that holds {header.delimiter!r}."
            )
        if missing := [name for name, place in places.items() if place >= len(cells) and name in required]:
            raise InputError(
                f"{path}, line {line}: the row ends before its {missing[0]}. Complete or delete it."
            )
        row_warnings.check(line, cells)
        cells = [cell.replace(LINE_BREAK, "\n") for cell in cells]
        yield line, {name: cells[place] if place < len(cells) else "" for name, place in places.items()}
    row_warnings.emit()


class _RowWarnings:
    """Collects warnings about rows that fit their header, but may not be read as they were meant."""

    def __init__(self, path: Path, text: str, header: Header, prose: Collection[str]) -> None:
        self._path, self._header, self._lines = path, header, text.split("\n")
        self._unnamed = [place for place, name in enumerate(header.names) if not name]
        self._prose = [place for place, name in enumerate(header.names) if name in prose]
        self._spaced = _is_spaced(text, header)
        self._warnings: dict[tuple[int, bool], tuple[str, list[str]]] = {}

    def check(self, line: int, cells: Sequence[str]) -> None:
        delimiter = self._header.delimiter
        for place in self._unnamed:
            if place < len(cells) and cells[place].strip():
                value = cells[place]
                message = f"column {place + 1} has no name, so {value!r:.40} is not used. Name the column."
                self._warnings.setdefault((place, False), (message, []))[1].append(str(line))
        for place in self._prose:
            if place + 1 < len(cells) and self._is_cut(self._lines[line - 1], cells[place], cells[place + 1]):
                message = (
                    f"{self._header.names[place]!r} is read as {cells[place]!r:.60}, without the "
                    f"{cells[place + 1]!r:.40} after it. Put double quotes around a text that holds "
                    f"{delimiter!r}."
                )
                self._warnings.setdefault((place, True), (message, []))[1].append(str(line))

    def emit(self) -> None:
        for message, (first, *others) in self._warnings.values():
            likewise = f" Likewise on line {some_of(others)}." if others else ""
            warn(f"{self._path}, line {first}: {message}{likewise}")

    def _is_cut(self, written: str, text: str, rest: str) -> bool:
        """Return whether a delimiter seems to split an unquoted text, as in `Hello, world` or `1,000`."""
        delimiter = self._header.delimiter
        if delimiter not in ",;" or not text or not rest.strip() or text[-1] in ".?!。？！":
            return False
        if delimiter == "," and text[-1].isdecimal() and re.match(r"\d{3}(?!\d)", rest):
            return f"{text},{rest}" in written
        return not self._spaced and f"{text}{delimiter} {rest}" in written


def _cells(path: Path, text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    lines = text.split("\n")[header.line :]
    if header.delimiter == "\t" and all(line.count("\t") == len(header.names) - 1 for line in lines if line):
        rows = enumerate(map(_tab_cells, lines), start=header.line + 1)
        return (row for row in rows if any(map(str.strip, row[1])))
    return _quoted_cells(path, "\n".join(lines), header, _is_spaced(text, header))


def _tab_cells(line: str) -> list[str]:
    """Split a line of a TSV with a whole row on each line, such as Common Voice's. A stray quote is text."""
    try:
        return next(csv.reader([line], delimiter="\t", skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split("\t")


def _quoted_cells(path: Path, body: str, header: Header, is_spaced: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(body), delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                _check_line_breaks(path, line, cells, header, is_spaced)
                yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}, line {line}: {error}. Quote a whole value, and write a quote inside it as "".'
        ) from error


def _is_spaced(text: str, header: Header) -> bool:
    """Tell whether the file's writer puts a space after each delimiter."""
    return f"{header.delimiter} " in head_lines(text)[header.line - 1]


def _check_line_breaks(path: Path, line: int, cells: Sequence[str], header: Header, is_spaced: bool) -> None:
    """Refuse a cell whose lines are whole rows: two stray quotes have joined them into one."""
    for place, cell in enumerate(cells):
        if "\n" not in cell:
            continue
        pieces = cell.split("\n")
        last = line + len(pieces) - 1
        cause = (
            f"{path}, line {line}: a quote opens here and closes on line {last}, so those lines are one "
            'value. If they are separate rows, delete the quotes, or write each as "" inside a quoted value.'
        )
        # The delimiters that each line would have inside the quotes, if it were a row.
        needed = [len(header.names) - 1] * len(pieces)
        needed[0] -= place
        needed[-1] -= min(len(cells), len(header.names)) - 1 - place
        lines = zip(pieces, needed, strict=True)
        rows = sum(_has_fields(piece, count, header.delimiter, is_spaced) for piece, count in lines)
        if len(header.names) == 1:  # Any line could be a row.
            warn(cause)
        elif rows > 1:
            raise InputError(f"{cause} If they are one text, save the table as .xlsx or JSON Lines.")
        line = last


def _has_fields(text: str, needed: int, delimiter: str, is_spaced: bool) -> bool:
    """Tell a row's delimiters from the commas of prose, which have a space after them or are in a number."""
    if needed <= 0:
        return True
    between_fields = rf"{re.escape(delimiter)}(?!\s|$|(?<=\d,)\d{{3}}\b(?!\.\w))"
    return text.count(delimiter) >= needed and (is_spaced or bool(re.search(between_fields, text)))
