"""Batches of clips of similar length, which shrink when a shared GPU runs out of memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike

from evalkit.audio.speech import Speech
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


def on_device(device: torch.device, values: ArrayLike) -> torch.Tensor:
    """Send a few numbers to the device, without waiting for a GPU to finish its work."""
    return torch.as_tensor(np.asarray(values)).to(device, non_blocking=True)


def long_enough(speech: Speech) -> Speech:
    """Add silence to a clip that is too short for a phoneme model's convolutions."""
    lacking = SHORTEST_SAMPLES - len(speech.samples)
    return Speech(np.pad(speech.samples, (0, lacking)), speech.offset_s) if lacking > 0 else speech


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
