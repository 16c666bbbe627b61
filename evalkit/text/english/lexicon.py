"""What English abbreviations, units and symbols stand for. Readings are commonest first."""

import re
from functools import lru_cache

from evalkit.text.tokens import parse_forms

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
MONTH_ABBREVIATIONS = {month[:3]: month for month in MONTHS} | {"sept": "september"}

SYMBOLS = parse_forms("""
    &: and, ampersand; +: plus, and; =: equals, is equal to, equal to, is, equal; −: minus;
    ×: times, multiplied by, by, X; *: times, multiplied by, star, asterisk; ÷: divided by, over;
    /: slash, -, or, per, over, divided by, a; ±: plus or minus, plus minus; %: percent;
    <: less than, is less than, under; >: greater than, is greater than, more than, over;
    ≤ <=: less than or equal to, is less than or equal to, at most, is at most;
    ≥ >=: greater than or equal to, is greater than or equal to, at least, is at least;
    ≠ !=: is not equal to, not equal to, does not equal, not equals; ==: equals, is equal to, equals equals;
    ≈: approximately, is approximately, is approximately equal to, approximately equals, is about, about;
    ~: about, approximately, around, to, tilde, -; √: the square root of, square root of, root; ∞: infinity;
    ^: to the power of, to the, to, raised to the power of, caret; @: at;
    #: number, hash, hashtag, sharp, pound, -; §: section; → -> =>: to, -, arrow, gives, implies; π: pi;
    α: alpha; β: beta; γ: gamma; δ Δ: delta; θ: theta; λ: lambda; μ µ: mu, micro; σ Σ: sigma; ω: omega;
    Ω: ohms, ohm, omega; ε: epsilon; ζ: zeta; η: eta; ι: iota; κ: kappa; ν: nu; ξ Ξ: xi; ρ: rho; τ: tau;
    υ: upsilon; φ Φ: phi; χ: chi; ψ Ψ: psi; Γ: gamma; Θ: theta; Λ: lambda; Π: pi; ⁄: over, divided by;
    ∛: the cube root of, cube root of, cube root, the cubed root of; ∜: the fourth root of, fourth root of;
    ∑: the sum, sum, the sum of, sum of, summation, sigma; ∏: the product, product, the product of;
    ∫: the integral, integral, the integral of, integral of; ∂: partial, D;
    ∈: in, is in, is an element of, belongs to; ∪: union; ∩: intersect, intersection; ∠: angle;
    ≡: is equivalent to, is congruent to, equivalent to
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

INITIALISMS = frozenset({"AI", "ID", "IT", "LA", "UN", "US", "WHO"})
"""Words that are more often initials when they are in capitals."""

SIZES = parse_forms("""
    XXS: extra extra small, double extra small; XS: extra small; S: small; M: medium; L: large;
    XL: extra large; XXL: extra extra large, double extra large, double X L, two X L;
    XXXL: triple extra large, triple X L, three X L
""")

NUMBERED_THINGS = frozenset(
    {"act", "article", "book", "bowl", "chapter", "class", "episode", "grade", "level", "part", "phase"}
    | {"scene", "section", "stage", "title", "type", "volume", "war", "vol"}
)
RULERS = frozenset(
    {"charles", "edward", "elizabeth", "francis", "george", "henry", "james", "napoleon", "richard", "louis"}
    | {"william", "philip", "frederick", "nicholas", "alexander", "catherine", "benedict", "pius", "ramesses"}
)
"""After these, even I, V and X may be roman numerals."""

SOMETIMES_SPELLED = frozenset({"am", "us", "it", "who", "or", "ad", "era", "sat", "led", "pin", "ram"})
"""Ordinary words that a talker may take for initials."""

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


@lru_cache(maxsize=50_000)
def american_spelling(word: str) -> str:
    """Return the American spelling of a lower-case word, such as "color" for "colour"."""
    for pattern, replacement in _AMERICAN_SPELLINGS:
        word = pattern.sub(replacement, word)
    return word
