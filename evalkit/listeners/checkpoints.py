"""Find a model on the hub or on disk, and identify the exact version of it.

The hub's libraries are imported only when they are needed, so that a judged run opens quickly.
"""

import hashlib
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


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


def load_pretrained(kind: Any, checkpoint: Checkpoint, unused: tuple[str, ...] = (), **options: Any) -> Any:
    """Load a transformers model of class `kind`, and refuse it if any weight would be left random.

    Weights whose names start with one of `unused` may be absent. Tied weights never count as absent.
    """
    with _without_conversion():
        model, report = kind.from_pretrained(
            checkpoint.name, revision=checkpoint.hub_revision, output_loading_info=True, **options
        )
    require_weights(checkpoint.name, (key for key in report["missing_keys"] if not key.startswith(unused)))
    return model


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
    return HEAD_MARK + digest_files(sorted(HEADS.glob("*.safetensors")))[:12]


def digest_files(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:40]


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Keep transformers' warnings and bars off the screen, and turn any failure to load into one message."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        with _without_weight_bars():
            yield
    except EvalkitError:
        raise
    except Exception as error:
        cause = str(error).strip().split("\n")[0].rstrip(".") or type(error).__name__
        raise ModelError(f"cannot load {name}: {cause}.") from error
    finally:
        logging.set_verbosity(verbosity)


@contextmanager
def _without_conversion() -> Iterator[None]:
    """Keep transformers from downloading a second, safetensors copy of a model that has only `.bin` files."""
    before = os.environ.get(NO_CONVERSION)
    os.environ[NO_CONVERSION] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(NO_CONVERSION, None)
        else:
            os.environ[NO_CONVERSION] = before


@contextmanager
def _without_weight_bars() -> Iterator[None]:
    """Hide transformers' progress bars. Its switch also affects the hub's, which a download should keep."""
    from huggingface_hub import utils as hub
    from transformers.utils import logging

    if not logging.is_progress_bar_enabled():
        yield
        return
    restore_hub = hub.disable_progress_bars if hub.are_progress_bars_disabled() else hub.enable_progress_bars

    def switch(turn: Callable[[], None]) -> None:
        with warnings.catch_warnings(action="ignore"):  # The hub objects if the environment has set its bars.
            turn()
            restore_hub()

    switch(logging.disable_progress_bar)
    try:
        yield
    finally:
        switch(logging.enable_progress_bar)
