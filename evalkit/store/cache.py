"""The readings cache: a JSON file for each key, which any number of processes may share."""

import hashlib
import json
import os
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any

from filelock import Timeout
from platformdirs import user_cache_path
from pydantic import ByteSize, TypeAdapter, ValidationError

from evalkit.errors import InputError, Mention
from evalkit.store.files import lock_for, write_atomically
from evalkit.store.json_bytes import decode, encode

SIZE_VARIABLE = "EVALKIT_CACHE_SIZE"
DEFAULT_SIZE = "1GB"
BLOCK_BYTES = 4096
"""Sizes are counted in whole blocks, as a disk stores small files."""
SHARE_AFTER_PRUNING = 0.8
"""Pruning lists every entry, so it makes room for many more at once."""
ENTRY_PATTERN = f"{'[0-9a-f]' * 2}/{'[0-9a-f]' * 64}.json"
"""Only files that match this are deleted, since the user may have chosen a folder that holds others."""
USAGE_FILE = ".usage"
"""A file whose length is the number of blocks in use, so that processes can add to it without a lock."""

_CANONICAL = json.JSONEncoder(sort_keys=True)


class CacheError(InputError):
    """The cache's folder cannot be written to."""


def digest(*parts: object) -> str:
    """Make a key from everything that a value depends on. The parts must be expressible as JSON."""
    return hashlib.sha256(_CANONICAL.encode(parts).encode()).hexdigest()


def short_digest(*parts: object) -> str:
    """Return the start of `digest`. Runs store these, so neither function may ever change."""
    return digest(*parts)[:16]


class Cache:
    """A cache of limited size, from which the least recently used entries are deleted first."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self.folder = Path(os.environ.get("EVALKIT_CACHE_DIR") or user_cache_path("evalkit"))
        self._max_blocks = _max_bytes() // BLOCK_BYTES
        self._usage = self.folder / USAGE_FILE

    def get(self, key: str) -> Any:
        """Return the stored value, or None. A damaged entry is a miss."""
        if not self.enabled:
            return None
        path = self._path(key)
        with suppress(OSError):  # A read-only cache still gives its entries.
            os.utime(path)
        try:
            return decode(path.read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        if not self.enabled:
            return
        path, data = self._path(key), encode(value)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
            self._count_and_prune(len(data))
        except OSError as error:
            raise CacheError(
                f"Cannot write to the cache {self.folder}: {error.strerror}. Set EVALKIT_CACHE_DIR "
                "to another folder, or pass ",
                Mention("cache", False),
                ".",
            ) from error

    def _count_and_prune(self, added_bytes: int) -> None:
        """Count a new entry. Prune if the cache is now too large, or has never been measured."""
        is_measured = self._usage.exists()
        with self._usage.open("ab", buffering=0) as usage:
            usage.write(bytes(_blocks(added_bytes)))
            if is_measured and usage.tell() <= self._max_blocks:
                return
        # If another process is pruning, it is left to do so.
        with suppress(Timeout), lock_for(self._usage).acquire(blocking=False):
            counted_before = self._usage.stat().st_size
            remaining = self._prune()
            added_meanwhile = self._usage.stat().st_size - counted_before
            os.truncate(self._usage, remaining + added_meanwhile)

    def _prune(self) -> int:
        """Delete the least recently used entries, and return the number of blocks that remain."""
        entries = []
        for path in self.folder.glob(ENTRY_PATTERN):
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime_ns, _blocks(status.st_size), path))
        used = sum(blocks for _, blocks, _ in entries)
        for _, blocks, path in sorted(entries):
            if used <= self._max_blocks * SHARE_AFTER_PRUNING:
                break
            with suppress(OSError):  # In a shared folder, an entry may belong to another user.
                path.unlink()
            used -= blocks
        return used

    def _path(self, key: str) -> Path:
        return self.folder.joinpath(key[:2], f"{key}.json")


def _blocks(size_bytes: int) -> int:
    return ceil(size_bytes / BLOCK_BYTES)


def _max_bytes() -> int:
    written = os.environ.get(SIZE_VARIABLE) or DEFAULT_SIZE
    try:
        return TypeAdapter(ByteSize).validate_python(written)
    except ValidationError as error:
        raise InputError(f"{SIZE_VARIABLE} is {written!r}. Give a size such as 500MB or 2GB.") from error
