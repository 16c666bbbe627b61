"""What English abbreviations, units and symbols stand for. Readings are commonest first."""

import re

from evalkit.text.tokens import SpokenForms, parse_forms

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH_ABBREVIATIONS = {month[:3]: month for month in MONTHS} | {"sept": "september"}

SCALES = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "t": "trillion"} | {
    scale: scale for scale in ("thousand", "million", "billion", "trillion")
}

CURRENCIES: dict[str, tuple[SpokenForms, SpokenForms]] = {
    "$": (("dollar", "dollars"), ("cent", "cents")),
    "£": (("pound", "pounds"), ("penny", "P", "pence")),
    "€": (("euro", "euros"), ("cent", "cents")),
    "¥": (("yuan", "yen"), ()),
    "₹": (("rupee", "rupees"), ()),
    "₩": (("won",), ()),
}
"""A sign's unit and its hundredth, each with the singular first and the plural last."""

SYMBOLS = parse_forms("""
    &: and, ampersand; +: plus, and; =: equals, is equal to, equal to, is, equal; −: minus;
    ×: times, multiplied by, by, X; *: times, multiplied by, star, asterisk; ÷: divided by, over;
    /: slash, -, or, per, over, divided by; ±: plus or minus, plus minus; %: percent;
    <: less than, is less than, under; >: greater than, is greater than, more than, over;
    ≤ <=: less than or equal to, is less than or equal to, at most, is at most;
    ≥ >=: greater than or equal to, is greater than or equal to, at least, is at least;
    ≠ !=: is not equal to, not equal to, does not equal, not equals; ==: equals, is equal to, equals equals;
    ≈: approximately, is approximately, is approximately equal to, approximately equals, is about, about;
    ~: about, approximately, around, to, tilde, -; √: the square root of, square root of, root; ∞: infinity;
    ^: to the power of, to the, to, raised to the power of, caret;
    @: at; #: number, hash, hashtag, sharp, pound, -; §: section;
    → -> =>: to, -, arrow, gives, implies; °: degrees, degree; ¢: cents, cent; $: dollars, dollar, -;
    £: pounds, pound; €: euros, euro; π: pi; α: alpha; β: beta; γ: gamma; δ Δ: delta; θ: theta; λ: lambda;
    μ µ: mu, micro; σ Σ: sigma; ω: omega; Ω: ohms, ohm, omega; ε: epsilon; ζ: zeta; η: eta; ι: iota;
    κ: kappa; ν: nu; ξ Ξ: xi; ρ: rho; τ: tau; υ: upsilon; φ Φ: phi; χ: chi; ψ Ψ: psi; Γ: gamma; Θ: theta;
    Λ: lambda; Π: pi; ⁄: over, divided by; ∛: the cube root of, cube root of, cube root, the cubed root of;
    ∜: the fourth root of, fourth root of; ∑: the sum, sum, the sum of, sum of, summation, sigma;
    ∏: the product, product, the product of; ∫: the integral, integral, the integral of, integral of;
    ∂: partial, D; ∈: in, is in, is an element of, belongs to; ∪: union; ∩: intersect, intersection;
    ∠: angle; ≡: is equivalent to, is congruent to, equivalent to
""")

ADDRESS_MARKS = parse_forms("""
    .: dot, point; @: at; /: slash, forward slash; -: dash, hyphen, -; _: underscore, -; :: colon, -;
    ?: question mark, -; =: equals, equal, equals sign, -; &: and, ampersand, -; #: hash, pound, hashtag, -;
    %: percent, -; +: plus, -; ~: tilde, -
""")

FUNCTIONS = parse_forms("""
    sin: sine, sine of; cos: cosine, cosine of; tan: tangent, tangent of, tan of; log: log of, logarithm of;
    ln: natural log, natural log of, the natural log of, L N; lim: limit, the limit
""")
"""These readings apply before a bracket, a number or a variable."""

ABBREVIATIONS = parse_forms("""
    mr: mister; mrs: missus; dr: doctor, drive; st: saint, street; prof: professor, prof; jr: junior;
    sr: senior; mt: mount; ave: avenue, ave; rd: road; blvd: boulevard; vs: versus, V S; etc: et cetera;
    e.g: for example, E G; i.e: that is, I E; approx: approximately, approx; dept: department;
    inc: inc, incorporated; ltd: limited; corp: corp, corporation; govt: government; capt: captain;
    sgt: sergeant; lt: lieutenant; ph.d phd: P H D; ok: okay, O K; alright: all right; aka a.k.a: A K A,
    also known as
""")
"""These readings apply in any letter case, with or without a full stop."""

DOTTED_ABBREVIATIONS = parse_forms("""
    gen: general; col: colonel; rev: reverend; sen: senator; rep: representative; gov: governor;
    co: company; fig: figure; vol: volume; ch: chapter; apt: apartment; est: established; ft: fort, feet;
    mon: monday; tue tues: tuesday; wed: wednesday; thu thur thurs: thursday; fri: friday; sat: saturday;
    sun: sunday
""")
"""Words of their own too: abbreviations only with a capital, a full stop and more text after it."""

_UNIT_NAMES = parse_forms("""
    Hz: hertz; kHz KHz khz: kilohertz; MHz: megahertz; GHz ghz: gigahertz; THz: terahertz; dB: decibel;
    km: kilometer; cm: centimeter; mm: millimeter; nm: nanometer; μm: micrometer, micron; m: meter;
    mi: mile; ft: foot; in: inch; yd: yard; kg: kilogram, kilo; g: gram; mg: milligram; μg: microgram;
    lb lbs: pound; oz: ounce; t: ton; l L: liter; ml mL: milliliter; gal: gallon; tsp: teaspoon;
    tbsp: tablespoon; s sec secs: second; ms: millisecond; μs: microsecond; ns: nanosecond;
    min mins: minute; h hr hrs: hour; yr yrs: year; kB KB kb: kilobyte; MB: megabyte; GB gb: gigabyte, gig;
    TB: terabyte; KiB: kibibyte; MiB: mebibyte; GiB: gibibyte; Mb: megabit; Gb: gigabit; W: watt;
    kW: kilowatt; MW: megawatt; GW: gigawatt; mW: milliwatt; kWh: kilowatt hour; V: volt; kV: kilovolt;
    mV: millivolt; A: amp, ampere; mA: milliamp; mAh: milliamp hour; J: joule; kJ: kilojoule; N: newton;
    K: kelvin; cal: calorie; kcal: kilocalorie, calorie; Pa: pascal; kPa: kilopascal; px: pixel;
    mph: mile per hour, mile an hour; kph km/h: kilometer per hour, kilometer an hour; m/s: meter per second;
    km/s: kilometer per second; rpm: revolution per minute; fps: frame per second; bpm: beat per minute;
    kbps: kilobit per second; Mbps: megabit per second; Gbps: gigabit per second;
    MB/s: megabyte per second; GB/s: gigabyte per second; USD: dollar, U S dollar; EUR: euro; GBP: pound;
    °C: degree celsius, degree C, degree centigrade, degree; °F: degree fahrenheit, degree F, degree
""")
_IRREGULAR_PLURALS = {"foot": "feet", "inch": "inches"}


def _plural(unit: str) -> str:
    """Make a unit's name plural. The noun is first in "mile per hour", and last in "kilowatt hour"."""
    noun = unit.split()[0] if re.search(r"^degree| per | an ", unit) else unit
    plural = noun if noun.endswith("hertz") else _IRREGULAR_PLURALS.get(noun, f"{noun}s")
    return plural + unit.removeprefix(noun)


UNITS = {symbol: (names, tuple(map(_plural, names))) for symbol, names in _UNIT_NAMES.items()}
"""A unit's singular and plural names. Case matters: mW is not MW."""

AMBIGUOUS_UNITS = frozenset({"in", "mi", "mm", "min", "sec", "gal", "cal", "Pa"})
"""Like the one-letter units, these are units only after a number."""


def unit_of(written: str) -> str:
    """Return the name of the currency or unit that a word is written with, or an empty string."""
    for sign, (units, _) in CURRENCIES.items():
        if sign in written:
            return units[0]
    return _UNIT_NAMES.get(written.lstrip("-−0123456789.,").replace(" ", ""), ("",))[0]


INITIALISMS = frozenset({"AI", "ID", "IT", "LA", "UN", "US", "WHO"})
"""Words that are more often initials when they are in capitals."""

NUMBERED_THINGS = frozenset(
    {"act", "article", "book", "bowl", "chapter", "class", "episode", "grade", "level", "part", "phase"}
    | {"scene", "section", "stage", "title", "type", "volume", "war", "vol"}
)
RULERS = frozenset(
    {"charles", "edward", "elizabeth", "francis", "george", "henry", "james", "napoleon", "richard"}
)
"""After these, even I, V and X may be roman numerals."""

CASUALLY_AMBIGUOUS = frozenset(
    {"an", "and", "can", "for", "get", "our", "than", "them", "was", "when", "will", "your"}
)
"""Said casually these are other words ("when" as "win"), so only the careful reading makes a homophone."""

_AMERICAN_SPELLINGS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(arm|behavi|col|endeav|fav|flav|harb|hon|hum|lab|neighb|^od|rum|sav|vap|vig)our", r"\1or"),
        (r"(calib|cent|fib|lit|met|somb|theat)re(s?)$", r"\1er\2"),
        (r"(\w{2}(?:al|an|ar|as|ern|gn|ic|im|it|og|on|or))is(e[sdr]?|ing|ations?)$", r"\1iz\2"),
        (r"(anal|paral|catal)ys(e|ed|ing)$", r"\1yz\2"),
        (r"^(def|lic|off|pret)ence(s?)$", r"\1ense\2"),
        (r"^(cancel|fuel|label|level|model|signal|travel)l(ed|ing|ers?)$", r"\1\2"),
        (r"^(anal|catal|dial)ogue(s?)$", r"\1og\2"),
        (r"(gram)me(s?)$", r"\1\2"),
        (r"^grey", "gray"),
        (r"^tyre", "tire"),
        (r"^sulph", "sulf"),
        (r"^jewellery$", "jewelry"),
    )
)


def american_spelling(word: str) -> str:
    """Return the American spelling of a lower-case word, such as "color" for "colour"."""
    for pattern, replacement in _AMERICAN_SPELLINGS:
        word = pattern.sub(replacement, word)
    return word
