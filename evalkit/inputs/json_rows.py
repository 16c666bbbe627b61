"""Read JSON Lines as rows of text. Indented objects, or one list of objects, are read too."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

from evalkit.errors import InputError
from evalkit.inputs.common import MAX_CELLS, head_lines, require_at_most
from evalkit.inputs.table import Rows

_OPENS_AN_OBJECT = re.compile(r"""\s*(\[\s*)?\{\s*(["']|$)""")
_BETWEEN_ROWS = re.compile(r"[\s,\[\]]*")


class _Number(float):
    """A number that remembers how it was written, so that a text of 1.50 stays 1.50."""

    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


def is_json(text: str) -> bool:
    """Return whether any early line opens an object. A title above it is then reported as the mistake."""
    return any(map(_OPENS_AN_OBJECT.match, head_lines(text)))


def json_rows(path: Path, text: str) -> Rows:
    """Yield each row with every value as text: a null is empty, and a list or an object is JSON."""
    names: set[str] = set()
    for count, (line, row) in enumerate(_objects(path, text, as_text), start=1):
        names.update(row)
        require_at_most(count * len(names), MAX_CELLS, path, "cells or more")
        if row:
            yield line, row


def json_objects(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object with its line number, keeping nested lists and objects as they are."""
    return _objects(path, text, lambda value: value)


def _objects(path: Path, text: str, convert: Callable[[Any], Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    decoder = json.JSONDecoder(parse_float=_Number, parse_constant=_Number, object_pairs_hook=_unique_keys)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            if text[start] != "{":
                raise ValueError("it is not a JSON object")
            parsed, end = decoder.raw_decode(text, start)
            row = {name: convert(value) for name, value in parsed.items()}
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{path}, line {line}: {cause}. Each line must be one object, such as "
                '{"id": "a", "text": "Hello"}. Fix or delete it.'
            ) from error
        yield line, row


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f"two keys are named {name!r}")
        values[name] = value
    return values


def as_text(value: Any) -> str:
    if isinstance(value, _Number):
        return value.written
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
