"""Write files so that a killed process, or a second one, leaves them whole."""

import errno
import hashlib
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from filelock import FileLock

from evalkit.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
BLOCK_BYTES = 2**18

Content: TypeAlias = bytes | IO[bytes]
"""Bytes, or a seekable file that holds them, so that a long recording need not be in memory."""


def blocks_of(content: Content) -> Iterator[bytes]:
    """Yield the whole content from its start."""
    if isinstance(content, bytes):
        yield content
    else:
        content.seek(0)
        while block := content.read(BLOCK_BYTES):
            yield block


def sha256_of(content: Content) -> str:
    digest = hashlib.sha256()
    for block in blocks_of(content):
        digest.update(block)
    return digest.hexdigest()


def lock_for(path: Path) -> FileLock:
    """Return a lock on `path` between threads and processes. The system frees it when its holder dies."""
    return FileLock(path.with_name(f".{path.name}.lock"))


def write_atomically(path: Path, data: Content) -> None:
    """Replace a file, so that readers see all of the old or the new content. It keeps its permissions."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            file.writelines(blocks_of(data))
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
