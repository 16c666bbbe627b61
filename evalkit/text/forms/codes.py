"""Strings that are read piece by piece: telephone numbers, versions and codes."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import product

import regex

from evalkit.text.forms.numerals import MAX_CARDINAL_DIGITS
from evalkit.text.forms.writing import Match, Place, Readings, Writing, merged, named
from evalkit.text.regexes import compiled
from evalkit.text.tokens import MAX_READINGS, SpokenForms, commonest_choices, joined, unique

MAX_NAMED_DIGITS = 4
"""A longer number inside a code is not read as a quantity."""
MAX_MIXED_READINGS = 16

Styles = Sequence[str]
"""A piece's reading in each style. Pieces of one sort have the same styles, so readings may repeat."""

_GROUPINGS = (r"^.(?=(?:..)*$)|..", r"..(?:.$)?|.", r"..(?=(?:..)?$)|...|.", r".{1,5}")
"""Pairs after an odd first digit, pairs before a last three, threes before the last pairs, and fives."""
_PIECE = regex.compile(r"[0-9]+|\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|[-./]")


def one_by_one(digits: str, writing: Writing) -> list[str]:
    """Name each digit, once for each of the language's sets of names."""
    sets = map(str.split, writing.numerals.digits)
    return [" ".join(names[int(digit)] for digit in digits) for names in sets]


@lru_cache(maxsize=10_000)
def digit_styles(digits: str, writing: Writing) -> Styles:
    """Read digits one by one, in the language's groups, and with "double" and "triple"."""
    single = one_by_one(digits, writing)
    styles = list(single)
    longest = writing.numerals.longest_group
    if longest > 1:
        for way in _GROUPINGS[: 1 if longest == 2 else None]:
            groups = [in_one_group(group, writing) for group in regex.findall(way, digits)]
            styles += map(" ".join, zip(*groups, strict=True))
    is_round = digits.endswith("00") and len(digits) <= MAX_NAMED_DIGITS
    styles += in_one_group(digits, writing) if is_round else single
    for double, triple in zip(*(writing.templates.get(key, ()) for key in ("double", "triple")), strict=True):
        tripled = (compiled(r"\b(\w+) \1 \1\b").sub(rf"{triple} \1", reading) for reading in single)
        styles += (compiled(r"\b(\w+) \1\b").sub(rf"{double} \1", reading) for reading in tripled)
    return tuple(styles)


def in_one_group(digits: str, writing: Writing) -> list[str]:
    """Read leading zeros one by one and the rest as a number, once for each set of names for the digits."""
    rest = digits.lstrip("0")
    if not rest or len(rest) > MAX_CARDINAL_DIGITS:
        return one_by_one(digits, writing)
    names = writing.numerals.plain(int(rest))
    zeros = one_by_one(digits.removesuffix(rest), writing)
    return [f"{said} {names[index % len(names)]}".strip() for index, said in enumerate(zeros)]


def digit_groups(place: Place) -> SpokenForms:
    """Read digits with marks between them, as in a telephone number."""
    groups = [digit_styles(group, place.writing) for group in compiled("[0-9]+").findall(place.written)]
    marks = ("", *place.templates("hyphen")) if "-" in place.written else ("",)
    uniform = [unique(f" {mark} ".join(way) for way in zip(*groups, strict=True)) for mark in marks]
    return unique((*merged(*uniform), *joined(*map(unique, groups))[:MAX_MIXED_READINGS]))


def read_phone(place: Place) -> Readings:
    """Read one part of a telephone number, between spaces."""
    right = digit_groups(place)
    numbers = [in_one_group(group, place.writing)[:1] for group in compiled("[0-9]+").findall(place.written)]
    wrong = joined(*numbers)
    if len(numbers) == 2:
        wrong += merged(*(place.say(key, a=(*numbers[0],), b=(*numbers[1],)) for key in ("minus", "range")))
    if place.written.startswith("+"):
        return Readings(joined(place.templates("plus"), right), joined(place.templates("plus"), wrong))
    return Readings(right, wrong)


def read_version(match: Match, place: Place) -> Readings | None:
    """Read numbers with points between them. With only two it takes a "v" or a cue, or it is a decimal."""
    groups = match["groups"].split(".")
    if len(groups) == 2 and not (match["v"] or place.has("version")):
        return None
    styles = [_number_styles(group, place.writing) for group in groups]
    points = (*place.templates("version_point"), "")
    ways = merged(*(unique(f" {mark} ".join(way) for way in zip(*styles, strict=True)) for mark in points))
    if match["v"]:
        return Readings(joined((*place.templates("version"), *_letter_names("V", place.writing)), ways))
    return Readings(ways)


def read_code(place: Place, only_spelled: bool = False) -> Readings:
    """Read letters and digits. A run of letters may be a word, and a run of digits may be a number."""
    writing, pieces = place.writing, _PIECE.findall(place.written)
    has_words = not only_spelled and any(len(piece) > 2 and piece.isalpha() for piece in pieces)
    parts: list[tuple[int, Styles]] = []
    for piece in pieces:
        if piece.isdigit():
            parts.append((0, _number_styles(piece, writing, is_name=has_words or len(pieces) == 2)))
        elif piece.isalpha():
            parts.append((1, _letter_styles(piece, place, only_spelled)))
        elif piece == ".":
            parts.append((2, place.templates("version_point")))
        else:
            parts.append((2, ("", *place.templates("hyphen"))))
    counts = [max((len(styles) for one, styles in parts if one == sort), default=1) for sort in range(3)]
    choices = sorted(product(*map(range, counts)), key=lambda choice: choice[1] + 2 * choice[2])
    uniform = (" ".join(one[choice[sort] % len(one)] for sort, one in parts) for choice in choices)
    mixed = commonest_choices([unique(styles) for _, styles in parts], MAX_MIXED_READINGS)
    right = unique((*unique(uniform)[:MAX_READINGS], *map(" ".join, mixed)))
    if times := compiled("([0-9]{1,6})x([0-9]{0,6})").fullmatch(place.written):
        key = "dimensions" if times[2] else "times"
        pair = {"a": named(int(times[1])), "b": named(int(times[2] or 0))}
        if times[2] and place.has("score") and (scores := place.say("score_with_x", **pair)):
            return Readings(scores, place.say(key, **pair))
        right = merged(place.say(key, **pair), right)
    scaled = compiled(r"([0-9]{1,6})(?:\.([0-9]+))?([A-Za-z]+)").fullmatch(place.written)  # 10k, 2.5B
    if scaled and (scales := writing.scales.get(scaled[3])):
        decimals = [place.templates("point_."), one_by_one(scaled[2], writing)] if scaled[2] else []
        right += joined(writing.numerals.plain(int(scaled[1])), *decimals, scales[0].split("/")[-1:])
    if compiled("[0-9]['’]?s$").search(place.written):
        stem = read_code(place._replace(written=place.written.rstrip("s'’"))).right
        right = merged(place.say("code_plural", code=stem), right)
    return Readings(right)


def spelled_out(letters: str, writing: Writing) -> SpokenForms:
    """Name each letter."""
    return joined(*(_letter_names(letter, writing) for letter in letters if letter.isalpha()))


@cache
def character_names(character: str, writing: Writing) -> SpokenForms:
    """Return the names of a letter or a digit."""
    return (
        tuple(one_by_one(character, writing)) if character.isdecimal() else _letter_names(character, writing)
    )


def _letter_names(letter: str, writing: Writing) -> SpokenForms:
    return (*writing.letters.get(letter.upper(), ()), letter.upper())


def _letter_styles(letters: str, place: Place, only_spelled: bool) -> Styles:
    """Read letters as a word in two ways, by their first and last names, and with their case."""
    names = [_letter_names(letter, place.writing) for letter in letters]
    styles = [" ".join(one[index % len(one)] for one in names) for index in (0, 1, -1)]
    if not place.written.isupper() and not place.written.islower():
        for capital, small in product(place.templates("capital"), place.templates("small")):
            cased = zip(letters, names, strict=True)
            styles.append(" ".join((capital if c.isupper() else small).format(n[0]) for c, n in cased))
    if only_spelled:
        return styles
    words = place.writing.read_word(letters) if len(letters) > 1 else styles[:1]
    is_word = len(letters) > 3 or (len(letters) == 3 and not letters.isupper())
    return [words[0] if is_word else styles[0], *styles, words[0], words[-1]]


def _number_styles(digits: str, writing: Writing, is_name: bool = True) -> Styles:
    """Read the digits of a code or a version. In a name such as "B12", they are mostly one number."""
    styles = digit_styles(digits, writing)
    is_short = len(digits) <= MAX_NAMED_DIGITS
    whole = in_one_group(digits, writing) if is_short else one_by_one(digits, writing)
    foreign = writing.read_foreign_number(digits) if is_short else ()
    return [whole[0] if is_name and len(digits) < 3 else styles[0], *styles, *whole, (*foreign, styles[0])[0]]
