"""Asking a listener only for what the cache does not hold."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from evalkit.audio.speech import Speech
from evalkit.listeners.checkpoints import digest_files
from evalkit.listeners.panels import Asked
from evalkit.store.cache import Cache, digest
from evalkit.text.tokenized import TokenizedText

T = TypeVar("T")
Pair = tuple[Speech, TokenizedText]


class ReadingCache:
    def __init__(self, enabled: bool, versions: Mapping[str, str]) -> None:
        self._cache = Cache(enabled)
        self._versions = versions

    def once(self, kind: type[T], make: Callable[[], T], *depends_on: object) -> T:
        key = self._key(*depends_on)
        if (value := self._get(kind, key)) is None:
            value = make()
            self._put(kind, key, value)
        return value

    def ask(
        self,
        kind: type[T],
        read: Callable[[Sequence[Asked]], list[list[T]]],
        identity: Mapping[str, Any],
        pairs: Sequence[Pair],
    ) -> dict[Pair, T]:
        """A listener's readings: from the cache, or else from one pass over each clip."""
        keys = {
            (speech, text): self._key(identity, samples_digest(speech.samples), asdict(text))
            for speech, text in pairs
        }
        readings: dict[Pair, T] = {}
        unread: dict[Speech, list[TokenizedText]] = {}
        for (speech, text), key in keys.items():
            if (stored := self._get(kind, key)) is not None:
                readings[speech, text] = stored
            else:
                unread.setdefault(speech, []).append(text)
        for (speech, texts), own in zip(unread.items(), read(list(unread.items())), strict=True):
            for text, reading in zip(texts, own, strict=True):
                self._put(kind, keys[speech, text], reading)
                readings[speech, text] = reading
        return readings

    def _get(self, kind: type[T], key: str) -> T | None:
        stored = self._cache.get(key)
        return None if stored is None else _adapter(kind).validate_python(stored)

    def _put(self, kind: type[T], key: str, value: T) -> None:
        self._cache.put(key, _adapter(kind).dump_python(value))

    def _key(self, *parts: object) -> str:
        return digest(_code_digest(), self._versions, *parts)


def samples_digest(samples: np.ndarray) -> str:
    return hashlib.sha256(samples.data).hexdigest()


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


@cache
def _code_digest() -> str:
    """Readings depend on this code too, and an install from git changes it without a new version number."""
    root = Path(__file__).parents[1]
    files = [*root.glob("listeners/*.py"), *root.glob("listeners/data/*"), *root.glob("text/*.py")]
    return digest_files(sorted([*files, root / "readings.py"]))
