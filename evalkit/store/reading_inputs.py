"""Whether a stored reading is still of its sample, whose row a person may have edited since."""

import hashlib
import html
import json
import re
from collections.abc import Mapping
from typing import Any

from evalkit.records import Sample

INPUTS_KEY = "inputs"
DIGEST_CHARACTERS = 16

_TAG_OR_LATEX = re.compile(r"[<\\]|\$.*\$|[_^]\{", re.DOTALL)


def inputs_digest(sample: Sample) -> str:
    """Of all that a reading depends on. Runs store it, so it must never change."""
    inputs = [sample.audio_sha256, sample.text, sample.language, sample.pronunciations, sample.talker_fault]
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:DIGEST_CHARACTERS]


def is_reading_of(row: Mapping[str, Any], sample: Sample) -> bool:
    if INPUTS_KEY in row:
        return bool(row[INPUTS_KEY] == inputs_digest(sample))
    return not isinstance(row.get("text"), str) or _came_from(row["text"], sample.text or "")


def _came_from(spoken: str, written: str) -> bool:
    """The first release recorded only the text without its markup, and read tags and LaTeX in another way."""
    if spoken == written:
        return True
    from evalkit.text.markup import plain

    if spoken in (plain(written), plain(written, keep_tags=True)):
        return True
    letters = iter(html.unescape(written))
    in_order = all(letter in letters for letter in spoken if letter.isascii() and letter.isalnum())
    return in_order and bool(_TAG_OR_LATEX.search(written))
