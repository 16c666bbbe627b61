"""The one writer of the files that a user asks for, such as pages, exports, suites and calibrations."""

import os
import re
from contextlib import suppress
from pathlib import Path

from evalkit.errors import InputError
from evalkit.read_log import files_read
from evalkit.secrets import blank
from evalkit.store.endings import Format, check_ending, format_of
from evalkit.store.files import Content, blocks_of, write_atomically

RECORDS = {
    "run": ("run.json", "plans.jsonl", "samples.jsonl", "readings.jsonl", "verdicts.jsonl", "audio", "media"),
    "nightly history": ("nights.jsonl", "baselines.jsonl", "decided-again.jsonl"),
}
"""The files and folders that make up each kind of stored result. Other files beside them are outputs."""
VERSIONED_RECORD = re.compile(rb'\s*\{\s*"format_version"')
DESCRIPTOR = re.compile(r"/dev/std(out|err)|(/dev|/proc/\w+)/fd/\d+")


def check_output(out: Path, form: Format | None = None) -> None:
    """Refuse a path that `write_output` would refuse. Call it before long work, with the format if known."""
    try:
        target = Path(os.path.realpath(out))
        if target.is_dir():
            raise InputError(f"Cannot write {out}: it is a folder. Name a file in it.")
        _refuse_records(out, target)
        if target.is_file() and any(_is_same_file(target, path) for path in files_read()):
            raise InputError(
                f"Cannot write {out}: it is an input of this command or its run. Choose another file."
            )
        if is_stream(out):
            return
        if form is not None:
            check_ending(out, form)
            check_ending(target, form)
        _require_writable(out, target)
    except OSError as error:
        raise _cannot_write(out, error) from error


def write_output(out: Path, content: str | Content) -> Path:
    """Replace `out` atomically, making its folder if need be. Text is written as UTF-8.

    A link is written through, and a file keeps its permissions. A pipe or a device is simply written to.
    """
    data = blank(content).encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    check_output(out, format_of(next(blocks_of(data), b"")))
    try:
        if is_stream(out):
            with out.open("ab") as stream:
                stream.writelines(blocks_of(data))
        else:
            target = Path(os.path.realpath(out))
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, data)
    except OSError as error:
        raise _cannot_write(out, error) from error
    return out


def is_stream(out: Path) -> bool:
    """Tell whether a path is a pipe, a device, or one of the process's open files, such as /dev/stdout."""
    return bool(DESCRIPTOR.fullmatch(out.as_posix())) or (out.exists() and not out.is_file())


def _refuse_records(out: Path, target: Path) -> None:
    """Check the path as it is written too, since a record may itself be a link to another place."""
    written = Path(os.path.abspath(out))  # noqa: PTH100
    for part in (written, *written.parents, target, *target.parents):
        for kind, names in RECORDS.items():
            if part.name.lower() in names and any(_is_versioned(part.parent / name) for name in names):
                raise InputError(
                    f"Cannot write {out}: it is part of the {kind} in {part.parent}. Choose another file."
                )


def _is_versioned(path: Path) -> bool:
    """Tell evalkit's own record from another file of that name, such as an export called run.json."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return bool(VERSIONED_RECORD.match(file.read(100)))
    return False


def _is_same_file(target: Path, other: Path) -> bool:
    with suppress(OSError, ValueError):
        return target.samefile(other)
    return False


def _require_writable(out: Path, target: Path) -> None:
    nearest = next(parent for parent in target.parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write {out}: {nearest} is not a writable folder. Choose another place.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {out}: it is read-only. Choose another file.")


def _cannot_write(out: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {out}: {error.strerror}. Choose another place.")
