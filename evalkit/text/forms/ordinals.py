"""Ordinals, Roman numerals, the numbers of a list, decades and powers."""

import unicodedata
from decimal import Decimal

import regex

from evalkit.text.forms.amounts import amount, read_number
from evalkit.text.forms.codes import read_code, spelled_out
from evalkit.text.forms.dates import day_beside_month
from evalkit.text.forms.units import after_number, unit_nouns
from evalkit.text.forms.writing import Match, Place, Readings, Slot, merged, named
from evalkit.text.tokens import SpokenForms

LAST_ORDINAL_RULER = 10
"""In Spanish and Portuguese, rulers and centuries after this one take cardinals."""
LAST_LONE_ITEM = 20
"""A higher number that begins a text is no list's, unless the next or the last item is there too."""

_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def read_ordinal(match: Match, place: Place) -> Readings | None:
    """Read a number with the ending of an ordinal. German's full stop is one only where a cue says so."""
    value, ending = int(regex.sub(r"\D", "", match["digits"])), match["ending"]
    ordinals = _with_ending(value, ending, place)
    if not ending:
        if place.has("dotted_ordinal"):
            return Readings(ordinals, named(value)(place)[:1])
        return Readings(merged(read_number(place).right, ordinals)) if place.after[1:].strip() else None
    if ending in "°º":
        noun = after_number(unit_nouns(place.writing, "°")[0], Decimal(value), place.writing.locale)
        degrees = place.fill([noun], {"n": named(value)})
        if place.has("rank") or day_beside_month(value, place):
            return Readings(ordinals, degrees)
        ordinals = (
            merged(degrees, ordinals) if ending == "°" and not place.has("noun") else ordinals + degrees
        )
    cardinals = named(value)(place)
    return Readings(ordinals + tuple(day for day in day_beside_month(value, place) if day not in cardinals))


def read_list_number(match: Match, place: Place) -> Readings | None:
    """Read a "2." that begins the text, or that has a "1." or a "3." in the same text."""
    value = int(match[0])
    is_first = not place.before.strip() and value <= LAST_LONE_ITEM and not place.has("dotted_ordinal")
    if not is_first and not regex.search(rf"(?<!\S)(?:{value - 1}|{value + 1})[.)] ", match.string):
        return None
    if place.has("dotted_ordinal") and regex.search(r"\b\p{L}{2,4} $", place.before):  # am 1. und am 2. Mai
        return None
    return Readings(merged(place.say("item", **_slots(value)), place.say(f"item_{value}")))


def read_roman(match: Match, place: Place) -> Readings | None:
    """Read capitals that may be a Roman numeral. Return None where they are an ordinary word."""
    letters = match["numeral"]
    values = [_ROMAN_VALUES[letter] for letter in letters]
    value = sum(-this if this < then else this for this, then in zip(values, [*values[1:], 0], strict=True))
    is_small = set(letters) <= set("IVX")
    if match["ending"]:
        return Readings(_with_ending(value, match["ending"], place)) if is_small else None
    slots, spelled = _slots(value), spelled_out(letters, place.writing)[:2]
    size = ["high"] if value > LAST_ORDINAL_RULER else [str(value)]
    ruler, numbered = (
        place.say(*(f"{key}_{one}" for one in size), key, **slots) for key in ("ruler", "numbered")
    )
    numbered += place.writing.numerals.year(value) + place.writing.read_foreign_number(str(value))
    as_word = place.writing.read_word(letters)
    if len(letters) == 1 and not (is_small and place.has("ruler", "numbered", "name")):
        return None
    if place.has("letters"):
        return Readings(spelled, numbered[:1] + ruler[:1])
    if is_small and place.has("ordinal"):
        return Readings(named(value, kind="ordinal")(place), named(value)(place)[:1])
    if len(letters) == 1:
        if place.has("numbered"):
            return Readings(numbered + as_word)
        return Readings(ruler + as_word if place.has("ruler") else as_word + ruler + numbered)
    if place.has("numbered"):
        return Readings(numbered + (() if is_small else as_word), spelled)
    if is_small and place.has("ruler"):
        return Readings(ruler, spelled + numbered[:1])
    if not is_small and len(letters) <= 3:
        return None
    is_after_name = regex.search(r"\p{Lu}\p{Ll}+ $", place.before)
    return Readings(merged(ruler, numbered, as_word) if is_after_name else merged(numbered, as_word, ruler))


def read_decade(match: Match, place: Place) -> Readings:
    """Read "1990s" or "80er". "30s" may also be seconds."""
    numerals, value = place.writing.numerals, int(match["digits"])
    names = numerals.year(value) or numerals.plain(value)
    seconds = unit_nouns(place.writing, "s")[0][-1:] if match[0] == f"{value}s" else ()
    return Readings(place.say("decade", n=names) + place.fill(seconds, {"n": named(value)}))


def read_power(match: Match, place: Place) -> Readings:
    power, slots = _exponent(match[0], place)
    readings = place.say(f"power_{power}") + place.say("power", **slots)
    # A transcript writes x³ as "x3", but 10³ is not "ten three".
    is_after_letter = power > 0 and place.before[-1:].isalpha()
    return Readings(readings + place.fill(["{n}"] * is_after_letter, slots))


def read_scientific(match: Match, place: Place) -> Readings | None:
    """Read "1e-5" as it is written, or as a multiple of a power of ten."""
    if place.has("code"):
        return None
    slots, factor = _exponent(match["power"], place)[1], amount(match["n"])
    as_written = place.fill(["{a} {e} {n}"], {"a": factor, "e": spelled_out("E", place.writing), **slots})
    powers = place.say("pair", a=named(10), b=place.say("power", **slots))
    right = merged(as_written, place.say("product", a=factor, b=powers), powers * (match["n"] == "1"))
    return Readings(right + read_code(place).right * match[0].isalnum())


def _exponent(written: str, place: Place) -> tuple[int, dict[str, Slot]]:
    power = int(unicodedata.normalize("NFKC", written).lstrip("^").replace("−", "-"))
    slots = _slots(abs(power))
    if power < 0:
        slots = {key: place.say("negative", n=slot) for key, slot in slots.items()}
    return power, slots


def _slots(value: int) -> dict[str, Slot]:
    return {"n": named(value), "nth": named(value, kind="ordinal")}


def _with_ending(value: int, ending: str, place: Place) -> SpokenForms:
    """Return the forms of an ordinal that end as it is written. In Russian, "5-ти" is a cardinal."""
    ordinals = named(value, kind="ordinal")(place) + place.templates(f"ordinal_{value}")
    cardinals = named(value)(place) if ending.startswith("-") else ()
    last = regex.sub(r"[^a-zа-я]", "", ending.lower())[-1:]
    return tuple(name for name in ordinals + cardinals if name.endswith(last)) or ordinals
