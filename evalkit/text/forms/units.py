"""The symbols of units and currencies, and their names in each language."""

from collections.abc import Callable
from decimal import Decimal
from functools import cache

import regex

from evalkit.text.forms.writing import Writing
from evalkit.text.scripts import hiragana
from evalkit.text.tokens import SpokenForms, parse_forms

Noun = tuple[str, ...]
"""A name with `{n}` for its number: the singular, in Russian the form after 2, and last the plural."""

CLDR_UNITS = parse_forms("""
    %: percent; ‰: permille; °: degree; °C: celsius; °F: fahrenheit; K: kelvin; km: kilometer; m: meter;
    cm: centimeter; mm: millimeter; μm: micrometer; nm: nanometer; ft: foot; km²: square-kilometer;
    m²: square-meter; cm²: square-centimeter; ft²: square-foot; m³: cubic-meter; cm³: cubic-centimeter;
    t: tonne; kg: kilogram; g: gram; mg: milligram; μg: microgram; lb: pound; oz: ounce; L: liter;
    dL: deciliter; cL: centiliter; mL: milliliter; h: hour; min: minute; s: second; ms: millisecond;
    μs: microsecond; ns: nanosecond; km/h: kilometer-per-hour; m/s: meter-per-second; mph: mile-per-hour;
    Hz: hertz; kHz: kilohertz; MHz: megahertz; GHz: gigahertz; kB: kilobyte; MB: megabyte; GB: gigabyte;
    TB: terabyte; Mb: megabit; Gb: gigabit; W: watt; mW: milliwatt; kW: kilowatt; MW: megawatt; GW: gigawatt;
    kWh: kilowatt-hour; V: volt; A: ampere; mA: milliampere; Ω: ohm; J: joule; kJ: kilojoule; N: newton;
    kcal: kilocalorie; Pa: pascal; hPa: hectopascal; kPa: kilopascal; mmHg: millimeter-ofhg; px: pixel
""")
CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "₩": "KRW", "₽": "RUB", "R$": "BRL"}
CURRENCIES |= {code: code for code in ("CHF", "CAD", "AUD", "CNY", "MXN")}
RELATED = (
    *("μg mg g kg lb", "nm mm cm m km mi ft", "mL L", "m m² m³", "km km²", "ms s min h", "km/h mph m/s"),
    *("°C °F", "Hz kHz MHz GHz", "kB MB GB TB Mb Gb", "mW W kW MW kWh", "% ‰", "tsp tbsp", "$ € £"),
)
"""The units that a reader may take for one another."""
_SPELLINGS = parse_forms("""
    °C: ℃, ºC, ° C; °F: ℉, ºF, ° F; μm: µm; μg: µg, mcg; μs: µs; m²: m2, ㎡, m^2; km²: km2, km^2; m³: m3, m^3;
    L: l, ℓ; mL: ml; dL: dl; cL: cl; kB: KB, kb; GB: gb; kHz: KHz, khz; GHz: ghz; kg: Kg; km: Km; km/h: Km/h;
    lb: lbs; $: US$, USD; €: EUR; £: GBP; ¥: JPY; ₽: RUB; R$: BRL; ₹: INR; ₩: KRW
""")
_WRITTEN_OUT = ("m", "km", "kg", "L", "h", "lb", "mi", "in", "cup", "tsp", "tbsp", *CURRENCIES)
"""The units whose name may be said inside their number, as in "a mile and a half" or "acht Euro fünfzig"."""


@cache
def symbols(writing: Writing) -> dict[str, str]:
    """Map each way to write a unit or a currency to its key."""
    spellings = (*_SPELLINGS.items(), *writing.unit_spellings.items())
    keys = {key: key for key in (*CLDR_UNITS, *CURRENCIES, *writing.units)}
    return keys | {spelling: key for key, others in spellings for spelling in others}


@cache
def written_names(writing: Writing) -> dict[str, tuple[str, Noun]]:
    """Map the names that may be said inside their number, in lower case, to their key and their forms."""
    return {
        name[1]: (key, noun)
        for key in reversed(_WRITTEN_OUT)
        for noun in unit_nouns(writing, key)
        for form in noun
        if (name := regex.fullmatch(r"\{n\} (\p{L}+)", form))
    }


@cache
def unit_nouns(writing: Writing, key: str) -> tuple[Noun, ...]:
    """Return the names of a unit or a currency: the language's own, and then CLDR's."""
    from babel.numbers import get_currency_name
    from babel.units import format_unit

    listed = parse_nouns(writing.units.get(key, ()))
    names = []
    if key in CURRENCIES:
        names = [f"{n} {get_currency_name(CURRENCIES[key], n, writing.locale)}" for n in (1, 2, 5)]
    elif key in CLDR_UNITS:
        names = [format_unit(n, CLDR_UNITS[key][0], "long", locale=writing.locale) for n in (1, 2, 5)]
    words = (hiragana(regex.sub(r"[-\s]", " ", name).lower().replace("’", "'")) for name in names)
    in_cldr = tuple(" ".join(regex.sub("[125]", " {n} ", name).split()) for name in words)
    is_spoken = in_cldr and not regex.search(r"[^\p{L}\p{M} '{}]", "".join(in_cldr))
    return (*listed, in_cldr) if is_spoken else tuple(listed)


def parse_nouns(entries: SpokenForms) -> list[Noun]:
    """Parse entries such as `foot/feet`."""
    return [tuple(map(as_noun, entry.split("/"))) for entry in entries]


def as_noun(name: str) -> str:
    return name if "{n}" in name else f"{{n}} {name}"


def after_number(noun: Noun, value: Decimal, locale: str) -> str:
    """Return the form of a name that follows this number."""
    category = plural_category(value, locale)
    return noun[0] if category == "one" else noun[-1] if category == "many" else noun[min(1, len(noun) - 1)]


def plural_category(value: Decimal | int, locale: str) -> str:
    return _plural_rule(locale)(value)


@cache
def _plural_rule(locale: str) -> Callable[[Decimal | int], str]:
    from babel import Locale

    return Locale.parse(locale).plural_form


def scale_value(name: str, writing: Writing) -> int | None:
    """Return the power of ten that a word such as "million" names."""
    powers = (10**exponent for exponent in range(3, 13))
    return next((power for power in powers if writing.numerals.plain(power)[0].endswith(name)), None)
