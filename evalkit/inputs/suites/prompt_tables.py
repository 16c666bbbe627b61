"""Read suites without settings: a table or JSON Lines with a row for each case, or a list of prompts."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.inputs.common import filled_lines, warn
from evalkit.inputs.json_rows import as_text, is_json, json_objects
from evalkit.inputs.manifests.clips import is_audio_name
from evalkit.inputs.suites.columns import (
    CASE_KEYS,
    KNOWN,
    asks_by_media,
    case_keys,
    has_prompt_column,
    has_word_column,
    is_media,
    usual_columns,
)
from evalkit.inputs.table import Header, find_header, table_rows
from evalkit.inputs.workbook import WORKBOOK_SUFFIXES
from evalkit.records import MEDIA_KINDS

TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES)
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
SEPARATOR = "|"
MANIFEST_NOTE = (
    " A table of texts to read and their recordings is taken for a manifest, so its files are not sent."
)
LIST_KEYS = ("expect", "history", "turns", *MEDIA_KINDS)

_OPENS_A_LIST = re.compile(r"""\[\s*[{"'\]]""")
_LIKE_A_HEADER = re.compile(r"\w[\w ]*([,;\t|]\w[\w ]*)*")

Fields = dict[str, Any]
"""A case under the keys of a YAML suite: texts, and lists and mappings of them."""


def written_cases(
    path: Path, text: str, lists_texts: bool = False, by: str | None = None
) -> Iterator[tuple[int, Fields]]:
    """Yield each case's line number and fields. With `lists_texts`, a list holds texts to read, once each."""
    if holds_json_rows(path, text):
        return _cases(path, _json_rows(path, text), by)
    if (header := case_header(path, text)) is None:
        prompts = _listed_prompts(path, list(filled_lines(text)))
        return _as_texts(prompts) if lists_texts else prompts
    keys = case_keys(header.names, f"{path}, line {header.line}")
    prose = [keys[key] for key in ("prompt", "read", "expect", "ref_text") if key in keys]
    return _cases(path, _table_rows(path, table_rows(path, text, header, (), prose), keys), by)


def names_audio(line: str, separator: str) -> bool:
    return any(is_audio_name(field.strip()) for field in line.split(separator))


def holds_json_rows(path: Path, text: str) -> bool:
    """Return whether a file is JSON Lines. Only its start counts, since a listed prompt may be JSON."""
    start = "\n".join(line for _, line in islice(filled_lines(text), 2))
    return path.suffix.lower() in JSON_LINES_SUFFIXES or is_json(start)


_Row = tuple[int, Mapping[str, Any], Mapping[str, str]]
"""A line, its values by column, and the column for each key."""


def _table_rows(
    path: Path, rows: Iterable[tuple[int, dict[str, str]]], keys: Mapping[str, str]
) -> Iterator[_Row]:
    for line, row in rows:
        cells = {key: cell for key in LIST_KEYS if key in keys and (cell := row[keys[key]].strip())}
        lists = {keys[key]: _cell_as_list(key, cell, f"{path}, line {line}") for key, cell in cells.items()}
        yield line, row | lists, keys


def _cell_as_list(key: str, cell: str, where: str) -> Any:
    if key not in ("history", "turns") or not _OPENS_A_LIST.match(cell):
        return cell.split(SEPARATOR)
    try:
        return json.loads(cell)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{where}: the `{key}` is not valid JSON. Fix it, or write its turns with | between them."
        ) from error


def _json_rows(path: Path, text: str) -> Iterator[_Row]:
    keys_by_names: dict[tuple[str, ...], dict[str, str]] = {}
    for line, written in json_objects(path, text):
        row = {key if (key := name.strip().lower()) in KNOWN else name: written[name] for name in written}
        if len(row) < len(written):
            raise InputError(f"{path}, line {line}: two keys differ only in letter case. Keep one.")
        names = tuple(row)
        if names not in keys_by_names:
            keys_by_names[names] = case_keys(names, f"{path}, line {line}")
        if row:
            yield line, row, keys_by_names[names]


def _cases(path: Path, rows: Iterable[_Row], by: str | None) -> Iterator[tuple[int, Fields]]:
    unused: dict[str, bool] = {}
    for line, row, keys in rows:
        fields = {key: _with_text_values(row[name]) for key, name in keys.items() if _is_filled(row[name])}
        if "".join(map(as_text, fields.get("turns", ()))).isdecimal() and fields.keys() & {"prompt", "read"}:
            del fields["turns"]  # A data set's count of turns.
        if "tags" in fields:
            fields["tags"] = _tags(fields["tags"])
        # Media beside a text to read is a manifest's recording of it, and is not sent.
        recorded = [kind for kind in MEDIA_KINDS if kind in keys and "read" in fields]
        used = {name for key, name in keys.items() if key not in recorded}
        for name in row.keys() - used:
            if "prompt" in keys and name in keys.values() and not _is_filled(row[name]):
                continue
            if name not in unused:
                unused[name] = is_media(name)
            if unused[name] and "prompt" in fields and _is_filled(row[name]):
                raise InputError(
                    f"{path}, line {line}: the column {name!r} would not be sent with this prompt, because "
                    "another column has the same meaning. Keep one of the two."
                )
        if others := {name: as_text(row[name]) for name in row if name not in used and _is_filled(row[name])}:
            fields["tags"] = others | fields.get("tags", {})
        yield line, {key: value for key, value in fields.items() if key not in recorded}
    if unused := {name: one for name, one in unused.items() if name.casefold() != (by or "").casefold()}:
        note = MANIFEST_NOTE if any(unused.values()) else ""
        warn(
            f"{path}: these columns are not sent or judged: {', '.join(map(repr, sorted(unused)))}. "
            "They are kept as tags, and come back in the export. "
            f"A case is read from {', '.join(CASE_KEYS)}. Rename a column that holds one of those.{note}"
        )


def _tags(value: Any) -> dict[str, Any]:
    """Read tags as a mapping, or as `class=money; source=support`. Other labels become the one tag `tags`."""
    if isinstance(value, dict):
        return value
    text = value if isinstance(value, str) else "; ".join(map(as_text, value))
    pairs = [[part.strip() for part in pair.split("=", 1)] for pair in text.split(";") if pair.strip()]
    are_pairs = all(len(pair) == 2 and all(pair) for pair in pairs)
    return dict(pairs) if are_pairs and len(dict(pairs)) == len(pairs) else {"tags": text}


def _is_filled(value: Any) -> bool:
    return bool(value.strip()) if isinstance(value, str) else value not in (None, [], {})


def _with_text_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_text_values(inner) for key, inner in value.items() if inner is not None}
    return list(map(_with_text_values, value)) if isinstance(value, list) else as_text(value)


def _listed_prompts(path: Path, lines: Sequence[tuple[int, str]]) -> Iterator[tuple[int, Fields]]:
    """Make a case of each line. Warn if the file looks like a table, since each line is sent whole."""
    with_fields = [(number, line) for number, line in lines if "\t" in line or "|" in line]
    for number, line in with_fields:
        if names_audio(line, "\t"):
            raise InputError(
                f"{path}, line {number}: this is a row of a manifest, and not a prompt. "
                "Give the file to `evalkit judge`, or put its texts in a table with a `read` column."
            )
    fix = "Each line is sent whole as a prompt. For a table, give it a header and name it .csv or .tsv."
    if 2 * len(with_fields) > len(lines):
        warn(f"{path}, line {with_fields[0][0]}: this seems to have several fields. {fix}")
    elif lines and _is_like_a_header(lines[0][1]):
        warn(f"{path}, line {lines[0][0]}: this seems to be a header. {fix}")
    return ((number, {"prompt": line}) for number, line in lines)


def _as_texts(prompts: Iterable[tuple[int, Fields]]) -> Iterator[tuple[int, Fields]]:
    first_lines: dict[str, int] = {}
    for line, fields in prompts:
        first_lines.setdefault(fields["prompt"].strip(), line)
    return ((line, {"read": text}) for text, line in first_lines.items())


def _is_like_a_header(line: str) -> bool:
    return bool(_LIKE_A_HEADER.fullmatch(line)) and has_prompt_column(re.split(r"[,;\t|]", line.lower()))


def case_header(path: Path, text: str) -> Header | None:
    """Find a table's header, or return None for a list of prompts, even if one says "Read, then answer"."""
    if header := find_header(text, _has_prompt_and_another_key, KNOWN):
        return header
    if path.suffix.lower() not in TABLE_SUFFIXES:
        first_line, _ = next(filled_lines(text), (0, ""))
        header = find_header(text, lambda names: "prompt" in names, KNOWN)
        return header if header and header.line == first_line else None
    for is_header in (
        has_prompt_column,
        lambda names: bool(usual_columns("prompt", names)),
        asks_by_media,
        has_word_column,
    ):
        if header := find_header(text, is_header, KNOWN):
            return header
    raise InputError(f"{path} has no header with a `prompt` or a `read` column. Add one as line 1.")


def _has_prompt_and_another_key(names: Sequence[str]) -> bool:
    if not has_prompt_column(names):
        return False
    usual = (name for key in ("expect", "language") for name in usual_columns(key, names))
    return len({*usual, *set(names) & set(KNOWN)}) > 1
