"""The readings cache: a JSON file for each key, which any number of processes may share."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import Timeout
from platformdirs import user_cache_path

from evalkit.errors import InputError
from evalkit.store.files import lock_for, write_atomically


def digest(*parts: object) -> str:
    """A key for everything that a value depends on. The parts must be expressible as JSON."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self.folder = Path(os.environ.get("EVALKIT_CACHE_DIR") or user_cache_path("evalkit"))

    def get(self, key: str) -> Any:
        """The stored value, or None. A damaged entry is a miss."""
        try:
            return json.loads(self._path(key).read_bytes()) if self.enabled else None
        except (OSError, ValueError):
            return None

    def put(self, key: str, value: object) -> None:
        if self.enabled:
            with self._writing(key):
                write_atomically(self._path(key), json.dumps(value).encode())

    @contextmanager
    def making(self, key: str, on_waiting: Callable[[], None]) -> Iterator[None]:
        """Keep other processes from making the same costly value at the same time."""
        if not self.enabled or self.get(key) is not None:
            yield
            return
        lock = lock_for(self._path(key))
        with self._writing(key):
            try:
                lock.acquire(blocking=False)
            except Timeout:
                on_waiting()
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _writing(self, key: str) -> Iterator[None]:
        try:
            self._path(key).parent.mkdir(parents=True, exist_ok=True)
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to the cache {self.folder}: {error.strerror}. "
                "Set EVALKIT_CACHE_DIR to another folder, or pass --no-cache."
            ) from error

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.json"
