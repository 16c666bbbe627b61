"""Read a checkpoint's settings and tensors from its files, without transformers, which is slow to import."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

import torch
from safetensors import safe_open
from torch import Tensor

from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import Checkpoint, loading, require_weights

WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
"""The layouts that transformers saves, in the order in which it prefers them."""


class Stored(NamedTuple):
    size: int
    read: Callable[[], Tensor]


@dataclass(frozen=True)
class Weights:
    """A model's tensors by name. Each is read on demand, so that the file is never all in memory."""

    checkpoint: Checkpoint
    config: Mapping[str, Any]
    tensors: Mapping[str, Stored]

    def __contains__(self, name: str) -> bool:
        return name in self.tensors

    def __getitem__(self, name: str) -> Tensor:
        require_weights(self.checkpoint.name, [] if name in self else [name])
        return self.tensors[name].read()

    @cached_property
    def size(self) -> int:
        """The number of parameters."""
        return sum(stored.size for stored in self.tensors.values())

    @property
    def gpu_bytes(self) -> int:
        """The memory that they take in float16."""
        return 2 * self.size

    def renamed(self, replacements: Iterable[tuple[str, str]]) -> "Weights":
        """Return these weights with each (old, new) text replacement applied to their names, in order."""
        tensors = self.tensors
        for old, new in replacements:
            tensors = {name.replace(old, new): stored for name, stored in tensors.items()}
        return replace(self, tensors=tensors)


def read_settings(checkpoint: Checkpoint, file: str = "config.json") -> dict[str, Any]:
    with loading(checkpoint.name):
        return json.loads(checkpoint.file(file).read_bytes())


def open_weights(checkpoint: Checkpoint) -> Weights:
    """Open a model that transformers saved, on the hub or in a folder."""
    config = read_settings(checkpoint)
    if "quantization_config" in config:
        raise ModelError(
            f"cannot use {checkpoint.name}: it is quantized. Name the model that it was made from."
        )
    with loading(checkpoint.name):
        first = next(filter(checkpoint.has, WEIGHT_FILES), WEIGHT_FILES[0])
        is_index = first.endswith(".json")
        files = set(read_settings(checkpoint, first)["weight_map"].values()) if is_index else {first}
        tensors = {name: one for file in files for name, one in _tensors_in(checkpoint.file(file)).items()}
    return Weights(checkpoint, config, tensors)


def load_pickled(path: Path) -> Any:
    return torch.load(path, map_location="cpu", weights_only=True, mmap=is_zipfile(path))


def as_stored(tensors: Mapping[str, Tensor]) -> dict[str, Stored]:
    return {name: Stored(tensor.numel(), tensor.detach) for name, tensor in tensors.items()}


def _tensors_in(path: Path) -> dict[str, Stored]:
    if path.suffix != ".safetensors":
        return as_stored(load_pickled(path))
    with safe_open(path, "pt") as file:
        sizes = {name: prod(file.get_slice(name).get_shape()) for name in file.offset_keys()}
    return {name: Stored(size, partial(_read_tensor, path, name)) for name, size in sizes.items()}


def _read_tensor(path: Path, name: str) -> Tensor:
    """Map the file anew for each tensor, since all that has been read stays in memory while a map lives."""
    with safe_open(path, "pt") as file:
        return file.get_tensor(name)
