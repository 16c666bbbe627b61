"""Choose between a GPU and the CPU. The server under test often fills the GPUs."""

import torch

from evalkit.errors import Mention, ModelError

GIB = 2**30
WORKING_BYTES = 5 * GIB
"""Room for a batch, beside the weights."""


def choose_device(wanted: str, weight_bytes: int) -> tuple[torch.device, str]:
    """Return the device to listen on, and a phrase that names it and says why it was chosen."""
    if wanted == "cpu":
        return torch.device("cpu"), "cpu"
    needed = weight_bytes + WORKING_BYTES
    present = range(torch.cuda.device_count() if torch.cuda.is_available() else 0)
    asked = torch.device(wanted).index if wanted != "auto" else None
    free = {index: _free_bytes(index) for index in present if asked in (None, index)}
    best = max(free, key=free.__getitem__, default=None)
    if best is not None and free[best] >= needed:
        return torch.device("cuda", best), f"cuda:{best} ({torch.cuda.get_device_name(best)})"
    obstacle = (
        "no CUDA device"
        if best is None
        else f"cuda:{best} has {free[best] / GIB:.1f} GiB free, and the panel needs {needed / GIB:.1f}"
    )
    if wanted != "auto":
        raise ModelError(f"Cannot listen on {wanted}: {obstacle}. Use ", Mention("device", "cpu"), ".")
    return torch.device("cpu"), f"cpu ({obstacle})"


def batches_that_fit(device: torch.device) -> int:
    """Return how many batches fit in a GPU's free memory. Memory that torch holds unused counts as free."""
    kept = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return (_free_bytes(device.index) + kept) // WORKING_BYTES


def _free_bytes(index: int) -> int:
    try:
        return torch.cuda.mem_get_info(index)[0]
    except RuntimeError:  # A full GPU has no room even for the context that this question needs.
        return 0
