"""The pause that a text asks for."""

import re

_BREAK = re.compile(r"""<break\b[^<>]{0,40}?time\s*=\s*["']?(\d+(?:\.\d+)?)\s*(ms|s)""", re.IGNORECASE)


def pause(text: str) -> float:
    """Return the length of the longest SSML `<break>` in the text, or 0."""
    breaks = _BREAK.findall(text)
    return max((float(number) / (1000 if len(unit) == 2 else 1) for number, unit in breaks), default=0)
