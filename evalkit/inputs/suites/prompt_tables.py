"""Suites that are only cases: a CSV with one row per case, or a list with one prompt per line."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.common import filled_lines
from evalkit.inputs.table import Header, find_header, table_rows

TABLE_SUFFIXES = (".csv", ".tsv")
COLUMNS = ("id", "prompt", "expect", "match", "read", "language")
OTHER_NAMES = {
    "question": "prompt",
    "answer": "expect",
    "expected": "expect",
    "text": "read",
    "sentence": "read",
}
YAML_ONLY = ("voice", "system_prompt", "repeats", "talker_temperature", "pronunciations")
KNOWN = (*COLUMNS, *OTHER_NAMES, *YAML_ONLY)
ANSWER_SEPARATOR = "|"
TYPO_SIMILARITY = 0.8

Fields = dict[str, str | list[str]]
"""A case under the keys of a YAML suite."""


def written_cases(path: Path, text: str) -> Iterator[tuple[int, Fields]]:
    """Each case with its line."""
    header = _find_header(path, text)
    if header is None:
        for line, prompt in filled_lines(text):
            yield line, {"prompt": prompt}
        return
    keys = _keys(header.names, f"{path}, line {header.line}")
    for line, row in table_rows(path, text, header, ()):
        fields: Fields = {key: row[name] for key, name in keys.items() if row[name].strip()}
        if "expect" in fields:
            fields["expect"] = row[keys["expect"]].split(ANSWER_SEPARATOR)
        yield line, fields


def _find_header(path: Path, text: str) -> Header | None:
    """In a file that may be a list, a line such as "Read, then answer" must not pass for a header."""
    if header := find_header(
        text, lambda names: _has_prompt_column(names) and len(set(names) & set(KNOWN)) > 1, KNOWN
    ):
        return header
    if path.suffix.lower() not in TABLE_SUFFIXES:
        first_line, _ = next(filled_lines(text), (0, ""))
        header = find_header(text, lambda names: "prompt" in names, KNOWN)
        return header if header and header.line == first_line else None
    if header := find_header(text, _has_prompt_column, KNOWN):
        return header
    raise InputError(f"{path} has no header with a `prompt` or a `read` column. Add one as line 1.")


def _has_prompt_column(names: Sequence[str]) -> bool:
    return any(OTHER_NAMES.get(name, name) in ("prompt", "read") for name in names)


def _keys(names: Sequence[str], where: str) -> dict[str, str]:
    """The column for each key. Other columns are ignored, unless they look like a typo or a setting."""
    keys = {name: name for name in names if name in COLUMNS}
    for name in names:
        if name in OTHER_NAMES and keys.setdefault(OTHER_NAMES[name], name) != name:
            raise InputError(f"{where}: `{name}` and `{keys[OTHER_NAMES[name]]}` mean the same. Rename one.")
        if name in YAML_ONLY:
            raise InputError(f"{where}: `{name}` cannot be a column. Write a YAML suite, or rename it.")
        if name not in KNOWN and (near := get_close_matches(name.lower(), KNOWN, 1, TYPO_SIMILARITY)):
            raise InputError(
                f"{where}: unknown column `{name}`. Did you mean `{near[0]}`? If not, rename it."
            )
    if "prompt" in keys and keys.get("read", "read") != "read":
        raise InputError(
            f"{where}: `{keys['read']}` beside a prompt is unclear. Rename it `expect` or `read`."
        )
    return keys
