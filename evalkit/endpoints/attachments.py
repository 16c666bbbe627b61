"""Media in a request. The request that is stored names each file, and the one that is sent holds it."""

import base64
from collections.abc import Callable, Mapping
from pathlib import PurePosixPath
from typing import Any, Literal

from evalkit.inputs.media import MEDIA_TYPES
from evalkit.records import Medium
from evalkit.store.media import MediaStore

Form = Literal["data URL", "untyped data URL", "base64", "path"]


def attachment(medium: Medium, form: Form = "data URL") -> dict[str, str]:
    return {"$media": medium.file, "as": form}


def attached(request: Mapping[str, Any], media: MediaStore) -> dict[str, Any]:
    """Replace each reference to a file with its content, or its path, to make the request that is sent."""

    def content(file: str, form: str) -> Any:
        data = media.read(file)
        if form == "path":
            return media.path(file).absolute()
        media_type = MEDIA_TYPES[PurePosixPath(file).suffix] if form == "data URL" else ""
        return ("" if form == "base64" else f"data:{media_type};base64,") + base64.b64encode(data).decode()

    return dict(_replaced(request, content))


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
