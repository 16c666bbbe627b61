"""Splitting a text into words, numbers, symbols and abbreviations, each with the ways to read it aloud."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import regex
from num2words import num2words

from evalkit.text.plain_tokens import NumberStyle, plain_tokens
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import SpokenForms, Token, joined, parse_forms, unique

_CURRENCY_BEFORE = regex.compile(r"(?r)(R\$|\p{Sc}) ?")
_ROMAN_NUMERALS = {
    "X" * (value // 10) + ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")[value % 10]: value
    for value in range(1, 40)
}
_ROMAN = regex.compile(r"\b(?:(?P<numeral>[IVX]{2,})|(?<=\p{L} )(?P<numeral>[IVX]))(?:e|er|ème)?\b")


@dataclass(frozen=True, kw_only=True)
class Writing:
    """How a language writes the things that are not read letter by letter."""

    numbers: NumberStyle
    abbreviations: str
    """Abbreviations, units and symbols in lower case, with their readings, for `parse_forms`."""
    ordinal_mark: str
    """A pattern for what follows the digits of an ordinal number."""
    endings: tuple[tuple[str, str], ...] = ()
    """Patterns in a number's reading, each with the replacements that give its other genders and cases."""
    after_hour: SpokenForms = ()
    """The words that may be said for the colon in a time of day."""

    def split(self, text: str, code: str) -> list[Token]:
        """Split a text into tokens. Where two overlap, the earlier is kept, and then the longer."""
        ordinary = [
            self._number(token, text, code) if token.written[0].isdecimal() else token
            for token in plain_tokens(text, code, self.numbers)
        ]
        candidates = [*self._abbreviations(text), *self._roman_numerals(text, code), *ordinary]
        kept: list[Token] = []
        for token in sorted(candidates, key=lambda one: (one.start, -one.end)):
            if not kept or token.start >= kept[-1].end:
                kept.append(token)
        return kept

    @cached_property
    def _expansions(self) -> dict[str, SpokenForms]:
        return parse_forms(self.abbreviations)

    @cached_property
    def _abbreviation(self) -> regex.Pattern[str]:
        """Match an abbreviation without its last full stop, which may also end the sentence."""
        patterns = []
        for index, key in enumerate(self._expansions):
            letters = r"\. ?".join(map(regex.escape, key.removesuffix(".").split(".")))
            before = r"(?<![\p{L}'’-])" if key[0].isalpha() else ""
            after = r"(?=\.)" if key[-1] == "." else r"(?![\p{L}\p{M}'’])" if key[-1].isalpha() else ""
            patterns.append(f"{before}(?P<key{index}>{letters}){after}")
        return regex.compile("|".join(patterns), regex.IGNORECASE | regex.POSIX)

    def _abbreviations(self, text: str) -> Iterator[Token]:
        expansions = list(self._expansions.values())
        for match in self._abbreviation.finditer(text):
            readings = expansions[match.lastindex - 1]
            as_written = regex.findall(r"\p{L}+", match[0])
            if as_written:
                readings = (*readings, " ".join(as_written))
            yield Token(match[0], match.start(), match.end(), unique(map(normal_spelling, readings)))

    def _roman_numerals(self, text: str, code: str) -> Iterator[Token]:
        """Read the numerals of centuries and rulers, which may be ordinal or cardinal, or only letters."""
        for match in _ROMAN.finditer(text):
            if value := _ROMAN_NUMERALS.get(match["numeral"]):
                (number,) = plain_tokens(str(value), code, self.numbers)
                readings = (_ordinal(value, code), *number.readings)
                yield Token(match[0], match.start(), match.end(), (*readings, match[0].lower()))

    def _number(self, token: Token, text: str, code: str) -> Token:
        """Add a number's other readings, and take in its currency sign or its ordinal ending."""
        start, end, readings = token.start, token.end, token.readings
        mark = regex.compile(rf"(?:{self.ordinal_mark})(?!\p{{L}})").match(text, end)
        if mark and regex.fullmatch(r"[1-9][0-9]{0,3}", token.written):
            ordinal = _ordinal(int(token.written), code)
            readings = (ordinal, *readings) if mark[0] else (*readings, ordinal)
            end = mark.end()
        if regex.match(r":\d\d", text, pos=end):
            readings = joined(readings, ("", *self.after_hour))
        elif token.written == "00" and text[start - 1 : start] == ":":
            readings = (*readings, "")
        sign = _CURRENCY_BEFORE.match(text, 0, start)
        if sign and sign[1].lower() in self._expansions and not regex.search(r"\d ?$", text[: sign.start()]):
            start, readings = sign.start(), joined(readings, self._expansions[sign[1].lower()])
        return replace(token, written=text[start:end], start=start, end=end, readings=readings)


def _ordinal(value: int, code: str) -> str:
    return normal_spelling(num2words(value, lang=code, to="ordinal")).replace("-", " ")
