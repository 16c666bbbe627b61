"""Whole numbers and decimals, as they are read with no unit."""

from collections.abc import Callable
from functools import cache, lru_cache

import regex

from evalkit.text.forms.codes import digit_groups, in_one_group, one_by_one
from evalkit.text.forms.dates import clock_time, day_beside_month
from evalkit.text.forms.numerals import MAX_CARDINAL_DIGITS
from evalkit.text.forms.writing import Place, Readings, Slot, Writing, merged, named
from evalkit.text.regexes import compiled
from evalkit.text.tokens import SpokenForms, unique

YEARS = range(1100, 2100)
MAX_ORDINAL = 9999

_IN_A_ROW = regex.compile("[0-9]{2} ⟦|⟧ [0-9]{2}")
"""Numbers with only spaces between them may be the groups of a telephone number."""

Number = tuple[str, str]
"""The digits before the decimal mark, and those after it."""


@cache
def number_pattern(writing: Writing) -> str:
    """Return the pattern of a number with its separators."""
    grouped = [(rf"[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+", point) for marks, point in writing.separators]
    points = "".join(point for _, point in writing.separators)
    ways = [f"{whole}[{point}][0-9]+" for whole, point in grouped]
    ways += [f"{whole}(?![0-9])" for whole, _ in grouped]
    return rf"(?>{'|'.join(ways)}|[0-9]+(?:[{points}][0-9]+)?|(?<![\w.])\.[0-9]+)"


@lru_cache(maxsize=10_000)
def parse_number(written: str, writing: Writing) -> list[Number]:
    """Return what a number means under each pair of separators that fits it, with the usual one first."""
    found = (
        regex.fullmatch(rf"([1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+|[0-9]*)(?:[{point}]([0-9]+))?", written)
        for marks, point in writing.separators
    )
    numbers = list(dict.fromkeys((compiled(r"\D").sub("", one[1]), one[2] or "") for one in found if one))
    if writing.separators_vary and len(numbers) > 1:  # In every country, both 1.500 and 1,500 are thousands.
        return [number for number in numbers if not number[1].endswith("0")]
    return numbers


def amount(written: str) -> Callable[[Place], SpokenForms]:
    """Return a slot for a whole number or a decimal that is a quantity."""

    def read(place: Place) -> SpokenForms:
        numbers = parse_number(written, place.writing)[: None if place.writing.separators_vary else 1]
        return merged(*(_quantity(number, written, place) for number in numbers))

    return read


def misread_amount(written: str, place: Place) -> SpokenForms:
    """Read a quantity without its decimal mark, with other separators, or digit by digit."""
    (whole, decimals), *others = parse_number(written, place.writing)
    wrong = [reading for number in others for reading in _quantity(number, written, place)[:2]]
    if decimals and whole:
        parts = (in_one_group(digits, place.writing) for digits in (whole, decimals))
        wrong += place.say("pair", a=(next(parts)[0],), b=unique(next(parts)))
    elif len(whole) > 2:
        wrong += one_by_one(whole, place.writing)
    return unique(wrong)


def read_number(place: Place) -> Readings:
    """Read a number with no unit. Its context may make it a day, a year, an ordinal or a code."""
    written = place.written
    if written.isdigit():
        right, wrong = _whole_number(place)
    else:
        right, wrong = amount(written)(place), misread_amount(written, place)
        if (
            compiled(r"[0-9]+[.,][0-9]{2}").fullmatch(written)
            and place.has("price")
            and not place.has("counted")
        ):
            right += wrong
        time = compiled(r"([01]?[0-9]|2[0-4])\.([0-5][0-9])").fullmatch(written)
        if time and (place.has("time") or written.endswith("0")) and not place.has("counted"):
            clock = clock_time(int(time[1]), int(time[2]), None, place)
            if place.has("time") and not place.writing.separators_vary:
                commas = set(place.templates("point_,")[:1])  # Nobody reads the time 20.45 with a "comma".
                wrong += right
                right = tuple(one for one in right if commas.isdisjoint(one.split()))
            right = merged(right, clock)
        if " " in written and not place.has("counted"):
            right = merged(right, digit_groups(place))
    if compiled("[A-Za-z][ -]?$").search(place.before):
        right += place.writing.read_foreign_number(written)
    return Readings(right, wrong)


def _whole_number(place: Place) -> Readings:
    digits = place.written
    if len(digits) > MAX_CARDINAL_DIGITS:
        return Readings(digit_groups(place))
    value = int(digits)
    cardinals, days = named(value)(place), day_beside_month(value, place) if len(digits) <= 2 else ()
    ordinals = named(value, kind="ordinal") if 0 < value <= MAX_ORDINAL else None
    if ordinals and place.has("ordinal"):
        return Readings(ordinals(place), cardinals[:1])
    if days:
        return Readings(days + digit_groups(place) * (digits[0] == "0"))
    if len(digits) > 1 and digits[0] == "0":
        is_padded = len(digits) == 2 and (value or place.has("time")) and not place.has("code")
        return Readings(merged(cardinals * bool(is_padded), digit_groups(place)))
    if (place.has("dialled") or (len(digits) > 3 and place.has("code"))) and not place.has("counted"):
        return Readings(digit_groups(place), cardinals[:2])
    years = place.writing.numerals.year(value)
    if years and value in YEARS and value % 100 and place.has("year") and not place.has("counted"):
        return Readings(years, cardinals[:2])
    right = years + cardinals if value in YEARS else cardinals + years
    right += place.templates(f"number_{value}")
    if ordinals and place.has("maybe_ordinal") and not place.has("counted"):
        right = merged(right, ordinals(place))
    if len(digits) < 3 and not place.has("code") and not _IN_A_ROW.search(place.context):
        return Readings(right)
    if place.has("counted") and not place.has("label"):
        return Readings(right, misread_amount(digits, place))
    return Readings(right + digit_groups(place))


def _quantity(number: Number, written: str, place: Place) -> SpokenForms:
    whole, decimals = number
    writing = place.writing
    is_long = len(whole) > MAX_CARDINAL_DIGITS
    head: Slot = unique(one_by_one(whole, writing)) if is_long else named(int(whole or 0))
    if not decimals:
        return head(place._replace(written="")) if callable(head) else head
    trimmed = decimals.rstrip("0") or "0"
    tails = one_by_one(decimals, writing)
    if writing.numerals.longest_group > 1 and len(decimals) <= 3:
        tails += in_one_group(decimals, writing)[:1]
    slots: dict[str, Slot] = {
        "whole": head,
        "point": place.templates(f"point_{written[-len(decimals) - 1]}"),
        "digits": unique((*tails, one_by_one(trimmed, writing)[0])),
        "part": named(int(decimals[:MAX_CARDINAL_DIGITS])),
    }
    keys = [f"decimal_{len(decimals)}_places", "decimal"]
    if not whole.strip("0"):
        keys.append("decimal_below_1")
    elif trimmed in ("0", "5"):
        keys += [f"decimal_.{trimmed}", f"decimal_{whole}.{trimmed}"]
    return merged(*(place.say(key, **slots) for key in keys))
