"""Splitting text by its spaces and scripts alone, with the readings that num2words gives its numbers."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import regex
from num2words import CONVERTER_CLASSES, num2words

from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import MAX_READINGS, SpokenForms, Token, joined, unique

MAX_NUMBER_DIGITS = 15

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"(?:(?!{_UNSPACED})[\p{{L}}\p{{M}}\u200c\u200d])"
WORD = rf"(?=[\p{{L}}\p{{Nl}}]){_UNSPACED}\p{{M}}*|{_LETTER}+(?:['’]{_LETTER}+)*"
_TOKEN = regex.compile(
    r"(?P<number>\d{1,3}(?:[ ]\d{3})+(?!\d)|\d+(?:[.,]\d+)*)(?P<percent> ?[%％])?"
    rf"|{WORD}"
)


@dataclass(frozen=True)
class NumberStyle:
    """How a language writes and reads numbers."""

    decimal_mark: str = ","
    percent: str = "{} %"
    """The reading of a percentage, with `{}` for its number."""
    reads_years: bool = False
    """Whether a number from 1000 to 1999 has another reading as a year."""
    reader: Callable[[str], SpokenForms] | None = None
    """A function that gives every way to say a number aloud. If it is None, num2words is used."""


def plain_tokens(text: str, code: str, style: NumberStyle) -> list[Token]:
    """Split `text` at spaces, or into characters in a script with no spaces. `code` is for num2words."""
    return [
        Token(match[0], match.start(), match.end(), _readings(match, code, style))
        for match in _TOKEN.finditer(text)
    ]


def _readings(match: regex.Match[str], code: str, style: NumberStyle) -> SpokenForms:
    if not match["number"]:
        return ("〇", "零") if match[0] == "〇" else (normal_spelling(match[0]),)
    number = "".join(str(unicodedata.digit(char, char)) for char in match["number"])
    readings = _number(number, code, style)
    if match["percent"]:
        readings = tuple(map(style.percent.format, readings[:MAX_READINGS]))
    return unique(normal_spelling(regex.sub(r"(?<=\p{L})[-,]", " ", reading)) for reading in readings)


def _number(written: str, code: str, style: NumberStyle) -> SpokenForms:
    group_marks = ", " if style.decimal_mark == "." else ". "
    if regex.fullmatch(rf"\d{{1,3}}(?:[{group_marks}]\d{{3}})+(?:[{style.decimal_mark}]\d+)?", written):
        written = regex.sub(f"[{group_marks}]", "", written)
    number = written.replace(",", ".")
    whole, _, decimals = number.partition(".")
    if not (whole + decimals).isdigit() or len(number) > MAX_NUMBER_DIGITS:
        return (written,)
    if style.reader:
        return style.reader(number)
    if len(whole) > 2 and whole[0] == "0" and not decimals:
        return (*joined(*(_with_num2words(digit, code, style) or (digit,) for digit in whole)), number)
    readings = _with_num2words(number, code, style)
    return (*readings, number)


def _with_num2words(number: str, code: str, style: NumberStyle) -> SpokenForms:
    if code not in CONVERTER_CLASSES:
        return ()
    requests: list[tuple[float, str]] = [(float(number) if "." in number else int(number), "cardinal")]
    if style.reads_years and regex.fullmatch(r"1\d{3}", number):
        requests.append((int(number), "year"))
    try:
        return tuple(num2words(value, lang=code, to=kind) for value, kind in requests)
    except (OverflowError, NotImplementedError, KeyError, TypeError, ValueError):
        return ()  # The number is beyond this language's converter, so its digits are compared instead.
