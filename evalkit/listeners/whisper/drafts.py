"""Guessing Whisper's next tokens, so that one pass can check several. Guesses never change a result."""

import string
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding
    from whisper.tokenizer import Tokenizer

SKIPPED_TOKENS = 3
"""A token is looked for this far ahead of its place in the draft."""
WORD_TOKENS = 4
"""A longer word is replaced a token at a time, as is text in a script without spaces."""
LONGEST_LOOP = 12
LOOPS_AHEAD = 32
_NO_SOUND = (string.punctuation + " ").encode()


def as_whisper_writes(text: str) -> str:
    """Add a leading space, a capital and a full stop, as Whisper would in a script that has them."""
    text = text.lower() if text.isupper() else text
    spaced = text[:1] < "\u2e80" or text[:1] >= "\uac00"
    return " " * spaced + text[:1].upper() + text[1:] + "." * (spaced and text[-1:].isalnum())


class Draft:
    """The tokens that a transcript is expected to go on with. They begin as a text, and passes revise them.

    A pass gives Whisper's choice after every guess, even after a wrong one. Those later choices are mostly
    what it will write, so one pass finds nearly all of a sentence's commas, capitals and other spellings.
    """

    def __init__(self, text: str, tokenizer: "Tokenizer") -> None:
        self._encoding, self._end = tokenizer.encoding, tokenizer.eot
        self._text: list[int] = self._encoding.encode_ordinary(text)
        self.tokens = self._text

    def revise(self, chosen: Sequence[int], written: Sequence[int], new: int) -> None:
        """Update the draft with the token that Whisper chose at each guessed position.

        `written` is the transcript so far, and already ends with the first `new` of those tokens.
        """
        expected = self._corrected(chosen)[new:]
        self.tokens = _rest_of_loop(written) or self._back_in_the_text(written, expected) or expected

    def _corrected(self, chosen: Sequence[int]) -> list[int]:
        """Return the draft with each of Whisper's choices in place of the guesses that it replaces."""
        corrected: list[int] = []
        place = 0
        while place < len(chosen) and (token := chosen[place]) != self._end:
            if replaced := self._replaced_by(token, self.tokens[place:]):
                corrected.append(token)
                place += replaced
            else:  # The token is an addition, such as a comma, and the guess still follows it.
                corrected += [token, *self.tokens[place : place + 1]]
                place += 1
        return corrected + self.tokens[place:]

    def _replaced_by(self, token: int, guesses: Sequence[int]) -> int:
        """Return how many of the guesses a chosen token replaces, which is none if it is an addition."""
        if guesses and guesses[0] == token:
            return 1
        key, keys = _key(self._encoding, token), self._keys(guesses[: SKIPPED_TOKENS + 1])
        if not key:
            return int(keys[:1] == [b""])
        if key in keys:
            return keys.index(key) + 1
        # It is another word, or another end of this one.
        words = int(self._starts_a_word(token))
        for count, guess in enumerate(guesses[: WORD_TOKENS + 1]):
            words -= self._starts_a_word(guess)
            if words < 0 or not (words or _key(self._encoding, guess)):
                return count
        return min(len(guesses), 1)

    def _back_in_the_text(self, written: Sequence[int], expected: Sequence[int]) -> list[int]:
        """Return the text that follows the last two tokens written, if that is not what was `expected`."""
        ends = self._ends_of_pairs.get(tuple(self._keys(written[-2:])), ())
        rests = [self._text[end:] for end in sorted(ends, key=lambda end: abs(end - len(written)))]
        return rests[0] if rests and self._first_key(expected) not in map(self._first_key, rests) else []

    @cached_property
    def _ends_of_pairs(self) -> dict[tuple[bytes, ...], list[int]]:
        """Map each pair of adjacent word tokens, ignoring case, to the indices in the text that follow it."""
        ends: dict[tuple[bytes, ...], list[int]] = {}
        for end, pair in enumerate(pairwise(self._keys(self._text)), start=2):
            if all(pair):
                ends.setdefault(pair, []).append(end)
        return ends

    def _starts_a_word(self, token: int) -> bool:
        return bool(self._encoding.decode_single_token_bytes(token).startswith(b" "))

    def _first_key(self, tokens: Sequence[int]) -> bytes:
        return next(filter(None, self._keys(tokens[: SKIPPED_TOKENS + 1])), b"")

    def _keys(self, tokens: Sequence[int]) -> list[bytes]:
        return [_key(self._encoding, token) for token in tokens]


def _rest_of_loop(written: Sequence[int]) -> list[int]:
    """Return how a transcript that loops goes on, or nothing if it does not loop."""
    for period in range(1, LONGEST_LOOP + 1):
        if len(written) > 2 * period and written[-period:] == written[-2 * period : -period]:
            return list(written[-period:]) * LOOPS_AHEAD
    return []


@cache
def _key(encoding: "Encoding", token: int) -> bytes:
    """Return a token's bytes without their case and punctuation."""
    return encoding.decode_single_token_bytes(token).strip(_NO_SOUND).lower()
