"""What every reader of a user's file needs."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from evalkit.errors import InputError

MAX_TEXT_BYTES = 256_000_000
MAX_LINES = 2_000_000
MAX_CELLS = 50_000_000
"""Rows times columns: every row is given every column, however few it fills."""
HEAD_LINES = 1000
"""How many lines are searched for a header."""
LANGUAGE_COLUMNS = ("lang", "locale", "languagecode", "langcode")
"""Other names for a `language` column, as `bare_name` gives them."""

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*")


class InputWarning(UserWarning):
    """An input can be used, but perhaps not as its author meant."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def require_at_most(count: int, limit: int, where: object, unit: str, fix: str = "Split it.") -> None:
    if count > limit:
        raise InputError(f"{where}: {count:,} {unit}, and the limit is {limit:,}. {fix}")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    not_utf8 = InputError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    try:
        require_at_most(path.stat().st_size, max_bytes, path, "bytes")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise not_utf8 from error
    if "\0" in text[:2]:  # UTF-16 without its mark is valid UTF-8.
        raise not_utf8
    require_at_most(text.count("\n"), MAX_LINES, path, "lines")
    return text


def files_by_name(folder: Path) -> dict[str, Path]:
    """A folder's files by their names in lower case."""
    return {path.name.lower(): path for path in sorted(folder.glob("*")) if path.is_file()}


def head_lines(text: str) -> list[str]:
    return text.split("\n", HEAD_LINES)[:HEAD_LINES]


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield number, line.strip()


def bare_name(name: str) -> str:
    """A column's name in lower case, without spaces, `_` or `-`."""
    return re.sub(r"[\s_-]", "", name.lower())


def is_language_code(written: str) -> bool:
    return bool(_LANGUAGE_TAG.fullmatch(written.strip().lower()))


def language_code(written: str, where: str) -> str:
    """The language of a tag such as `en` or `zh-CN`, without its region."""
    if match := _LANGUAGE_TAG.fullmatch(written.strip().lower()):
        return match[1]
    raise InputError(f"{where}: {written!r} is not a language code. Use one such as en, zh or ko.")
