"""The one writer of the files that a user asks for, such as pages, exports, suites and calibrations."""

import os
from pathlib import Path

from evalkit.errors import InputError
from evalkit.store.files import write_atomically


def check_output(out: Path) -> None:
    """Refuse a path that `write_output` would refuse. Call it before long work."""
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file in it.")
    nearest = next(parent for parent in out.absolute().parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write {out}: {nearest} is not a writable folder. Choose another place.")


def write_output(out: Path, content: str | bytes) -> Path:
    """Replace `out` atomically, making its folder if need be. Text is written as UTF-8."""
    check_output(out)
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, data)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another place.") from error
    return out
