"""Find whether a model is on disk or can be downloaded. The hub is asked only for the sizes of files."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

from evalkit.errors import ModelError
from evalkit.listeners.packaged import PACKAGED, RESEMBLYZER_BYTES, place_of

OFFLINE = "It is not on disk, and HF_HUB_OFFLINE is set. Unset that variable to download it."
HUB_TIMEOUT_S = 10.0
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
INDEX_SUFFIX = ".index.json"

Finder = Callable[[str], Path | None]


@dataclass(frozen=True)
class ModelLocation:
    on_disk: bool
    weight_bytes: int
    """0 when the hub does not say, as for weights in several files."""


def locate(name: str, files: Sequence[str]) -> ModelLocation:
    """Find a model that needs `files` beside its weights. Raises ModelError when it cannot be had."""
    path = place_of(name) if name in PACKAGED else Path(name)
    if path.is_file():
        return ModelLocation(True, path.stat().st_size)
    if name in PACKAGED:  # Only Resemblyzer is fetched on first use.
        if constants.HF_HUB_OFFLINE:
            raise ModelError(OFFLINE)
        return ModelLocation(False, RESEMBLYZER_BYTES)
    if path.is_dir():
        return _on_disk(files, lambda file: path / file)
    try:
        return _on_disk(files, lambda file: _cached(name, file))
    except ModelError:
        return _on_hub(name, files)
    except errors.HFValidationError as error:
        raise ModelError(
            "It is not a file, a folder or the name of a model on the hub. Check its spelling."
        ) from error


def download_room() -> tuple[Path, int]:
    """Return the folder that downloads go to, and the bytes free there."""
    cache = Path(constants.HF_HUB_CACHE).absolute()
    return cache, shutil.disk_usage(next(place for place in (cache, *cache.parents) if place.exists())).free


def _cached(name: str, file: str) -> Path | None:
    path = try_to_load_from_cache(name, file)
    return Path(path) if isinstance(path, str) else None


def _on_disk(files: Sequence[str], finder: Finder) -> ModelLocation:
    def find(file: str) -> Path | None:
        return path if (path := finder(file)) and path.is_file() else None

    weights = _weight_files(find)
    present = {file: path for file in (*files, *weights) if (path := find(file))}
    if missing := [file for file in (*files, *weights) if file not in present]:
        raise ModelError(f"The folder lacks {', '.join(missing)}. Save the whole model to it again.")
    return ModelLocation(True, sum(present[file].stat().st_size for file in weights))


def _weight_files(find: Finder) -> list[str]:
    for file in WEIGHTS:
        if find(file):
            return [file]
        if index := find(file + INDEX_SUFFIX):
            try:
                return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
            except (ValueError, KeyError) as error:
                raise ModelError(f"{index} is damaged. Save the whole model again.") from error
    return [WEIGHTS[0]]


def _on_hub(name: str, files: Sequence[str]) -> ModelLocation:
    for file in files:
        if _hub_size(name, file) is None:
            raise ModelError(f"It is not on disk, and the hub has no {file} for it. Check its spelling.")
    for file in WEIGHTS:
        if (size := _hub_size(name, file)) is not None:
            return ModelLocation(False, size)
        if _hub_size(name, file + INDEX_SUFFIX) is not None:
            return ModelLocation(False, 0)
    raise ModelError("The hub has no PyTorch weights for it. Name a model that transformers can load.")


def _hub_size(name: str, file: str) -> int | None:
    """Return the size of a model's file on the hub, or None if it has no such file."""
    try:
        return get_hf_file_metadata(hf_hub_url(name, file), timeout=HUB_TIMEOUT_S).size or 0
    except errors.EntryNotFoundError:
        return None
    except errors.OfflineModeIsEnabled as error:
        raise ModelError(OFFLINE) from error
    except errors.HfHubHTTPError as error:
        raise ModelError(
            f"It is not on disk, and the hub answers HTTP {error.response.status_code}. Check its spelling. "
            "If it is private or gated, run `hf auth login`."
        ) from error
    except Exception as error:  # The hub's HTTP library, and so its errors, differ between its releases.
        raise ModelError(
            f"It is not on disk, and the hub cannot be reached ({type(error).__name__}). "
            "Check the connection, the proxy settings and HF_ENDPOINT."
        ) from error
