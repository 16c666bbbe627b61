"""The ways to say an English word: espeak-ng in two accents, and every reading in CMUdict."""

import logging
import threading
from functools import cache, lru_cache
from typing import Any

from evalkit.errors import ModelError
from evalkit.text.english.dictionary import entries
from evalkit.text.phones import Phones, from_arpabet, split_phones

ACCENTS = ("en-us", "en-gb")
MISSING_ESPEAK = (
    "The espeak-ng library was not found. Install it (`apt-get install espeak-ng`, or with brew), "
    "or set PHONEMIZER_ESPEAK_LIBRARY to its path."
)

# A backend that two threads share mixes their phonemes without any error.
_LOCK = threading.Lock()


def espeak_version() -> str:
    """The version of the espeak-ng library. Raises ModelError when there is none."""
    with _LOCK:
        return ".".join(map(str, _backend(ACCENTS[0], False).version()))


@lru_cache(maxsize=50_000)
def pronounce(word: str, *, heard: bool = False) -> tuple[Phones, ...]:
    """The pronunciations of one plain word, American first; none when it cannot be said.

    Pass `heard` for a word from a transcript. One odd character can corrupt all later output of an espeak
    backend, so transcripts never reach the backends that make references.
    """
    american, british = (_espeak(word, accent, heard) for accent in ACCENTS)
    listed = [
        tuple(phone for symbol in entry.split() for phone in from_arpabet(symbol)) for entry in entries(word)
    ]
    return tuple(dict.fromkeys(phones for phones in (american, *listed, british) if phones))


def pronounce_sentence(text: str, accent: str = ACCENTS[0]) -> Phones:
    """One pronunciation of running text, with its weak forms and linking."""
    return _espeak(text, accent, False)


def in_dictionary(word: str) -> bool:
    return bool(entries(word))


def _espeak(text: str, accent: str, heard: bool) -> Phones:
    from phonemizer.separator import Separator

    with _LOCK:
        lines = _backend(accent, heard).phonemize([text], Separator(phone=" ", word=" | "), strip=True)
    return split_phones(" ".join(lines))


@cache
def _backend(accent: str, heard: bool) -> Any:
    from phonemizer.backend import EspeakBackend

    quiet = logging.getLogger("evalkit.espeak")
    quiet.setLevel(logging.ERROR)
    try:
        return EspeakBackend(accent, language_switch="remove-flags", logger=quiet)
    except (RuntimeError, OSError) as error:
        raise ModelError(MISSING_ESPEAK) from error
