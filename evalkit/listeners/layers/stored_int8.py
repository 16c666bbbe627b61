"""Keep a model's int8 weights on disk, beside the hub's models, since rounding them takes seconds."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from evalkit.listeners.checkpoints import digest_files
from evalkit.listeners.layers.linear import Rounded, rounded_weights
from evalkit.listeners.packaged import assets_folder
from evalkit.listeners.weights import Weights
from evalkit.store.files import write_atomically

FEWEST_PARAMETERS = 30_000_000
"""A smaller model is rounded too quickly to be worth the room."""


def int8_weights(weights: Weights, name: str, read: Callable[[], Tensor]) -> Rounded:
    """Return the rounded weights of the layer `name`, whose own weights `read` gives.

    A file that is missing, damaged, or made by other code is made again. If it cannot be written, the next
    start only takes as long as this one.
    """
    if weights.size < FEWEST_PARAMETERS:
        return rounded_weights(read())
    path = assets_folder() / "int8" / weights.checkpoint.revision / f"{name}.safetensors"
    with suppress(OSError, SafetensorError), safe_open(path, "pt") as file:
        if file.metadata() == _made_by():
            return Rounded(*map(file.get_tensor, Rounded._fields))
    rounded = rounded_weights(read())
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, save(rounded._asdict(), _made_by()))
    return rounded


@cache
def _made_by() -> dict[str, str]:
    """Identify the code that arranges the weights and rounds them."""
    return {"code": digest_files([Path(__file__).with_name(name) for name in ("builder.py", "linear.py")])}
