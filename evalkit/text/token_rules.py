"""Splitting text by a list of rules, and the rules that Japanese and Korean share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import regex

from evalkit.text.foreign import english_readings
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import SpokenForms, Token, joined, spelled, unique

Match: TypeAlias = regex.Match[str]
Rule: TypeAlias = tuple[regex.Pattern[str], Callable[[Match], SpokenForms]]

MAX_CARDINAL_DIGITS = 15
MAX_SPELLED_LETTERS = 5
NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
LATIN_WORD = r"\p{Latin}(?:\p{Latin}|\p{M}|['’](?=\p{Latin}))*"

# The full-width comma separates clauses, never thousands.
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1) if chr(code) != "，"}
_HALF_WIDTH |= {ord("￥"): ord("¥"), ord("￦"): ord("₩")}


def split_by_rules(text: str, rules: Sequence[Rule]) -> list[Token]:
    """Make a token by the first rule that matches at each place. Text that no rule matches is left out."""
    narrow = text.translate(_HALF_WIDTH)
    tokens = []
    position = 0
    while position < len(text):
        for pattern, read in rules:
            if match := pattern.match(narrow, position):
                readings = unique(regex.sub(r"(?<=\p{Han}) (?=\p{Han})", "", form) for form in read(match))
                tokens.append(Token(text[position : match.end()], position, match.end(), readings))
                break
        position = match.end() if match else position + 1
    return tokens


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """The words with which a language reads what is not in its own script. Units follow their numbers."""

    native_token: str
    """The pattern of one token in the language's own script."""
    cardinal: Callable[[int, str], SpokenForms]
    """Name a whole number, given the text after it, which may begin with a counter."""
    digits: Sequence[Sequence[str]]
    """Each way to name the ten digits one by one."""
    point: str
    minus: str
    hour: str
    minute: str
    half_hour: str
    fraction: str
    """The word between a denominator and its numerator."""
    letters: Sequence[str]
    """The names of A to Z."""
    units: Mapping[str, SpokenForms]
    currencies: Mapping[str, SpokenForms]
    symbols: Mapping[str, SpokenForms]
    between_numbers: Mapping[str, SpokenForms]
    """The readings of marks that are only punctuation elsewhere."""

    def rules(self) -> list[Rule]:
        """Return the rules for `split_by_rules`."""
        unit, currency, symbol, mark = (
            "|".join(map(regex.escape, sorted(table, key=len, reverse=True)))
            for table in (self.units, self.currencies, self.symbols, self.between_numbers)
        )
        rules: dict[str, Callable[[Match], SpokenForms]] = {
            self.native_token: lambda match: (normal_spelling(match[0]),),
            r"([01]?[0-9]|2[0-4]):([0-5][0-9])(?![0-9])": self._time,
            r"(?<!/)([0-9]{1,3})[/⁄]([0-9]{1,3})(?![0-9/])": self._fraction,
            rf"({currency}) ?({NUMBER})": self._money,
            rf"((?<![\w%)])[-−])?({NUMBER})(?: ?({unit})(?![A-Za-z]))?": self._quantity,
            LATIN_WORD: self._latin_word,
            rf"(?<=[0-9]\w? ?)(?:{mark})(?= ?[0-9])": lambda match: self.between_numbers[match[0]],
            symbol: lambda match: self.symbols[match[0]],
            rf"(?:(?!{self.native_token}|[0-9\p{{Latin}}])[\p{{L}}\p{{N}}]\p{{M}}*)+": (
                lambda match: (normal_spelling(match[0]),)
            ),
        }
        return [(regex.compile(pattern), read) for pattern, read in rules.items()]

    def _number(self, written: str, after: str = "") -> SpokenForms:
        whole, _, decimals = written.replace(",", "").partition(".")
        if len(whole) > MAX_CARDINAL_DIGITS:
            wholes = self._digit_string(whole)
        elif decimals or "," in written:
            wholes = self.cardinal(int(whole), "")
        elif len(whole) > 1 and whole[0] == "0":
            wholes = self._digit_string(whole) + self.cardinal(int(whole), after) * (len(whole) == 2)
        else:
            may_be_code = len(whole) > 2 and not whole.endswith("00")
            wholes = self.cardinal(int(whole), after) + self._digit_string(whole) * may_be_code
        return joined(wholes, [self.point], self._digit_string(decimals)) if decimals else wholes

    def _digit_string(self, digits: str) -> SpokenForms:
        return tuple("".join(names[int(digit)] for digit in digits) for names in self.digits)

    def _time(self, match: Match) -> SpokenForms:
        hour, minute = int(match[1]), int(match[2])
        hours = joined(
            self.cardinal(hour, self.hour) + self.cardinal(hour % 12 or 12, self.hour), [self.hour]
        )
        minutes = joined(self.cardinal(minute, self.minute), [self.minute]) if minute else ("",)
        return joined(hours, minutes + (self.half_hour,) * (minute == 30))

    def _fraction(self, match: Match) -> SpokenForms:
        top, bottom = self._number(match[1])[:1], self._number(match[2])[:1]
        return joined(bottom, [self.fraction], top) + joined(top, self.between_numbers["/"], bottom)

    def _money(self, match: Match) -> SpokenForms:
        return joined(self._number(match[2]), self.currencies[match[1]])

    def _quantity(self, match: Match) -> SpokenForms:
        sign, number, unit = match.groups()
        before, after = match.string[: match.start()][-2:], match.string[match.end() :][:4]
        readings = self._number(number, "" if unit else after.lstrip())
        if unit:
            readings = joined(readings, self.units[unit])
        elif regex.search("[A-Za-z][ -]?$", before) or regex.match("[A-Za-z]", after):
            readings += english_readings(number)  # iPhone 15
        return joined([self.minus], readings) if sign else readings

    def _latin_word(self, match: Match) -> SpokenForms:
        """Read a word as in English, and an initialism by the language's names for its letters too."""
        word = match[0]
        readings = english_readings(word) if len(word) > 1 else (spelled(word) or word,)
        if regex.fullmatch(rf"[A-Z]{{1,{MAX_SPELLED_LETTERS}}}|[a-z]", word):
            names = (self.letters[ord(letter) - ord("A")] for letter in word.upper())
            readings += ("".join(names),)
        return readings
