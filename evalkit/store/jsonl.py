"""Append-only JSON Lines that several processes may write, and that survive a kill in mid-line."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

from evalkit.errors import InputError
from evalkit.store.files import lock_for
from evalkit.store.json_bytes import decode, encode

Row = dict[str, Any]
_Kept = TypeVar("_Kept")
MARK_BYTES = 256


class DamagedLineError(InputError):
    """A line before the last is not a row."""


def append(path: Path, *rows: Mapping[str, Any]) -> None:
    with lock_for(path):
        append_unlocked(path, *rows)


def append_unlocked(path: Path, *rows: Mapping[str, Any]) -> None:
    """Append rows. A last line that was cut short is removed first, so that any reader can open the file."""
    lines = b"".join(map(encode, rows))
    with path.open("a+b") as file:
        _mend_last_line(file)
        file.write(lines)


def read(path: Path) -> list[Row]:
    """Return every whole row, or none if the file is absent. Damage before the last line is an error."""
    return [row for row, _, _ in scan(path)]


def torn_line(path: Path) -> bytes:
    """Return the last line if it was cut short, or else nothing. Readers skip it, and `append` removes it."""
    last = path.read_bytes().rpartition(b"\n")[2].strip() if path.exists() else b""
    return last if _parse(last) is None else b""


def whole_rows(path: Path) -> Iterator[Row]:
    """Yield the rows that can still be read, from a file whose rows can be made again."""
    with suppress(OSError), path.open("rb") as file:
        yield from filter(None, map(_parse, file))


def scan(path: Path, offset: int = 0) -> Iterator[tuple[Row, int, int]]:
    """Yield the whole rows from a byte offset on, each with the offsets of its start and end."""
    if not path.exists():
        return
    with path.open("rb") as file:
        file.seek(offset)
        for line in file:
            row = _parse(line)
            if row is not None:
                yield row, offset, offset + len(line)
            elif not line.endswith(b"\n"):
                break
            elif line.strip():
                number = path.read_bytes()[:offset].count(b"\n") + 1
                raise DamagedLineError(f"{path}, line {number}: not a JSON object. Fix or delete that line.")
            offset += len(line)


def read_at(path: Path, starts: Iterable[int]) -> Iterator[Row]:
    """Yield the rows that `scan` found at these offsets."""
    with path.open("rb") as file:
        for start in starts:
            file.seek(start)
            yield decode(file.readline())


class Follower(Generic[_Kept]):
    """A collection that each row of a growing file is added to once. For one thread at a time.

    A file that was edited or replaced, rather than added to, is read again from its start.
    """

    def __init__(
        self, path: Path, empty: Callable[[], _Kept], add: Callable[[_Kept, Row, int], None]
    ) -> None:
        self._path, self._empty, self._add = path, empty, add
        self._kept = empty()
        self._offset = 0
        self._stamp = (0, 0, 0)
        self._mark = b""

    def follow(self) -> _Kept:
        """Add the file's new rows, and return the collection. Copy it before you change it."""
        stamp = self._stamp_now()
        if stamp == self._stamp:
            return self._kept
        if stamp[0] != self._stamp[0] or stamp[1] <= self._stamp[1] or self._mark_now() != self._mark:
            self._kept, self._offset = self._empty(), 0
        try:
            for row, start, end in scan(self._path, self._offset):
                self._add(self._kept, row, start)
                self._offset = end
        except BaseException:
            self._stamp = (-1, 0, 0)  # The next call starts again.
            raise
        self._stamp, self._mark = stamp, self._mark_now()
        return self._kept

    def _stamp_now(self) -> tuple[int, int, int]:
        try:
            status = self._path.stat()
        except FileNotFoundError:
            return 0, 0, 0
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _mark_now(self) -> bytes:
        """Return the last bytes that were read. An edit before them would move them."""
        if not self._offset:
            return b""
        with self._path.open("rb") as file:
            return file.read(self._offset - file.seek(max(self._offset - MARK_BYTES, 0)))


def _parse(line: bytes) -> Row | None:
    try:
        row = decode(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def _mend_last_line(file: BinaryIO) -> None:
    if file.seek(0, os.SEEK_END) == 0:
        return
    file.seek(-1, os.SEEK_END)
    if file.read(1) == b"\n":
        return
    file.seek(0)
    data = file.read()
    start = data.rfind(b"\n") + 1
    if _parse(data[start:]) is None:
        file.truncate(start)
    else:
        file.write(b"\n")
