"""The readings of a near miss, made by editing the spoken words. That is far quicker than reading it anew."""

from functools import lru_cache
from typing import NamedTuple

import regex

from evalkit.text.forms.codes import character_names
from evalkit.text.forms.numerals import MAX_CARDINAL_DIGITS
from evalkit.text.forms.units import plural_category
from evalkit.text.forms.writing import Writing
from evalkit.text.tokens import SpokenForms

_STYLES = (0, 1, -1, 2)
"""The indexes into a character's names. A speaker keeps to one throughout a code."""
_NUMBERS = (regex.compile("[0-9]+"), regex.compile("(?<=[0-9][.,][0-9]*)[0-9]|[0-9]+"))
"""The numbers that a quantity is said with: each run of digits, or else each decimal by itself."""


class _Named(NamedTuple):
    """Where a number is in the written token and in the spoken words, and the labels of its form."""

    written: slice
    spoken: slice
    form: str


def respelled(written: str, spoken: str, other: str, writing: Writing) -> SpokenForms:
    """Read `other` character by character, if `written` was spoken that way."""
    style = _spelling_style(written, spoken, writing)
    return () if style is None or not any(map(str.isalnum, other)) else (_spelled(other, style, writing),)


def renumbered(written: str, spoken: str, other: str, writing: Writing) -> SpokenForms:
    """Put in the name of the one number in which `other` differs, if the words around it stay the same."""
    for named in _named_numbers(written, spoken, writing):
        old, new = written[named.written], other[named.written]
        if other != written[: named.written.start] + new + written[named.written.stop :]:
            continue
        if len(new) != len(old) or not new.isdigit() or new[0] == "0":
            return ()
        if plural_category(int(old), writing.locale) != plural_category(int(new), writing.locale):
            return ()
        names = writing.numerals.names(int(new), form=named.form)
        return tuple(spoken[: named.spoken.start] + name + spoken[named.spoken.stop :] for name in names)
    return ()


@lru_cache(maxsize=256)
def _spelling_style(written: str, spoken: str, writing: Writing) -> int | None:
    return next((style for style in _STYLES if _spelled(written, style, writing) == spoken), None)


def _spelled(written: str, style: int, writing: Writing) -> str:
    names = (character_names(character, writing) for character in written if character.isalnum())
    return " ".join(one[style % len(one)] for one in names)


@lru_cache(maxsize=256)
def _named_numbers(written: str, spoken: str, writing: Writing) -> list[_Named]:
    """Find the name of every written number in the spoken words, in order, or return nothing."""
    for pattern in _NUMBERS:
        found: list[_Named] = []
        for number in pattern.finditer(written):
            named = _next_name(number, spoken, found[-1].spoken.stop if found else 0, writing)
            if named is None:
                break
            found.append(named)
        else:
            return found
    return []


def _next_name(number: regex.Match[str], spoken: str, start: int, writing: Writing) -> _Named | None:
    digits = number[0]
    if len(digits) > MAX_CARDINAL_DIGITS or (digits[0] == "0" and len(digits) > 1):
        return None
    for name in sorted(writing.numerals.names(int(digits)), key=len, reverse=True):
        if (index := f" {spoken} ".find(f" {name} ", start)) >= 0:
            form = writing.numerals.form_of(int(digits), name)
            return _Named(slice(*number.span()), slice(index, index + len(name)), form)
    return None
