"""What `evalkit doctor` asks of torch. Importing this module fails where the listeners' libraries would."""

import shutil

import torch
import torchaudio
import transformers

from evalkit.errors import Mention
from evalkit.listeners.device import choose_device


def library_versions() -> dict[str, str]:
    return {library.__name__: str(library.__version__) for library in (torch, torchaudio, transformers)}


def device_report(wanted: str, weight_bytes: int) -> tuple[str, str | None]:
    """Say where the panel would listen, and how to use a GPU that is present but would go unused."""
    device, phrase = choose_device(wanted, weight_bytes)
    if device.type != "cpu" or wanted == "cpu":
        return phrase, None
    if torch.cuda.is_available():
        no_judge = Mention("judge", False)
        return phrase, f"Free some GPU memory, or collect with {no_judge} and judge when the server stops."
    if shutil.which("nvidia-smi") is None:
        return phrase, None
    if torch.version.cuda is None:
        return phrase, "An NVIDIA driver is installed, but this torch has no CUDA. Install a CUDA build."
    return phrase, (
        "An NVIDIA driver is installed, but torch finds no GPU. Check CUDA_VISIBLE_DEVICES, and that "
        f"nvidia-smi lists a GPU and supports CUDA {torch.version.cuda}."
    )
