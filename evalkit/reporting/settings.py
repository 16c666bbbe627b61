"""What produced a run, as names and values."""

from collections.abc import Iterator, Mapping
from typing import Any


def flat_settings(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """One line per setting, and one per stage."""
    for key, value in settings.items():
        if key == "stages":
            yield from ((stage, ", ".join(map(" ".join, flat_settings(own)))) for stage, own in value.items())
        elif value is not None:
            yield key, str(value)
