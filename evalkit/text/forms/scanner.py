"""Splitting a text into tokens, each of which gets the first class whose pattern and reader accept it."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import regex

from evalkit.text.forms import codes, dates, ordinals, quantities, units
from evalkit.text.forms.amounts import number_pattern, read_number
from evalkit.text.forms.writing import END, Match, Place, Readings, Writing, one_of
from evalkit.text.tokens import Token, unique

MAX_CODE_CHARACTERS = 40

# The full-width comma separates clauses, never thousands.
HALF_WIDTH = {code: code - 0xFEE0 for code in range(ord("！"), ord("～") + 1) if chr(code) != "，"}
HALF_WIDTH |= {ord("￥"): ord("¥"), ord("￦"): ord("₩"), ord("‑"): ord("-")}
_START = r"(?<![\p{Latin}\p{Cyrillic}0-9])"
_LETTER, _CAPITAL = "A-Za-zА-Яа-я", "A-ZА-Я"
_PHONE_PART = regex.compile(r"\+?[0-9]+(?:[-./][0-9]+)*")
_WORDS_TOO = (
    "in",
    "mi",
    "mm",
    "min",
    "mins",
    "sec",
    "secs",
    "gal",
    "cal",
    "Pa",
    "ha",
    "cup",
    "cups",
    "ft",
    "см",
)
"""Like the one-letter symbols, these are units only after a number."""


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
    """Match wherever a class may begin, so that ordinary words need not try every rule."""
    symbols = one_of(units.symbols(writing))
    return regex.compile(
        rf"[^\p{{L}} ]|[{_LETTER}]*+[0-9]|[{_CAPITAL}](?!\p{{Ll}}{{4}})|(?:x|{symbols}){END}"
    )


def _phone_pattern(writing: Writing) -> str:
    """Match digits in groups that their shape, or a word before them, shows to be no quantity."""
    groups = r"[0-9]+(?:(?:[-. /]|\) ?| ?\()[0-9]+)"
    unit = rf" ?(?:{one_of(units.symbols(writing))}){END}"
    quantity = r"[0-9]+\.[0-9]+(?![-. /]?[0-9])|[0-9]{1,3}(?:\.[0-9]{3})+\b|[0-9 ]+ 000\b"
    shapes = (
        rf"\+(?=(?:[-. ()]*[0-9]){{8}}){groups}*",
        rf"\([0-9]{{2,5}}\) ?(?=[0-9]{{2}}){groups}*",
        rf"(?=0[0-9](?:[-. /]?[0-9]){{5}})(?![0-9]+\.[0-9]+-){groups}+",
        rf"(?<={writing.mark('before_phone')})(?=(?:[-. /]?[0-9]){{7}})(?!{quantity}){groups}+",
        r"[0-9]+(?:-[0-9]+){2,}|[0-9]{3}\.[0-9]{3}\.[0-9]{4}|[0-9]{3,}-0[0-9]{2,}",
        rf"[0-9]{{3}}-(?![0-9]{{2}}[05]0)[0-9]{{4}}(?!{unit})",
    )
    return rf"(?:(?>{')|(?>'.join(shapes)}))(?![0-9]|[:,][0-9]|[A-Za-z]|-[A-Z])"


def _read_capitals(match: Match, place: Place) -> Readings | None:
    """Read capitals as a code where a cue or a long run of consonants shows that they are one."""
    is_code = place.has("code") or regex.search("[^AEIOUY]{5}", match[0])
    return codes.read_code(place) if is_code else None


def _read_between(key: str, other: str) -> Callable[[Match, Place], Readings]:
    """Return a reader for a mark between two numbers, which is read by a template or as `other`."""
    return lambda match, place: Readings((*place.say(key, a=("",), b=("",)), other))


@cache
def _rules(writing: Writing) -> list[_Rule]:
    mark = writing.mark
    day, year = "[0-3]?[0-9]", "(?P<year>[12][0-9]{3}|[0-9]{2})"
    symbols = units.symbols(writing)
    lone_units = one_of(
        one for one in symbols if (len(one) > 1 or regex.match(r"[%‰\p{S}]", one)) and one not in _WORDS_TOO
    )
    short = rf"(?![\w.-]{{{MAX_CODE_CHARACTERS + 1}}})"
    chunk = rf"[{_CAPITAL}0-9]+(?:(?<=[0-9])\.[0-9]+)?"
    rules: list[tuple[str, str, Callable[[Match, Place], Readings | None]]] = [
        (
            "date",
            rf"(?:(?P<year>[12][0-9]{{3}})(?P<mark>[-/.])(?P<first>{day})(?P=mark)(?P<second>{day})"
            rf"|(?P<first>{day})(?P<mark>[-/.])(?P<second>{day})(?P=mark)(?!(?<=-)[0-9]{{2}}\b){year}"
            rf"|(?P<first>{day})\.(?P<second>{day}){mark('short_date')})(?![0-9]|[-/.][0-9])",
            dates.read_date,
        ),
        ("phone", _phone_pattern(writing), lambda match, place: None),
        (
            "time",
            rf"(?P<hour>[01]?[0-9]|2[0-4])(?:(?P<colon>[:.])(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?"
            rf"|(?P<letter>{mark('hour')})(?: ?(?P<minute>[0-5][0-9])(?: ?min)?)?)?+"
            rf"(?: ?(?P<half>{mark('half_day')})| ?(?P<suffix>{mark('after_time')}))?{END}(?![.,][0-9]| ?%)",
            dates.read_time,
        ),
        ("ratio", r"(?P<a>[0-9]{1,6})(?::| : )(?P<b>[0-9]{1,6})(?![0-9]|[.,][0-9])", dates.read_ratio),
        ("item", r"(?<!\S)[1-9][0-9]?(?=[.)] )", ordinals.read_list_number),
        (
            "ordinal",
            rf"(?P<digits>[1-9][0-9]{{0,2}}(?:,[0-9]{{3}}){{1,2}}|0?[1-9][0-9]{{0,5}})(?P<ending>{mark('ordinal')}){END}",
            ordinals.read_ordinal,
        ),
        ("decade", rf"(?P<digits>[1-9]0|[12][0-9]{{2}}0){mark('decade')}{END}", ordinals.read_decade),
        (
            "version",
            rf"(?!{number_pattern(writing)}(?<=[.][0-9]{{3}}(?:,[0-9]+)?)(?![.0-9]*[0-9]))"
            rf"(?:{_START}(?P<v>[vV])\.?)?(?P<groups>[0-9]+(?:\.[0-9]+)++|(?<=v)[0-9]{{1,2}}){END}",
            codes.read_version,
        ),
        (
            "code",
            rf"{_START}{short}(?![0-9]+-[0-9]*[{_CAPITAL}]+{END}(?!-))(?=[{_CAPITAL}-]*[0-9])(?=[0-9-]*[{_CAPITAL}])"
            rf"{chunk}(?:-{chunk})+{END}",
            lambda match, place: codes.read_code(place),
        ),
        (
            "quantity",
            rf"{quantities.quantity_pattern(writing)}(?!(?<=[0-9])[{_LETTER}0-9])",
            quantities.read_quantity,
        ),
        (
            "code",
            rf"{_START}{short}(?=[{_LETTER}]*[0-9])(?=[0-9.]*[{_LETTER}])"
            rf"(?:[{_LETTER}0-9]|(?<=[0-9])\.(?=[0-9]))++(?:['’]s)?{END}",
            lambda match, place: codes.read_code(place),
        ),
        ("quantity", number_pattern(writing), lambda match, place: read_number(place)),
        (
            "roman",
            rf"{_START}(?<!\p{{L}}\.)(?P<numeral>{ordinals.ROMAN})(?P<ending>{mark('roman')})?{END}(?!['’.]\p{{L}})",
            ordinals.read_roman,
        ),
        (
            "unit",
            rf"(?:{_START}|(?=\P{{L}}))(?:{lone_units}|(?<=\p{{L}}/)[ghsLlm]){END}",
            quantities.read_unit,
        ),
        ("", "(?<=[0-9] )x(?= [0-9])", _read_between("dimensions", "X")),
        ("code", rf"{_START}[A-Z]{{4,12}}{END}", _read_capitals),
        ("power", r"⁻?[⁰¹²³⁴-⁹]{1,3}|\^-?[0-9]{1,3}(?![0-9]|\.[0-9])", ordinals.read_power),
        (
            "",
            r"(?<=(?:[0-9][%.\p{Han}\p{Hangul}]{0,2}|[0-9] ?(?i:[ap]\.?m\.?|h)) ?)[-–—~〜](?= ?[0-9])",
            lambda match, place: Readings(place.templates("dash")),
        ),
        ("", "(?<=[0-9]):(?=[0-9])", _read_between("ratio", "")),
    ]
    return [_Rule(kind, regex.compile(pattern), read) for kind, pattern, read in rules]
