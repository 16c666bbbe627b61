"""Replace the `mandarin` keys that earlier releases stored by language codes."""

from collections.abc import Mapping
from typing import Any

MANDARIN = "zh"


def reading_with_language(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give a Mandarin phoneme reading its `language`. Any other was decided like the default language."""
    phonemes = row.get("phonemes")
    if isinstance(phonemes, dict) and phonemes.get("mandarin"):
        return {**row, "phonemes": phonemes | {"language": MANDARIN}}
    return row


def calibration_with_languages(stored: Any) -> Any:
    """Turn a calibration's JSON of format 1 or 2 into format 3. Anything else is left for its reader.

    Where those formats had no weights for Mandarin, Whisper alone judged it.
    """
    if not isinstance(stored, Mapping) or stored.get("format_version", 2) not in (1, 2):
        return stored
    mandarin = stored.get("mandarin") or {"whisper_only": stored.get("whisper_only")}
    return {"languages": {MANDARIN: mandarin}, **stored, "format_version": 3}
