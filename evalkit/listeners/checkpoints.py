"""Find a model on the hub or on disk, and identify the exact version of it.

The hub's libraries are imported only when they are needed, so that a judged run opens quickly.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from evalkit.errors import EvalkitError, ModelError
from evalkit.listeners.packaged import weights_file
from evalkit.listeners.panels import OWN_HEAD
from evalkit.wording import some_of

MODEL_FILES = ("*.json", "*.safetensors", "*.bin")
HEADS = Path(__file__).parent / "phonemes" / "data"
HEAD_MARK = "+head."
BASE_WEIGHTS_BYTES = 377_607_901
BASE_WEIGHTS_DIGEST = "40e703c63c450360fe7791479d037ab9c9a37c3b"
TRAINING_ONLY = ("masked_spec_embed", "num_batches_tracked")
"""Published checkpoints often lack these, and no reading depends on them."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A hub name, a folder, a `.pt` file or a packaged model."""
    revision: str
    """The hub's commit, or a digest of the files."""

    @property
    def hub_revision(self) -> str:
        """Return the revision for `from_pretrained`, so that all files come from the recorded commit."""
        return "main" if Path(self.name).exists() else self.revision

    def file(self, name: str) -> Path:
        """Return the path of one of the model's files, which is downloaded if need be."""
        if Path(self.name).is_dir():
            return Path(self.name, name)
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(self.name, name, revision=self.revision))

    def has(self, name: str) -> bool:
        from huggingface_hub.errors import EntryNotFoundError

        with suppress(EntryNotFoundError):
            return self.file(name).is_file()
        return False


def find(name: str) -> Checkpoint:
    path = weights_file(name)
    if path.is_file():
        return Checkpoint(name, digest_files([path]))
    if (path / "config.json").is_file():
        return Checkpoint(name, digest_files(sorted(f for kind in MODEL_FILES for f in path.glob(kind))))
    if path.is_dir():
        raise ModelError(f"cannot load {name}: the folder has no config.json.")
    from huggingface_hub import hf_hub_download

    with loading(name):
        return Checkpoint(name, Path(hf_hub_download(name, "config.json")).parent.name)


def require_weights(name: str, missing: Iterable[str]) -> None:
    """Refuse the model `name` if its checkpoint is `missing` a weight that listening needs."""
    if needed := sorted(key for key in missing if not key.endswith(TRAINING_ONLY)):
        raise ModelError(
            f"cannot load {name}: it has no weights for {some_of(needed)}, so it is incomplete or is "
            "another kind of model."
        )


def is_base_of_head(name: str) -> bool:
    """Tell whether evalkit's phoneme head was trained on this model, going by its hub name or its weights."""
    weights = Path(name) / "model.safetensors"
    if weights.is_file() and weights.stat().st_size == BASE_WEIGHTS_BYTES:
        return digest_files([weights]) == BASE_WEIGHTS_DIGEST
    return name == OWN_HEAD


def head_revision() -> str:
    """Return the suffix that identifies evalkit's phoneme head in the revision of its base model."""
    return HEAD_MARK + _digest_of_weights(HEADS)


@cache
def _digest_of_weights(folder: Path) -> str:
    return digest_files(sorted(folder.glob("*.safetensors")))[:12]


def digest_files(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn any failure to load the model `name` into one message."""
    try:
        yield
    except EvalkitError:
        raise
    except Exception as error:
        cause = str(error).strip().split("\n")[0].rstrip(".") or type(error).__name__
        raise ModelError(f"cannot load {name}: {cause}.") from error
