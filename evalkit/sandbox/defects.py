"""Defects of the server, for parity and determinism to find. They leave every word intact."""

import hashlib
import secrets
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum

import numpy as np

from evalkit.sandbox.voice import RATE

SEAM_SAMPLES = 555
"""The samples that Qwen3-Omni's decoder leaves out at the end of a window."""
BATCH_WINDOW_S = 0.25
"""How long a request waits for others to join its batch."""
LEAK_SAMPLES = 3_840
LEAK_LEVEL = 0.02
LEAK_HZ = 100
RUN_NOISE_LEVEL = 0.01
"""The level of `run-noise`, relative to the clip's."""
SERVER_SEED = 42


class Defect(StrEnum):
    SEAM_SURPLUS = "seam-surplus"
    SEAM_LOSS = "seam-loss"
    BATCH_LEAK = "batch-leak"
    RUN_NOISE = "run-noise"
    ORDER_FIXED = "order-fixed"
    SEEDS_IGNORED = "seeds-ignored"
    UNSEEDED = "unseeded"


class Defects:
    """One server's defects, with the state that they keep between requests. With none, it changes nothing."""

    def __init__(self, kinds: Iterable[Defect | str] = ()) -> None:
        self._kinds = set(map(Defect, kinds))
        self._lock = threading.Lock()
        self._history = hashlib.sha256()
        self._in_flight: dict[object, list[int]] = {}

    def seed(self, asked: int, text: str) -> int:
        """Return the seed that decides a clip, given the one that the request asked for."""
        if Defect.UNSEEDED in self._kinds:
            return secrets.randbits(31)
        seed = SERVER_SEED if Defect.SEEDS_IGNORED in self._kinds else asked
        if Defect.ORDER_FIXED not in self._kinds:
            return seed
        with self._lock:  # As with a generator that the whole process shares, every request moves it on.
            self._history.update(ascii((seed, text)).encode())
            return int.from_bytes(self._history.digest()[:4])

    @contextmanager
    def batch(self, text: str) -> Iterator[list[int]]:
        """Hold a request in flight. Yield the length of its text, and of those that overlap with it."""
        request, lengths = object(), [len(text)]
        with self._lock:
            for other in self._in_flight.values():
                other.append(len(text))
                lengths.append(other[0])
            self._in_flight[request] = lengths
        try:
            if Defect.BATCH_LEAK in self._kinds:
                time.sleep(BATCH_WINDOW_S)
            yield lengths
        finally:
            with self._lock:
                del self._in_flight[request]

    def decoded(self, samples: np.ndarray, batch: Sequence[int]) -> np.ndarray:
        """Apply the vocoder's defects to a clip's float samples."""
        if Defect.BATCH_LEAK in self._kinds and len(samples) and max(batch) > batch[0]:
            padding = LEAK_LEVEL * np.sin(2 * np.pi * LEAK_HZ / RATE * np.arange(LEAK_SAMPLES))
            samples = np.concatenate([samples, padding])
        if Defect.RUN_NOISE in self._kinds and len(samples):
            return samples + np.random.default_rng().normal(0, RUN_NOISE_LEVEL * samples.std(), len(samples))
        return samples

    def at_seams(self, chunks: list[np.ndarray]) -> list[np.ndarray]:
        """Apply the defects at the seams to a stream's chunks."""
        if Defect.SEAM_LOSS in self._kinds:
            chunks = [chunk[:-SEAM_SAMPLES] for chunk in chunks[:-1]] + chunks[-1:]
        if Defect.SEAM_SURPLUS in self._kinds:
            chunks = [
                chunk if index % 2 else np.concatenate([chunk, chunk[-SEAM_SAMPLES:]])
                for index, chunk in enumerate(chunks)
            ]
        return chunks
