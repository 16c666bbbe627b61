"""Numbers with their signs and units: measures, sums of money, ranges, scores and fractions."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import regex

from evalkit.text.forms import units
from evalkit.text.forms.amounts import amount, misread_amount, parse_number, read_number
from evalkit.text.forms.codes import digit_groups, in_one_group, spelled_out
from evalkit.text.forms.dates import calendar_dates, nil_scores
from evalkit.text.forms.numerals import MAX_CARDINAL_DIGITS, changed
from evalkit.text.forms.units import Noun
from evalkit.text.forms.writing import Match, Place, Readings, Slot, merged, named
from evalkit.text.regexes import compiled
from evalkit.text.tokens import SpokenForms, unique

COMMON_DENOMINATORS = (2, 3, 4, 5, 6, 8)
MAX_RARE_READINGS = 8

_FRACTION_PARTS = regex.compile(r"(?:([0-9]+)[ -]+)?([0-9]+)[/⁄]([0-9]+)")


@dataclass(frozen=True)
class _Measure:
    """The unit of a quantity, which may be none, and the ways in which it surrounds the number."""

    place: Place
    key: str
    nouns: tuple[Noun, ...]
    value: Decimal
    is_whole: bool

    def around(self, cores: SpokenForms, **slots: Slot) -> SpokenForms:
        """Fill templates for the number, with the unit in each form that suits it."""
        place, writing = self.place, self.place.writing
        if not self.nouns:
            return place.fill(cores, slots)
        proper = [units.after_number(noun, self.value, writing.locale) for noun in self.nouns]
        others = changed(unique(form for noun in self.nouns for form in noun), writing.unit_endings, True)
        frames = [(proper, place)]
        if not self.is_whole:
            frames.append((list(others), place))
        elif writing.other_plurals is not None and (self.value != 1 or writing.other_plurals):
            frames.append((list(others), place._replace(form=writing.other_plurals)))
        filled = (
            here.fill([form.replace("{n}", core) for form in forms for core in cores], slots)
            for forms, here in frames
        )
        return merged(*filled)

    def names(self, index: int) -> SpokenForms:
        """Return the unit's singular names for index 0 and its plural ones for -1, with no number."""
        return unique(noun[index].replace("{n}", "") for noun in self.nouns)

    def inside(self, *keys: str, **slots: Slot) -> SpokenForms:
        """Fill templates that place the unit themselves, as `{unit}` or `{units}`."""
        singular, plural = ("|".join(self.names(index)) for index in (0, -1))
        templates = (
            template.replace("{unit}", f"({singular})").replace("{units}", f"({plural}|{singular})")
            for template in self.place.templates(*keys)
        )
        return self.place.fill(templates, slots) if self.nouns else ()


def read_quantity(match: Match, place: Place) -> Readings | None:
    """Read a number, a fraction or a range, with its sign, its scale and its unit."""
    if match["sign"]:
        place = place._replace(before=f"{place.before}- ")
    measure = _measure_of(match, place)
    if match["low"]:
        right, wrong = _range(match, measure)
    elif fraction := _fraction_parts(match["amount"]):
        right, wrong = _fraction(fraction, match["amount"], measure)
    elif measure.nouns:
        right, wrong = _measured(match, measure)
    else:
        right, wrong = read_number(place._replace(written=match["amount"]))
    if measure.key and measure.key not in units.CURRENCIES and place.has("ingredient"):
        right = place.say("of_ingredient", n=right)
    if match["sign"]:
        keys = ["negative", *["below_zero"] * (measure.key.startswith("°") or place.has("temperature"))]
        right, wrong = (merged(*(place.say(key, n=readings) for key in keys)) for readings in (right, wrong))
    return Readings(right, wrong)


def read_unit(match: Match, place: Place) -> Readings:
    """Read the symbol of a unit that has no number before it."""
    writing = place.writing
    measure = _Measure(
        place, "", units.unit_nouns(writing, units.symbols(writing)[match[0]]), Decimal(), True
    )
    letters = spelled_out(match[0], writing)[:2] + writing.read_word(match[0]) if match[0].isalpha() else ()
    names = (
        measure.names(0) + measure.names(-1)
        if place.before[-1:] == "/"
        else measure.names(-1) + measure.names(0)
    )
    return Readings(letters + names if match[0].isupper() else names + letters)


def _unit_of(match: Match, place: Place) -> tuple[str, tuple[Noun, ...]]:
    writing, symbol = place.writing, match["currency"] or match["unit"]
    key, nouns = "", tuple[Noun, ...]()
    if match["name"]:
        key, noun = units.written_names(writing).get(match["name"].lower(), ("", (f"{{n}} {match['name']}",)))
        nouns = (noun,)
    elif symbol:
        key = units.symbols(writing).get(symbol, symbol)
        nouns = units.unit_nouns(writing, key) or ((units.as_noun(symbol),),)
        nouns += tuple((units.as_noun(letters),) for letters in _letters_of_unit(match, place))
    return key, nouns


def _measure_of(match: Match, place: Place) -> _Measure:
    writing, (key, nouns) = place.writing, _unit_of(match, place)
    is_fraction = bool(_fraction_parts(match["amount"]))
    whole, decimals = ("0", "5") if is_fraction else parse_number(match["amount"], writing)[0]
    value = Decimal(f"{whole[-MAX_CARDINAL_DIGITS:] or 0}.{decimals[:3].rstrip('0')}")
    is_whole = not decimals.strip("0")
    if match["scale"]:
        scales = units.parse_nouns(writing.scales[match["scale"]])
        joints = place.templates("after_million") or ("{n}",)
        counted = [noun[-1].replace("{n}", joint) for noun in nouns for joint in joints] or ["{n}"]
        counted += [noun[0] for noun in nouns if writing.other_plurals == ""]
        nouns = tuple(
            tuple(frame.replace("{n}", form) for form in scale) for frame in counted for scale in scales
        )
    elif whole.endswith("000000") and (joints := place.templates("after_million")):
        nouns = tuple((noun[-1].replace("{n}", joint),) for noun in nouns for joint in joints)
    return _Measure(place, key, nouns, value, is_whole)


def _letters_of_unit(match: Match, place: Place) -> SpokenForms:
    """Return the readings of a symbol as letters, as in "5 GB", and as a scale, as in "5m"."""
    symbol, writing = match["unit"] or match["currency"], place.writing
    if not compiled("[A-Za-z/]+").fullmatch(symbol):
        return ()
    is_spelled = (
        not symbol.islower() or len(symbol) == 1 or regex.fullmatch(writing.mark("spelled_unit"), symbol)
    )
    scales = tuple(entry.split("/")[-1] for entry in writing.scales.get(symbol, ()))
    return spelled_out(symbol, writing)[:2] + scales if is_spelled else ()


def _measured(match: Match, measure: _Measure) -> Readings:
    written, place = match["amount"], measure.place
    whole, decimals = parse_number(written, place.writing)[0]
    right = measure.around(("{n}",), n=amount(written))
    wrong = measure.around(("{n}",), n=misread_amount(written, place))[:4]
    if compiled("[a-z]+").fullmatch(match["unit"] or ""):
        wrong += place.say("pair", a=amount(written), b=spelled_out(match["unit"], place.writing))[:1]
    if written == "1":
        right += measure.around(place.templates("one_before_unit"))
    if match["currency"] and regex.match(rf" \p{{L}}{{1,3}} {regex.escape(match['currency'])}", place.after):
        right += amount(written)(place)  # The first sum of "$5 to $10" may leave its currency to the second.
    if compiled("[0-9]+[A-Za-z]").fullmatch(match[0]):  # It may be a name, as in "seat 214A".
        right += place.say("pair", a=digit_groups(place), b=spelled_out(match["unit"], place.writing))
    if compiled("[A-Za-z]").fullmatch(match["scale"] or ""):  # $50k
        right += place.say("pair", a=amount(written), b=spelled_out(match["scale"], place.writing))
    if match["scale"] and decimals:
        right = merged(right, _multiplied_out(match, Decimal(f"{whole}.{decimals}"), place))
    if match["scale"] or not 0 < len(decimals) <= 2 or len(whole) > MAX_CARDINAL_DIGITS:
        return Readings(right, wrong)
    if measure.key in units.CURRENCIES or measure.key == "m":
        in_parts = _with_hundredths(int(whole or 0), decimals.ljust(2, "0"), measure)
        right = merged(right, in_parts[:2]) if measure.key == "m" else merged(in_parts, right[:6])
    if decimals == "5" and measure.key not in units.CURRENCIES:
        count = int(whole or 0)
        keys = (f"measure_{count}_1/2", "measure_mixed_1/2") if count else ("measure_1/2",)
        right = merged(right, measure.inside(*keys, whole=named(count)))
    return Readings(right, wrong)


def _multiplied_out(match: Match, factor: Decimal, place: Place) -> SpokenForms:
    """Read "1.2 million" as "one million two hundred thousand"."""
    scale = units.scale_value(place.writing.scales[match["scale"]][0].split("/")[0], place.writing)
    if not scale or factor * scale >= 10**MAX_CARDINAL_DIGITS or factor * scale % 1:
        return ()
    measure = _Measure(place, *_unit_of(match, place), factor * scale, True)
    return measure.around(("{n}",), n=named(int(factor * scale)))[:MAX_RARE_READINGS]


def _with_hundredths(whole: int, hundredths: str, measure: _Measure) -> SpokenForms:
    """Read a sum such as $3.50, or a height such as 1,80 m, with its unit in the middle."""
    place, change = measure.place, int(hundredths)

    def counted(value: int, nouns: Iterable[Noun]) -> SpokenForms:
        forms = [units.after_number(noun, Decimal(value), place.writing.locale) for noun in nouns]
        return place.fill(forms, {"n": named(value)})

    main = counted(whole, measure.nouns[:2])
    if whole == 1:
        main += place.fill([measure.nouns[0][0]], {"n": place.templates("one_before_unit")})
    if not change:
        return main
    small = counted(change, units.parse_nouns(place.writing.cents.get(measure.key, ())))
    slots: dict[str, Slot] = {
        "main": main,
        "cents": small,
        "units": measure.names(-1),
        "whole": named(whole),
        "c": named(change),
        "cc": unique(in_one_group(hundredths, place.writing)[::-1]),
        "tenths": named(change // 10) if change >= 10 else (),
        "last": named(change % 10) if change % 10 else ("",),
    }
    key = "money" if whole else "money_below_1"
    return place.say(f"{key}_{measure.key}", key, **slots)


def _range(match: Match, measure: _Measure) -> Readings:
    """Read two numbers with a dash between them: a range, a score, a subtraction or a code."""
    place, low, high = measure.place, match["low"], match["amount"]
    a, b = (_end_of_range(written, bool(measure.nouns) or place.has("counted")) for written in (low, high))

    def say(*keys: str) -> SpokenForms:
        return merged(*(measure.around(place.templates(key), a=a, b=b) for key in keys))

    ranges = say("range", *["between"] * place.has("between"))
    if measure.nouns:
        both = place.say("range", a=measure.around(("{n}",), n=a)[:2], b=measure.around(("{n}",), n=b)[:2])
        ranges = merged(ranges, both)
    elif counter := compiled(r" ?(\p{L})(\p{L}?)").match(place.after):
        ranges += place.say("range_with_counter", a=a, b=b, counter=(counter[1], counter[0]))
    ranges = merged(ranges, _rarer_ranges(low, high, measure)) + place.templates(f"range_{low}-{high}")
    digits = [compiled(r"\D").sub("", one) for one in (low, high)]
    is_plain = low.isdigit() and high.isdigit() and len(low + high) <= MAX_CARDINAL_DIGITS
    rises = not is_plain or int(low) < int(high) or len(low) == 4
    if "~" in match["dash"] or "〜" in match["dash"]:
        return Readings(ranges + say("pair") * (place.writing.numerals.longest_group == 1), say("minus")[:2])
    if place.has("sum") and not (rises and (measure.nouns or place.has("counted"))):
        return Readings(
            say("minus") + ranges * (rises and not place.has("equation")), ranges[:2] + say("pair")[:1]
        )
    scores = merged(say("score", "pair"), nil_scores(low, high, place)) if is_plain else say("pair")
    if place.has("score") and not measure.nouns:
        return Readings(merged(scores, ranges), say("minus", "dashed")[:4])
    if rises and (measure.nouns or place.has("counted", "range", "between")) and not place.has("label"):
        is_next = is_plain and int(high) == int(low) + 1
        return Readings(ranges + say("range_of_neighbours") * is_next, say("minus", "pair", "dashed")[:6])
    right = merged(ranges, scores, say("dashed"), digit_groups(place) if len("".join(digits)) > 4 else ())
    return Readings(merged(say("minus"), right) if " " in match["dash"] else right, say("minus")[:2])


def _rarer_ranges(low: str, high: str, measure: _Measure) -> SpokenForms:
    """Read a range whose ends share their scale, as in "two to three hundred", or as ordinals."""
    place = measure.place
    ends = [parse_number(one, place.writing)[:1] for one in (low, high)]
    values = [int(whole) for end in ends for whole, decimals in end if len(whole) < 10 and not decimals]
    if len(values) < 2 or not 0 < values[0] < values[1]:
        return ()
    (a, b), readings = values, tuple[str, ...]()
    for scale, limit in ((100, 10**3), (10**3, 10**6), (10**6, 10**9)):
        if a % scale == b % scale == 0 and b < limit:
            cores = place.templates("between") * place.has("between") + place.templates("range")
            readings += measure.around(cores, a=named(a // scale), b=named(b))[:MAX_RARE_READINGS]
    if not measure.nouns and not place.has("counted"):
        readings += place.say("ordinal_range", a=named(a, kind="ordinal"), b=named(b, kind="ordinal"))
    return readings


def _end_of_range(written: str, is_quantity: bool) -> Slot:
    """Return a slot for one end of a range. Unless it is a quantity, it may be a day or a year."""

    def read(place: Place) -> SpokenForms:
        if fraction := _fraction_parts(written):
            return place.fill(_fraction_templates(fraction, place), _fraction_slots(fraction))
        return amount(written)(place) if is_quantity else read_number(place._replace(written=written)).right

    return read


_Fraction = tuple[int, int, int]
"""The whole part, the numerator and the denominator."""


def _fraction_parts(written: str) -> _Fraction | None:
    parts = _FRACTION_PARTS.fullmatch(
        unicodedata.normalize("NFKC", compiled(r"(?<=[0-9])(?=\p{No})").sub(" ", written))
    )
    return (int(parts[1] or 0), int(parts[2]), int(parts[3])) if parts else None


def _fraction_slots(fraction: _Fraction) -> dict[str, Slot]:
    whole, top, bottom = fraction
    nth = named(bottom, kind="ordinal") if bottom > 1 else ()
    return {"whole": named(whole), "a": named(top), "b": named(bottom), "nth": nth}


def _fraction_templates(fraction: _Fraction, place: Place) -> SpokenForms:
    whole, top, bottom = fraction
    keys = (f"fraction_{top}/{bottom}", f"fraction_/{bottom}", f"fraction_{top}/", "fraction")
    parts = place.templates(*keys)
    if not whole:
        return parts
    mixed = (frame.replace("{n}", part) for frame in place.templates("mixed") for part in parts)
    return (
        *place.templates(f"mixed_{whole}_{top}/{bottom}"),
        *place.templates(f"mixed_{top}/{bottom}"),
        *mixed,
    )


def _fraction(fraction: _Fraction, written: str, measure: _Measure) -> Readings:
    """Read a fraction. With a plain slash and nothing to measure, it may be a rating, a date or a name."""
    (whole, top, bottom), place, slots = fraction, measure.place, _fraction_slots(fraction)

    def say(*keys: str) -> SpokenForms:
        return merged(*(measure.around(place.templates(key), **slots) for key in keys))

    cores = _fraction_templates(fraction, place)
    right = measure.around(cores, **slots)
    if whole:
        keys = (f"measure_{whole}_{top}/{bottom}", f"measure_mixed_{top}/{bottom}")
        return Readings(merged(right, measure.inside(*keys, **slots)), say("misread_mixed"))
    part = place.fill(cores, slots)
    of_one = measure.inside(f"measure_{top}/{bottom}", "measure_fraction", n=part)
    if not measure.nouns and place.has("noun"):
        of_one = place.say(f"before_noun_{top}/{bottom}", "before_noun", n=part)
    right, bare = merged(of_one, right) if measure.nouns else merged(right, of_one), say("pair", "slashed")
    dates = calendar_dates(top, bottom, "", place, place.writing.date_orders)
    if top < bottom and (measure.nouns or place.has("portion")) and not place.has("date"):
        return Readings(right + say("out_of") * (not measure.nouns), bare[:4] + dates[:2])
    right = merged(right, say("over", "divided", "out_of"))
    if "/" not in written or place.has("sum"):
        return Readings(right, bare[:4] + dates[:2])
    if place.has("date") and dates and top != 1:
        return Readings(merged(dates, bare, right[:4]))
    if (
        top < bottom
        and bottom in COMMON_DENOMINATORS
        and written[0] != "0"
        and not place.has("date", "label")
    ):
        return Readings(right + dates * (place.writing.numerals.longest_group == 1), bare[:4] + dates[:2])
    a, b = (
        read_number(place._replace(written=one)).right for one in compiled("[0-9]+").findall(written)[-2:]
    )
    numbers = merged(*(place.say(key, a=a, b=b) for key in ("over", "pair", "slashed")))
    return Readings(merged(right, numbers, dates))
