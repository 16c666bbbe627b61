"""The ordinary English readings of numbers, times, dates and money."""

import re
from functools import lru_cache

import regex
from num2words import num2words

from evalkit.text.english.lexicon import CURRENCIES, MONTHS, SCALES
from evalkit.text.tokens import SpokenForms, joined, unique

MAX_CARDINAL_DIGITS = 15

_NAMED_PARTS = {2: [("half", "halves")], 4: [("quarter", "quarters"), ("fourth", "fourths")]}


@lru_cache(maxsize=4096)
def name(value: int, kind: str = "cardinal") -> str:
    """Name a number in one way, with "and" after the hundreds."""
    return num2words(value, to=kind).replace("-", " ").replace(",", "")


_ONES = "|".join(name(value, kind) for value in range(1, 10) for kind in ("cardinal", "ordinal"))
_TENS = "|".join(name(value) for value in range(20, 100, 10))
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion)\b"
_COUNT = rf"\b(?:{_ONES}|{_TENS}|zero|ten|eleven|twelve|\w+teen|[0-9]+)\b"
INSIDE_NUMBER = regex.compile(
    rf"(?<=\b(?:{_TENS}))[ -](?:{_ONES})\b|(?<={_COUNT}|{_SCALE})[ -]{_SCALE}"
    rf"|(?<={_SCALE})(?: and)? {_COUNT}|(?<={_SCALE} and|{_COUNT} point|negative) {_COUNT}"
    rf"|(?<={_COUNT}) point {_COUNT}"
)


def cardinal(value: int) -> SpokenForms:
    """Return the readings of a quantity."""
    names = [name(value)]
    if 1000 < value < 10_000 and value % 1000 >= 100:
        hundreds, rest = divmod(value, 100)
        names.append(f"{name(hundreds)} hundred" + (f" and {name(rest)}" if rest else ""))
    return _with_variants(names)


def ordinal(value: int) -> SpokenForms:
    readings = _with_variants([name(value, "ordinal")])
    return unique((*readings, re.sub(r"^one (?=\w+th$)", "", readings[0])))


def digit_string(digits: str) -> SpokenForms:
    """Read digit by digit, as in a code or a telephone number."""
    plain = " ".join(name(int(digit)) for digit in digits)
    doubled = re.sub(r"\b(\w+) \1\b", r"double \1", re.sub(r"\b(\w+) \1 \1\b", r"triple \1", plain))
    return unique((plain, plain.replace("zero", "oh"), doubled.replace("zero", "oh"), doubled))


def number(written: str) -> SpokenForms:
    """Return the readings of digits with optional thousands commas and decimals."""
    whole, _, decimals = written.partition(".")
    digits = whole.replace(",", "")
    if decimals:
        return _decimal(digits, decimals)
    if len(digits) > MAX_CARDINAL_DIGITS:
        return digit_string(digits)
    value = int(digits)
    if value == 0 and len(digits) == 1:
        return ("zero", "oh", "nought")
    if digits.startswith("0"):
        return unique((*digit_string(digits), *_after_zeros(digits)))
    if "," in whole or len(digits) < 3:
        return cardinal(value)
    in_pairs = _in_pairs(value) if len(digits) <= 4 and value % 100 else ()
    if 1100 <= value < 2000 or 2010 <= value < 2100:
        return unique((*(in_pairs or [name(value, "year")]), *cardinal(value), *digit_string(digits)))
    return unique((*cardinal(value), *in_pairs, *digit_string(digits)))


def version(written: str) -> SpokenForms:
    """Return the readings of numbers between several points, as in 1.2.3."""
    groups = written.split(".")
    ways = [[read(group)[0] for group in groups] for read in (number, digit_string)]
    ways.append([group.replace("zero", "oh") for group in ways[-1]])
    return unique(f" {mark} ".join(way) for mark in ("point", "dot", "") for way in ways)


def decade(digits: str) -> SpokenForms:
    """Return the readings of "1990s" or "80s", given their digits."""
    readings = [reading for reading in number(digits) if not re.search(r"\b(zero|oh|a)\b", reading)]
    return unique(re.sub(r"ys$", "ies", f"{reading}s") for reading in readings)


def fraction(top: int, bottom: int, *, is_slash: bool) -> SpokenForms:
    """Return the readings of a fraction. With a plain slash it may also be a score or a date."""
    marks = ["over", "out of", "divided by", *(["slash", ""] if is_slash else [])]
    return unique((*parts(top, bottom), *joined(cardinal(top), marks, cardinal(bottom))))


def parts(top: int, bottom: int) -> SpokenForms:
    """Read a fraction as in "three quarters", if its denominator has such a name."""
    if bottom < 2:
        return ()
    nouns = _NAMED_PARTS.get(bottom) or [(word, f"{word}s") for word in ordinal(bottom)[-1:]]
    if top != 1:
        return joined(cardinal(top), [plural for _, plural in nouns])
    singulars = [singular for singular, _ in nouns]
    article = "an" if singulars[0].startswith("e") else "a"
    return (*joined(["one", article], singulars), *(["half"] if bottom == 2 else []))


def clock(hour: int, minute: int) -> SpokenForms:
    """Return the readings of a time of day, on the 12-hour and 24-hour clocks."""
    on_dial, next_on_dial = name(hour % 12 or 12), name((hour + 1) % 12 or 12)
    hours = unique((name(hour), on_dial, *([f"oh {name(hour)}"] if hour < 10 else [])))
    if minute == 0:
        readings = [*joined(hours, ["o'clock", "", "hundred"])]
        readings += {0: ["midnight"], 12: ["noon"], 24: ["midnight"]}.get(hour, [])
    else:
        readings = [*joined(hours, _last_two(minute))]
        past = {15: ["quarter", "a quarter"], 30: ["half"]}
        if minute <= 30:
            readings += joined([*past.get(minute, []), name(minute)], ["past", "after"], [on_dial])
        else:
            readings += joined([*past.get(60 - minute, []), name(60 - minute)], ["to"], [next_on_dial])
    if hour > 12:
        readings += joined([on_dial], _last_two(minute) if minute else [""], ["P M" if hour < 24 else "A M"])
    return unique(readings)


def date(year: str, month: int, day: int) -> SpokenForms:
    """Read a date with the month first and with the day first. An impossible date has no readings."""
    if not (1 <= month <= len(MONTHS) and 1 <= day <= 31):
        return ()
    month_name, nth = MONTHS[month - 1], name(day, "ordinal")
    days = [f"{month_name} {nth}", f"the {nth} of {month_name}", f"{month_name} the {nth}"]
    days += [f"{nth} of {month_name}", f"{month_name} {name(day)}", f"{nth} {month_name}"]
    return joined(days, number(year)[:3])


def money(symbol: str, amount: str, scale: str | None = None) -> SpokenForms:
    """Return the readings of a sum such as "$5", "£3.50" or "$5 million"."""
    units, cents = CURRENCIES[symbol]
    if scale:
        return joined(_with_article(number(amount)), [SCALES[scale.lower()]], [*units[::-1]])
    whole, _, decimals = amount.replace(",", "").partition(".")
    if len(whole) > MAX_CARDINAL_DIGITS or (decimals and (len(decimals) != 2 or not cents)):
        return joined(number(amount), units[::-1])
    value, change = int(whole or 0), int(decimals or 0)
    counts = cardinal(value)
    main = joined(_with_article(counts), units if value == 1 else units[::-1])
    if not change:
        return main
    small = joined([name(change)], cents if change == 1 else cents[::-1])
    if not value:
        return unique((*small, *joined(main[:1], ["and", ""], small), *joined(number(amount), units[-1:])))
    return unique(
        (
            *joined(main, ["and", ""], small[:1]),
            *joined(main, [name(change)]),
            *joined(counts, _last_two(change)[:1]),
            *joined(number(amount)[:2], units[-1:]),
            *joined(main[:1], ["and", ""], small),
        )
    )


def _after_zeros(digits: str) -> SpokenForms:
    """Read leading zeros one by one and the rest as a number: 0800 is "oh eight hundred"."""
    rest = digits.lstrip("0")
    return joined(digit_string(digits.removesuffix(rest)), number(rest)) if rest else ()


def _with_article(readings: SpokenForms) -> SpokenForms:
    return (*readings, "a") if readings[0] == "one" else readings


def _with_variants(names: list[str]) -> SpokenForms:
    """Add the readings without "and", and with "a hundred" for "one hundred"."""
    readings = [reading for full in names for reading in (full.replace(" and ", " "), full)]
    return unique((*readings, *(re.sub(r"^one (?=\w)", "a ", reading) for reading in readings)))


def _last_two(value: int) -> SpokenForms:
    return (name(value),) if value >= 10 else (f"oh {name(value)}", f"zero {name(value)}")


def _in_pairs(value: int) -> SpokenForms:
    """Read a number in pairs of digits, like a year or a room number."""
    return joined([name(value // 100)], _last_two(value % 100)[:1])


def _decimal(whole: str, decimals: str) -> SpokenForms:
    if whole.strip("0"):
        heads = cardinal(int(whole)) if len(whole) <= MAX_CARDINAL_DIGITS else digit_string(whole)
    else:
        heads = ("zero", "", "oh", "nought")
    tails = [*digit_string(decimals)[:2], *digit_string(decimals.rstrip("0") or "0")[:1]]
    if len(decimals) == 2 and decimals[0] != "0":
        tails.append(name(int(decimals)))
    readings = joined(heads, ["point"], unique(tails))
    if decimals == "5" and whole.strip("0"):
        readings += joined(heads, ["and a half"])
    if not decimals.strip("0") and whole.strip("0"):
        readings += heads
    if len(decimals) == 2 and whole.strip("0") and len(whole) <= 2:
        # Whisper writes a time or a price with a point.
        is_time = int(whole) <= 24 and int(decimals) < 60
        readings += clock(int(whole), int(decimals))[:1] if is_time else joined(heads, [name(int(decimals))])
    return unique(readings)
