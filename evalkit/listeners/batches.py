"""Batches of clips of similar length, which shrink when a shared GPU runs out of memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from operator import call
from typing import TypeVar

import numpy as np
import torch

from evalkit.errors import Mention, ModelError

SHORTEST_SAMPLES = 1_600

Item = TypeVar("Item")
Out = TypeVar("Out")


def by_length(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Yield batches of indices. Each is one item, or fits the budget when padded to its longest item.

    The longest come first, so that later batches fit the memory that earlier ones have freed.
    """
    order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        count = max(budget // sizes[order[start]], 1)
        yield order[start : start + count]
        start += count


def padded_on(device: torch.device, clips: Sequence[np.ndarray], length: int) -> torch.Tensor:
    """Pad the clips into one tensor on `device`. A GPU gets it through pinned memory, which torch reuses."""
    padded = torch.empty(len(clips), length, dtype=torch.float32, pin_memory=device.type == "cuda")
    for row, clip in zip(padded.numpy(), clips, strict=True):
        row[: len(clip)], row[len(clip) :] = clip, 0
    return padded.to(device, non_blocking=True)


def long_enough(clip: np.ndarray) -> np.ndarray:
    """Add silence to a clip that is too short for a phoneme model's convolutions."""
    return np.pad(clip, (0, max(SHORTEST_SAMPLES - len(clip), 0)))


def halves(sizes: Mapping[Item, float]) -> list[set[Item]]:
    """Split the items into two sets of nearly equal total size."""
    parts: list[dict[Item, float]] = [{}, {}]
    for item in sorted(sizes, key=sizes.__getitem__, reverse=True):
        min(parts, key=lambda part: sum(part.values()))[item] = sizes[item]
    return [set(part) for part in parts]


def side_by_side(jobs: Sequence[Callable[[], Out]]) -> list[Out]:
    """Run two jobs at a time, each on half of torch's threads, since many steps can use only one thread."""
    threads = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=(threads // 2,)) as pool:
            return list(pool.map(call, jobs))
    finally:
        torch.set_num_threads(threads)


@contextmanager
def reporting_a_full_gpu() -> Iterator[None]:
    """Turn running out of GPU memory into a ModelError, around work that cannot be made smaller."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelError(
            "The GPU has no memory left even for a single clip. Free some, or use ",
            Mention("device", "cpu"),
            ". What has been heard so far is kept.",
        ) from error


@dataclass
class Batcher:
    budget: int
    """How much a batch may hold, in the unit of the sizes. It stays halved after running out of memory."""

    @reporting_a_full_gpu()
    def map(
        self, work: Callable[[list[Item]], Sequence[Out]], items: Sequence[Item], sizes: Sequence[int]
    ) -> list[Out]:
        """Run `work` on batches of the items, and return its result for each, in the items' order."""
        done: dict[int, Out] = {}
        while remaining := [index for index in range(len(items)) if index not in done]:
            for places in by_length([sizes[index] for index in remaining], self.budget):
                batch = [remaining[place] for place in places]
                try:
                    done.update(zip(batch, work([items[index] for index in batch]), strict=True))
                except torch.OutOfMemoryError:
                    if len(batch) == 1:
                        raise
                    self.budget = len(batch) // 2 * sizes[batch[0]]
                    break
        return [done[index] for index in range(len(items))]
