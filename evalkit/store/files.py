"""Write files so that a killed process, or a second one, leaves them whole."""

import errno
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from evalkit.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def lock_for(path: Path) -> FileLock:
    """Return a lock on `path` between threads and processes. The system frees it when its holder dies."""
    return FileLock(path.with_name(f".{path.name}.lock"))


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file, so that readers see all of the old or the new content. It keeps its permissions."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            file.write(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = " What was saved is kept: make room, and resume." if error.errno in NO_ROOM else ""
        raise InputError(f"Cannot write to {path}: {error.strerror}.{fix}") from error
