"""Pronouncing Korean words, with the sound changes inside each and between neighbours."""

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

import regex

from evalkit.text.korean import jamo_phones
from evalkit.text.korean.sound_changes import Syllable, junctions, unreleased, vowels
from evalkit.text.mixed_script import (
    MAX_PRONUNCIATIONS,
    Speech,
    any_of,
    in_sequence,
    say_readings,
    spoken_word,
)
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import (
    GivenPronunciations,
    Token,
    Word,
    commonest_choices,
    join_given_names,
    lookup_key,
    unique,
)

_SYLLABLES = regex.compile("[가-힣]+")


def korean_words(tokens: list[Token], text: str, given: GivenPronunciations, heard: bool) -> list[Word]:
    """Pronounce the tokens of `text`. Punctuation between two words keeps them from changing each other."""
    tokens = join_given_names([part for token in tokens for part in _split_given(token, given)], text, given)
    before, after = [""] * len(tokens), [""] * len(tokens)
    for index, (left, right) in enumerate(pairwise(tokens)):
        if not text[left.end : right.start].strip():
            before[index + 1], after[index] = left.readings[0][-1:], right.readings[0][:1]
    words = []
    for token, previous, following in zip(tokens, before, after, strict=True):
        say = partial(_say_words, before=previous, after=following)
        words.append(
            spoken_word(token, say_readings(token.readings, say, jamo_phones.ACCENT, heard), given, heard)
        )
    return words


def _say_words(text: str, before: str, after: str) -> Speech:
    """Pronounce the words of one reading run together, and also apart, as the digits of a code may be."""
    together = say_hangul(text.replace(" ", ""), before, after)
    return any_of([together, in_sequence(list(map(say_hangul, text.split())))]) if " " in text else together


@lru_cache(maxsize=50_000)
def say_hangul(word: str, before: str = "", after: str = "") -> Speech:
    """Pronounce Hangul, joined to the characters on either side of it and also apart from them.

    Other text has no pronunciation.
    """
    if not _SYLLABLES.fullmatch(word):
        return Speech()
    syllables = [Syllable.of(character) for character in word]
    first, last = syllables[0], syllables[-1]
    starts = junctions(Syllable.of(before).coda, first, True) if _SYLLABLES.match(before) else []
    ends = junctions(last.coda, Syllable.of(after), True) if _SYLLABLES.match(after) else []
    parts = [unique([*(onset for _, onset in starts), first.onset])]
    for index, syllable in enumerate(syllables):
        if index:
            parts.append(unique(map("".join, junctions(syllables[index - 1].coda, syllable, False))))
        parts.append(unique(vowels(syllable, index == 0, index == len(syllables) - 1)))
    parts.append(unique([*(coda for coda, _ in ends), *unreleased(last.coda)]))
    said = ["".join(choice) for choice in commonest_choices(parts, MAX_PRONUNCIATIONS)]
    return Speech(tuple(dict.fromkeys(map(jamo_phones.phones_of, said))), tuple(map(tuple, said)))


def _split_given(token: Token, given: GivenPronunciations) -> Iterator[Token]:
    """Split the particles off a name of two syllables or more that was given a pronunciation."""
    written = token.written
    sizes = range(len(written), 1, -1) if given and _SYLLABLES.fullmatch(written) else ()
    size = next((size for size in sizes if lookup_key(written[:size]) in given), len(written))
    if size == len(written):
        yield token
    else:
        yield Token(written[:size], token.start, token.start + size, (normal_spelling(written[:size]),))
        yield Token(written[size:], token.start + size, token.end, (normal_spelling(written[size:]),))
