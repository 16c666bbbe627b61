"""Load a model through transformers, if evalkit has no forward pass of its own for the architecture."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from huggingface_hub import utils as hub
from transformers import AutoFeatureExtractor
from transformers.utils import logging

from evalkit.listeners.checkpoints import Checkpoint, loading, require_weights

NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


def load_pretrained(kind: Any, checkpoint: Checkpoint, unused: tuple[str, ...] = ()) -> tuple[Any, Any]:
    """Load a model of class `kind` in float32, with its feature extractor.

    It is refused if a weight would be left random. Names that start with one of `unused` may be absent.
    """
    name, revision = checkpoint.name, checkpoint.hub_revision
    with loading(name), _without_warnings(), _without_weight_bars(), _without_conversion():
        extractor = AutoFeatureExtractor.from_pretrained(name, revision=revision)
        model, report = kind.from_pretrained(
            name, revision=revision, output_loading_info=True, dtype=torch.float32
        )
    require_weights(name, (key for key in report["missing_keys"] if not key.startswith(unused)))
    return model.eval(), extractor


@contextmanager
def _without_warnings() -> Iterator[None]:
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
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
