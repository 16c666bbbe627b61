"""Pronunciations from the espeak-ng library, which is loaded when it is first used."""

import logging
import threading
from functools import cache
from typing import Any

from evalkit.errors import ModelError
from evalkit.text.phones import Phones, split_phones

DEFAULT_VOICE = "en-us"
MISSING_ESPEAK = (
    "The espeak-ng library was not found. Install it (`apt-get install espeak-ng`, or with brew), "
    "or set PHONEMIZER_ESPEAK_LIBRARY to its path."
)

# A backend that two threads share mixes their phonemes without any error.
_LOCK = threading.Lock()


def espeak_version() -> str:
    """Return the version of the espeak-ng library, or raise ModelError if it is not installed."""
    with _LOCK:
        return ".".join(map(str, _backend(DEFAULT_VOICE, False).version()))


def espeak_phones(text: str, voice: str = DEFAULT_VOICE) -> Phones:
    """Pronounce a word, or running text with its weak forms and linking, in English phones."""
    return split_phones(espeak_ipa(text, voice, between_phones=" "))


def espeak_ipa(text: str, voice: str, *, heard: bool = False, between_phones: str = "") -> str:
    """Return espeak's IPA, with no stress marks and no flags where it switches to another language.

    Pass `heard` for text from a transcript. One odd character can corrupt all later output of a backend, so
    transcripts get backends of their own.
    """
    from phonemizer.separator import Separator

    separator = Separator(phone=between_phones, word=" | ")
    with _LOCK:
        return " ".join(_backend(voice, heard).phonemize([text], separator, strip=True))


@cache
def _backend(voice: str, heard: bool) -> Any:
    from phonemizer.backend import EspeakBackend

    quiet = logging.getLogger("evalkit.espeak")
    quiet.setLevel(logging.ERROR)
    try:
        return EspeakBackend(voice, language_switch="remove-flags", logger=quiet)
    except (RuntimeError, OSError) as error:
        raise ModelError(MISSING_ESPEAK) from error
