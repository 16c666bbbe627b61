"""A log of the user's files that a piece of work has read.

Each reader adds its file here. The writer of outputs refuses to replace those files, and a run records them.
A log ends with its work, so that a file which a notebook read an hour ago can be written now.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

ReadLog = dict[Path, str | None]
"""Each file's absolute path, and what the user should know about how it was read."""

_OPEN_LOGS: ContextVar[tuple[ReadLog, ...]] = ContextVar("open_logs", default=())


@contextmanager
def read_log() -> Iterator[ReadLog]:
    """Log the files that are read within the block. Enclosing logs record them too."""
    log: ReadLog = {}
    token = _OPEN_LOGS.set((*_OPEN_LOGS.get(), log))
    try:
        yield log
    finally:
        _OPEN_LOGS.reset(token)


def log_read(path: Path | str, note: str | None = None) -> None:
    """Add a file to every open log."""
    for log in _OPEN_LOGS.get():
        log[Path(path).absolute()] = note


def files_read() -> list[Path]:
    """List the files in the outermost open log, which is the command's."""
    logs = _OPEN_LOGS.get()
    return list(logs[0]) if logs else []


def notes_of(log: ReadLog) -> tuple[str, ...]:
    """List the notes that the readers left."""
    return tuple(filter(None, log.values()))
