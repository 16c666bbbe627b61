"""The readings of one English word: plain, an abbreviation, an acronym, a unit or a roman numeral."""

import unicodedata
from dataclasses import dataclass

import regex

from evalkit.text.english import casual, dictionary, lexicon, numbers
from evalkit.text.tokens import SpokenForms, Token, joined, spelled

MAX_ACRONYM_LETTERS = 5
CONTEXT_CHARACTERS = 16

_MONTH = "|".join((*lexicon.MONTHS, *lexicon.MONTH_ABBREVIATIONS))
_PIECE = regex.compile(r"[0-9]+(?:\.[0-9]+)*|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z']+")
_ROMAN = regex.compile(r"M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})")
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_PLAIN_LETTERS = str.maketrans(
    {"’": "'", "ʼ": "'", "ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O"}
    | {"ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ð": "d", "þ": "th", "Þ": "Th", "ı": "i"}
)
_DIMENSIONS = {"2": ("square", "squared"), "3": ("cubic", "cubed")}


@dataclass(frozen=True)
class Context:
    """What stands around a word."""

    previous: str = ""
    after: str = ""
    after_number: bool = False
    attached: bool = False
    """The word touches the number before it, as in "5m"."""
    shouted: bool = False
    """The whole text is in capitals, so they mark no acronym."""

    @classmethod
    def around(cls, text: str, start: int, end: int, previous: Token | None, shouted: bool) -> "Context":
        after = text[end : end + CONTEXT_CHARACTERS]
        if previous is None or text[previous.end : start] not in ("", " ", "-", ". "):
            return cls(after=after, shouted=shouted)
        is_number = regex.search(r"[0-9¼-¾]$", previous.written) and text[previous.end] != "."
        return cls(previous.written, after, bool(is_number), shouted=shouted)

    @property
    def after_month(self) -> bool:
        return self.previous[:1].isupper() and bool(regex.fullmatch(_MONTH, self.previous.lower()))

    @property
    def before_month(self) -> bool:
        return self.after[1:2].isupper() and bool(regex.match(rf" (?:{_MONTH})\b", self.after.lower()))


def word_readings(written: str, context: Context) -> SpokenForms:
    """Return the readings of a word that starts with a letter, except those as a unit."""
    word = regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", written.translate(_PLAIN_LETTERS)))
    if word.lower() in ("am", "pm", "a.m", "p.m") and (context.after_number or word == "pm"):
        return (spelled(word), word.lower().replace(".", ""))
    if context.shouted and dictionary.is_said_as_word(word) and word != "US" and word.strip("IVX"):
        word = word.lower()
    is_plain = (word.islower() or word.capitalize() == word) and not (
        context.after_number and word in lexicon.UNITS
    )
    if is_plain and (informal := casual.casual_readings(word.lower())):
        return informal
    stem, possessive = (word[:-2], "'s") if word.lower().endswith("'s") else (word, "")
    pieces = _PIECE.findall(stem)
    if not stem.isascii() or ("'" in stem and not regex.search("[0-9]", stem)):
        return (word.lower(),)
    if len(pieces) == 1:
        readings = _numeral(stem, context, _piece(stem))
    else:
        readings = joined(*map(_piece, pieces))
        if stem.isalpha():
            # "McDonald" and "iPhone" are words as they stand; "RMSNorm" is not.
            readings = (
                (*readings, stem.lower()) if regex.search("[A-Z]{2}", stem) else (stem.lower(), *readings)
            )
    readings = _expanded(stem, context, readings)
    return tuple(reading + possessive for reading in readings)


def unit_readings(written: str, context: Context, power: str | None = None) -> SpokenForms:
    """Return a unit's names and then its letters, or nothing if the word is not a unit here."""
    symbol = written.replace("µ", "μ")
    if symbol not in lexicon.UNITS or not _is_unit(symbol, context):
        return ()
    singular, plural = lexicon.UNITS[symbol]
    names = singular + plural if context.previous.lstrip("-−") == "1" else plural + singular
    if power:
        before, after = _DIMENSIONS.get(unicodedata.normalize("NFKC", power).lstrip("^"), ("", ""))
        return joined([before], names) + joined(names, [after]) if before else ()
    return (*names, spelled(symbol)) if symbol.isascii() else names


def _is_unit(symbol: str, context: Context) -> bool:
    if symbol == "in":
        return context.attached or (context.after_number and context.after[:1] in ("", ".", ",", ")"))
    return context.after_number or not (len(symbol) == 1 or symbol in lexicon.AMBIGUOUS_UNITS)


def _piece(piece: str) -> SpokenForms:
    """Read one run of digits, of capitals or of small letters."""
    if piece[0].isdigit():
        return numbers.version(piece) if piece.count(".") > 1 else numbers.number(piece)
    lower = piece.lower()
    if len(piece) == 1:
        return ("a", "A") if lower == "a" else ("oh", "O") if piece == "O" else (piece.upper(),)
    if regex.fullmatch("[A-Z]{2,}s", piece):
        return (f"{spelled(piece[:-1])}'s", lower)
    if piece.isupper():
        return _capitals(piece)
    return (lower, american) if (american := lexicon.american_spelling(lower)) != lower else (lower,)


def _capitals(word: str) -> SpokenForms:
    """Read an acronym as letters and as a word, the likelier first."""
    is_word = dictionary.is_said_as_word(word) and word not in lexicon.INITIALISMS
    if not dictionary.entries(word):
        is_word = len(word) > 3 and bool(regex.search("[AEIOUY]", word[1:-1]))
    if not is_word:
        return (spelled(word), word.lower())
    return (word.lower(), spelled(word)) if len(word) <= MAX_ACRONYM_LETTERS else (word.lower(),)


def _expanded(word: str, context: Context, readings: SpokenForms) -> SpokenForms:
    """Add what the word stands for to its readings, if it is an abbreviation."""
    lower = word.lower()
    if known := lexicon.ABBREVIATIONS.get(lower):
        if (
            lower in ("st", "dr")
            and context.previous[:1].isupper()
            and not regex.match(r"\.? [A-Z]", context.after)
        ):
            known = known[::-1]
        return readings + known if word.isupper() and lower not in ("ok", "mr", "mrs") else known
    if word in lexicon.FUNCTIONS and regex.match(r" ?(?:[(_0-9\p{Greek}]|[b-z]\b)", context.after):
        return lexicon.FUNCTIONS[word] + readings
    if word == "Ms":
        return ("miz", "miss")
    if lower == "no" and regex.match(r"\. ?[0-9]", context.after):
        return ("number", *readings)
    beside_number = context.after_number or regex.match(r"\.? [0-9]", context.after)
    if word[0].isupper() and lower in lexicon.MONTH_ABBREVIATIONS:
        month = lexicon.MONTH_ABBREVIATIONS[lower]
        if beside_number or context.after.startswith(". "):
            return (month, *readings) if beside_number else (*readings, month)
    if word.istitle() and regex.match(r"\.,? \w", context.after):
        return readings + lexicon.DOTTED_ABBREVIATIONS.get(lower, ())
    return readings


def _numeral(word: str, context: Context, readings: SpokenForms) -> SpokenForms:
    """Add the word's readings as a roman numeral, where such a reading is ordinary."""
    if not _ROMAN.fullmatch(word):
        return readings
    previous = context.previous.lower()
    counted = previous in lexicon.NUMBERED_THINGS and (word != "I" or context.previous[0].isupper())
    surely_numeral = len(word) > 1 and (set(word) <= set("IVX") or len(word) > 3)
    if not (counted or surely_numeral or previous in lexicon.RULERS):
        return readings
    values = [_ROMAN_VALUES[letter] for letter in word]
    value = sum(-this if this < then else this for this, then in zip(values, [*values[1:], 0], strict=True))
    cardinals, nth = numbers.number(str(value))[:2], numbers.name(value, "ordinal")
    is_ruler = context.previous[:1].isupper() and not counted
    numerals = (f"the {nth}", *cardinals, nth) if is_ruler else (*cardinals, f"the {nth}")
    return numerals + readings if counted or surely_numeral else readings + numerals
