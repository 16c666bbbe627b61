"""Guessing Whisper's next tokens, so that one pass can check several. Guesses never change a result."""

import string
from collections.abc import Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding
    from whisper.tokenizer import Tokenizer

CONTEXT_TOKENS = 3
LONGEST_LOOP = 12
_NO_SOUND = (string.punctuation + " ").encode()


def as_whisper_writes(text: str) -> str:
    """Add a leading space, a capital and a full stop, as Whisper would in a script that has them."""
    text = text.lower() if text.isupper() else text
    spaced = text[:1] < "\u2e80" or text[:1] >= "\uac00"
    return " " * spaced + text[:1].upper() + text[1:] + "." * (spaced and text[-1:].isalnum())


class Draft:
    """A text that a transcript is likely to follow, and to come back to after it has left it."""

    def __init__(self, text: str, tokenizer: "Tokenizer") -> None:
        self._tokenizer = tokenizer
        self._tokens: list[int] = tokenizer.encoding.encode_ordinary(text)

    @cached_property
    def _spoken(self) -> dict[int, bytes]:
        """The keys of the tokens that are not mere punctuation, by their place."""
        return {place: key for place, key in enumerate(self._keys(self._tokens)) if key}

    def after(self, written: Sequence[int], count: int) -> list[int]:
        """Guess up to `count` tokens that follow `written`. A transcript that loops is expected to go on."""
        if list(written) == self._tokens[: len(written)]:
            return self._tokens[len(written) : len(written) + count]
        for period in range(1, LONGEST_LOOP + 1):
            if len(written) > 2 * period and written[-period:] == written[-2 * period : -period]:
                return (list(written[-period:]) * count)[:count]
        keys = self._keys(written)
        if (last := self._find([key for key in keys if key])) is None:
            return []
        places = list(self._spoken)
        start = places[last] + 1
        if not keys[-1]:  # Whisper has written its own punctuation.
            start = places[last + 1] if last + 1 < len(places) else len(self._tokens)
        return self._tokens[start : start + count]

    def _find(self, said: list[bytes]) -> int | None:
        """Find the place in the text that matches the most of the last tokens said.

        Of equal matches, the one nearest to the transcript's length wins.
        """
        spoken = list(self._spoken.values())
        ends = [end for end, key in enumerate(spoken, 1) if [key] == said[-1:]]
        for size in range(CONTEXT_TOKENS, 0, -1):
            if matching := [end for end in ends if spoken[max(end - size, 0) : end] == said[-size:]]:
                return min(matching, key=lambda end: abs(end - len(said))) - 1
        return None

    def _keys(self, tokens: Sequence[int]) -> list[bytes]:
        return [_key(self._tokenizer.encoding, token) for token in tokens]


@cache
def _key(encoding: "Encoding", token: int) -> bytes:
    """Return a token's bytes without their case and punctuation."""
    return encoding.decode_single_token_bytes(token).strip(_NO_SOUND).lower()
