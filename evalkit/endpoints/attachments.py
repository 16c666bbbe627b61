"""Media in a request. The request that is stored names each file, and the one that is sent holds it."""

import base64
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from evalkit.audio.wav import read_audio, to_pcm16
from evalkit.endpoints.replies import DEFAULT_RATE
from evalkit.inputs.media import MEDIA_TYPES
from evalkit.records import Medium
from evalkit.store.media import MediaStore

Form = Literal["data URL", "untyped data URL", "base64", "base64 PCM", "path"]


def attachment(medium: Medium, form: Form = "data URL") -> dict[str, str]:
    return {"$media": medium.file, "as": form}


def attached(request: Mapping[str, Any], media: MediaStore) -> dict[str, Any]:
    """Replace each reference to a file with its content, or its path, to make the request that is sent."""

    def content(file: str, form: str) -> Any:
        data = media.read(file)
        if form == "path":
            return media.path(file).absolute()
        if form == "base64 PCM":
            return base64.b64encode(pcm_frames(data)).decode()
        media_type = MEDIA_TYPES[PurePosixPath(file).suffix] if form == "data URL" else ""
        return ("" if form == "base64" else f"data:{media_type};base64,") + base64.b64encode(data).decode()

    return dict(_replaced(request, content))


def pcm_frames(file: bytes) -> bytes:
    """Convert an audio file to what a realtime session takes: 16-bit mono at 24 kHz, with no header."""
    from evalkit.audio.speech import at_rate  # SciPy is slow to import.

    audio = read_audio(file)
    return to_pcm16(at_rate(audio.samples, audio.rate, DEFAULT_RATE)).astype("<i2").tobytes()


def attached_files(request: Mapping[str, Any] | None) -> list[str]:
    files: list[str] = []
    _replaced(request, lambda file, _: files.append(file))
    return files


def _replaced(value: Any, content: Callable[[str, str], Any]) -> Any:
    if isinstance(value, list):
        return [_replaced(item, content) for item in value]
    if not isinstance(value, Mapping):
        return value
    if value.keys() == {"$media", "as"}:
        return content(str(value["$media"]), value["as"])
    return {key: _replaced(inner, content) for key, inner in value.items()}
