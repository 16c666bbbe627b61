"""What every reader of a user's file needs."""

import io
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from evalkit.errors import InputError
from evalkit.read_log import log_read

MAX_TEXT_BYTES = 256_000_000
MAX_LINES = 2_000_000
MAX_CELLS = 50_000_000
"""Rows times columns: every row is given every column, however few it fills."""
HEAD_LINES = 1000
"""How many lines are searched for a header."""
LANGUAGE_COLUMNS = ("lang", "locale", "languagecode", "langcode")
"""Other names for a `language` column, as `bare_name` gives them."""
UTF8_ENCODINGS = ("ascii", "utf-8", "utf-8-sig")
ENCODINGS = (
    *UTF8_ENCODINGS,
    *("utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
"""Unicode, and what Windows saves in most countries. With cp1250, a short cp1252 file is often misread."""
MIN_ENCODING_CONFIDENCE = 0.005
"""Below this the text is nonsense in every encoding, as when parts of one file were saved in two."""
QUOTED_WORDS = 4

_ASCII_LINE = re.compile(rb"^[\x01-\x09\x0b-\x7f]*(?:\n|\Z)", re.MULTILINE)
_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}([-_][a-z0-9]+)*")


class InputWarning(UserWarning):
    """An input can be used, but perhaps not as its author meant."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


def require_at_most(count: int, limit: int, where: object, unit: str, fix: str = "Split it.") -> None:
    if count > limit:
        raise InputError(f"{where}: it has {count:,} {unit}, and the limit is {limit:,}. {fix}")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Read a user's text file, with `\\n` for every line ending. An encoding other than UTF-8 is named."""
    import chardet

    try:
        require_at_most(path.stat().st_size, max_bytes, path, "bytes")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    evidence = _ASCII_LINE.sub(b"", data)  # These would outweigh the few lines that show the encoding.
    detected = chardet.detect(evidence, include_encodings=ENCODINGS, max_bytes=max_bytes, compat_names=False)
    encoding = detected["encoding"] or "utf-8"  # It names none for text with many control characters.
    unreadable = InputError(f"{path} is not text, or its encoding is unclear. Save it as UTF-8.")
    if detected["confidence"] < MIN_ENCODING_CONFIDENCE:
        raise unreadable
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding).read()
    except UnicodeError as error:
        raise unreadable from error
    require_at_most(text.count("\n"), MAX_LINES, path, "lines")
    note = None if encoding in UTF8_ENCODINGS else _encoding_note(path, encoding, text)
    log_read(path, note)
    if note:
        warn(note)
    return text


def _encoding_note(path: Path, encoding: str, text: str) -> str:
    """Write a note that quotes some words, so that the user can check the encoding."""
    words = islice(re.finditer(r"\w{0,12}[^\x00-\x7f]\w{0,12}", text), QUOTED_WORDS)
    quoted = ", ".join(dict.fromkeys(repr(word[0]) for word in words))
    check = f" If it does not say {quoted}, save it as UTF-8." if quoted else ""
    return f"{storable(path)} is not UTF-8, and was read as {encoding}.{check}"


def storable(path: Path) -> str:
    """Spell a path with escapes for any bytes that are not UTF-8, which JSON could not hold."""
    return str(path).encode("utf-8", "backslashreplace").decode()


def files_by_name(folder: Path) -> dict[str, Path]:
    """Return a folder's files by their names in lower case."""
    return {path.name.lower(): path for path in sorted(folder.glob("*")) if path.is_file()}


def head_lines(text: str) -> list[str]:
    return text.split("\n", HEAD_LINES)[:HEAD_LINES]


def filled_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, stripped, with its number."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield number, line.strip()


def bare_name(name: str) -> str:
    """Return a column's name in lower case, without spaces, `_` or `-`."""
    return re.sub(r"[\s_-]", "", name.lower())


def is_language_code(written: str) -> bool:
    return bool(_LANGUAGE_TAG.fullmatch(written.strip().lower()))


def language_tag(written: str, where: str) -> str:
    """Return a tag such as `en` or `zh-CN` without the spaces around it, and refuse anything else."""
    if not is_language_code(written):
        raise InputError(f"{where}: {written!r} is not a language code. Use one such as en, zh or ko.")
    return written.strip()
