"""Splitting a text into tokens, each of which gets the first class whose pattern and reader accept it."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import regex

from evalkit.text.forms import codes, dates, ordinals, patterns, quantities
from evalkit.text.forms.amounts import number_pattern, read_number
from evalkit.text.forms.writing import Match, Place, Readings, Writing
from evalkit.text.tokens import Token, unique

# The full-width comma separates clauses, never thousands.
HALF_WIDTH = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1) if chr(code) != "，"}
HALF_WIDTH |= {ord("￥"): ord("¥"), ord("￦"): ord("₩"), ord("‑"): ord("-")}
_PHONE_PART = regex.compile(r"\+?[0-9]+(?:[-./][0-9]+)*")


class _Rule(NamedTuple):
    kind: str
    pattern: regex.Pattern[str]
    read: Callable[[Match, Place], Readings | None]


def split(writing: Writing, text: str, start: int = 0, end: int | None = None) -> list[Token]:
    """Split a text without markup, or a part of one, into tokens. What no rule matches is left out."""
    narrow, end = text.translate(HALF_WIDTH), len(text) if end is None else end
    tokens: list[Token] = []
    while start < end:
        found = [] if text[start] == " " else classified(writing, narrow, start, end)
        found = found or _word(writing, narrow, start, end, tokens[-1] if tokens else None)
        tokens += (
            Token(text[t.start : t.end], t.start, t.end, t.readings, t.misreadings, t.kind) for t in found
        )
        start = found[-1].end if found else start + 1
    return tokens


def classified(writing: Writing, text: str, start: int, end: int) -> list[Token]:
    """Return the token of a class that begins at `start`, if any. A telephone number may give several."""
    if not _may_start(writing).match(text, start):
        return []
    for kind, pattern, read in _rules(writing):
        if match := pattern.match(text, start, end):
            if kind == "phone":
                return list(_phone_parts(match, writing))
            readings = read(match, Place.at(writing, text, *match.span()))
            if readings and readings.right:
                return [_token(match, readings, kind)]
    return []


def _token(match: Match, readings: Readings, kind: str) -> Token:
    right = unique(readings.right)
    wrong = tuple(reading for reading in unique(readings.wrong) if reading not in right)
    return Token(match[0], match.start(), match.end(), right, wrong, kind)


def _phone_parts(match: Match, writing: Writing) -> Iterator[Token]:
    for part in _PHONE_PART.finditer(match.string, *match.span()):
        yield _token(part, codes.read_phone(Place.at(writing, match.string, *part.span())), "phone")


def _word(writing: Writing, text: str, start: int, end: int, previous: Token | None) -> list[Token]:
    for pattern, (_, read) in zip(_word_patterns(writing), writing.word_rules, strict=True):
        if (match := pattern.match(text, start, end)) and (readings := read(match, previous)):
            return [Token(match[0], start, match.end(), unique(readings))]
    return []


@cache
def _word_patterns(writing: Writing) -> list[regex.Pattern[str]]:
    return [regex.compile(pattern) for pattern, _ in writing.word_rules]


@cache
def _may_start(writing: Writing) -> regex.Pattern[str]:
    return regex.compile(patterns.may_start(writing))


def _read_capitals(match: Match, place: Place) -> Readings | None:
    """Read capitals as a code where a cue or a long run of consonants shows that they are one."""
    is_code = place.has("code") or regex.search("[^AEIOUY]{5}", match[0])
    return codes.read_code(place) if is_code else None


def _read_between(key: str, other: str) -> Callable[[Match, Place], Readings]:
    """Return a reader for a mark between two numbers, which is read by a template or as `other`."""
    return lambda match, place: Readings((*place.say(key, a=("",), b=("",)), other))


@cache
def _rules(writing: Writing) -> list[_Rule]:
    rules: list[tuple[str, str, Callable[[Match, Place], Readings | None]]] = [
        ("date", patterns.date(writing), dates.read_date),
        ("date", patterns.named_date(writing), dates.read_named_date),
        ("date", patterns.calendar_range(writing), dates.read_calendar_range),
        ("", patterns.short_month(writing), dates.read_short_month),
        ("phone", patterns.phone(writing), lambda match, place: None),
        ("duration", patterns.DURATION, dates.read_duration),
        ("time", patterns.time(writing), dates.read_time),
        ("ratio", patterns.RATIO, dates.read_ratio),
        ("item", patterns.LIST_NUMBER, ordinals.read_list_number),
        ("ordinal", patterns.ordinal(writing), ordinals.read_ordinal),
        ("decade", patterns.decade(writing), ordinals.read_decade),
        ("power", patterns.SCIENTIFIC, ordinals.read_scientific),
        ("version", patterns.version(writing), codes.read_version),
        ("code", patterns.HYPHENATED_CODE, lambda match, place: codes.read_code(place)),
        ("quantity", patterns.quantity(writing), quantities.read_quantity),
        ("code", patterns.CODE, lambda match, place: codes.read_code(place)),
        ("quantity", number_pattern(writing), lambda match, place: read_number(place)),
        ("roman", patterns.roman(writing), ordinals.read_roman),
        ("unit", patterns.lone_unit(writing), quantities.read_unit),
        ("", "(?<=[0-9] )x(?= [0-9])", _read_between("dimensions", "X")),
        ("code", patterns.CAPITALS, _read_capitals),
        ("power", patterns.POWER, ordinals.read_power),
        ("", patterns.dash(writing), lambda match, place: Readings(place.templates("dash"))),
        ("", "(?<=[0-9]):(?=[0-9])", _read_between("ratio", "")),
    ]
    return [_Rule(kind, regex.compile(pattern), read) for kind, pattern, read in rules]
