"""Encode and decode stored JSON.

pydantic's codec is several times as fast as the standard library's. It refuses text with half a surrogate
pair, as in a file name that is not valid UTF-8, so the standard library takes over for that.
"""

import json
from typing import Any

from pydantic_core import PydanticSerializationError, from_json, to_json


def encode(value: Any, indent: int | None = None) -> bytes:
    """Return a value as UTF-8 JSON, with a newline at the end."""
    try:
        return to_json(value, indent=indent) + b"\n"
    except PydanticSerializationError:
        text = json.dumps(value, ensure_ascii=False, indent=indent) + "\n"
        return text.encode("utf-8", "backslashreplace")


def decode(data: bytes) -> Any:
    """Parse JSON. Raises ValueError if it is not valid."""
    try:
        return from_json(data)
    except ValueError:
        return json.loads(data)
