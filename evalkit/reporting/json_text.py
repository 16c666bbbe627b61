"""Results as strict JSON."""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from typing import Any

from evalkit.links import FOR_LINKS, Linked
from evalkit.reporting.safe_text import printable_json


def to_data(value: Any) -> Any:
    """Convert a value to plain dicts and lists, with None for a number that JSON cannot hold."""
    if is_dataclass(value):
        names = (field.name for field in fields(value) if field.metadata != FOR_LINKS)
        return {name: to_data(getattr(value, name)) for name in names}
    if isinstance(value, Mapping):
        return {str(key): to_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_data(item) for item in value]
    if isinstance(value, float) and not isfinite(value):
        return None
    if isinstance(value, Linked):
        return str(value)
    return value


def with_conclusion(conclusion: str, result: Any) -> dict[str, Any]:
    """Return the keys of a result's JSON, with its conclusion first."""
    return {"conclusion": conclusion, **to_data(result)}


def to_json(value: Any, *, indent: int | None = 2, ascii_only: bool = False) -> str:
    return printable_json(json.dumps(to_data(value), indent=indent, ensure_ascii=ascii_only, allow_nan=False))
