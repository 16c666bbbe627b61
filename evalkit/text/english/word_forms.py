"""The readings of one English word: plain, an abbreviation or an acronym."""

import unicodedata
from dataclasses import dataclass

import regex

from evalkit.text.english import casual, dictionary, lexicon
from evalkit.text.english.numbers import NUMERALS
from evalkit.text.regexes import compiled
from evalkit.text.tokens import SpokenForms, Token, joined, spelled

MAX_ACRONYM_LETTERS = 5
CONTEXT_CHARACTERS = 16
SHOUTED_WORDS = 3
"""From this many words, a text all in capitals is ordinary words rather than acronyms."""

_PIECE = regex.compile(r"[0-9]{1,9}|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z']+")
_PLAIN_LETTERS = str.maketrans(
    {"’": "'", "ʼ": "'", "ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "ø": "o", "Ø": "O"}
    | {"ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ð": "d", "þ": "th", "Þ": "Th", "ı": "i"}
)


@dataclass(frozen=True)
class Context:
    """What stands around a word."""

    previous: str = ""
    after: str = ""
    after_number: bool = False
    shouted: bool = False
    """The whole text is in capitals, so they mark no acronym."""

    @classmethod
    def around(cls, match: regex.Match[str], previous: Token | None) -> "Context":
        text, start = match.string, match.start()
        after = text[match.end() : match.end() + CONTEXT_CHARACTERS]
        shouted = text.isupper() and text.count(" ") >= SHOUTED_WORDS - 1
        if previous is None or text[previous.end : start] not in ("", " ", "-", ". "):
            return cls(after=after, shouted=shouted)
        is_number = compiled(r"[0-9¼-¾]$").search(previous.written) and text[previous.end] != "."
        return cls(previous.written, after, bool(is_number), shouted=shouted)


def word_readings(written: str, context: Context) -> SpokenForms:
    """Return the readings of a word that starts with a letter."""
    word = compiled(r"\p{M}").sub("", unicodedata.normalize("NFKD", written.translate(_PLAIN_LETTERS)))
    if word.lower() in ("am", "pm", "a.m", "p.m") and (context.after_number or word == "pm"):
        return (spelled(word), word.lower().replace(".", ""))
    if context.shouted and dictionary.is_said_as_word(word) and word != "US" and word.strip("IVX"):
        word = word.lower()
    is_plain = word.islower() or word.capitalize() == word
    if is_plain and (informal := casual.casual_readings(word.lower())):
        return informal
    stem, possessive = (word[:-2], "'s") if word.lower().endswith("'s") else (word, "")
    pieces = _PIECE.findall(stem)
    if not stem.isascii() or ("'" in stem and not compiled("[0-9]").search(stem)):
        return (word.lower(),)
    if len(pieces) == 1:
        readings = _piece(stem)
    else:
        readings = joined(*map(_piece, pieces))
        if stem.isalpha():
            # "McDonald" and "iPhone" are words as they stand; "RMSNorm" is not.
            readings = (
                (*readings, stem.lower()) if compiled("[A-Z]{2}").search(stem) else (stem.lower(), *readings)
            )
    readings = _expanded(stem, context, readings)
    return tuple(reading + possessive for reading in readings)


def _piece(piece: str) -> SpokenForms:
    """Read one run of digits, of capitals or of small letters."""
    if piece[0].isdigit():
        return NUMERALS.plain(int(piece))
    lower = piece.lower()
    if len(piece) == 1:
        return ("a", "A") if lower == "a" else ("oh", "O") if piece == "O" else (piece.upper(),)
    if compiled("[A-Z]{2,}s").fullmatch(piece):
        return (f"{spelled(piece[:-1])}'s", lower)
    if piece.isupper():
        return _capitals(piece)
    return (lower, american) if (american := lexicon.american_spelling(lower)) != lower else (lower,)


def _capitals(word: str) -> SpokenForms:
    """Read an acronym as letters and as a word, the likelier first."""
    is_word = dictionary.is_said_as_word(word) and word not in lexicon.INITIALISMS
    if not dictionary.entries(word):
        is_word = len(word) > 3 and bool(compiled("[AEIOUY]").search(word[1:-1]))
    if not is_word:
        return (spelled(word), word.lower())
    may_be_spelled = len(word) <= MAX_ACRONYM_LETTERS or not dictionary.knows(word)
    return (word.lower(), spelled(word)) if may_be_spelled else (word.lower(),)


def _expanded(word: str, context: Context, readings: SpokenForms) -> SpokenForms:
    """Add what the word stands for to its readings, if it is an abbreviation."""
    lower = word.lower()
    if known := lexicon.ABBREVIATIONS.get(lower):
        if (
            lower in ("st", "dr")
            and context.previous[:1].isupper()
            and not compiled(r"\.? [A-Z]").match(context.after)
        ):
            known = known[::-1]
        return readings + known if word.isupper() and lower not in ("ok", "mr", "mrs") else known
    if word in lexicon.FUNCTIONS and compiled(r" ?(?:[(_0-9\p{Greek}]|[b-z]\b)").match(context.after):
        return lexicon.FUNCTIONS[word] + readings
    if word == "Ms":
        return ("miz", "miss")
    if lower == "no" and compiled(r"\. ?[0-9]").match(context.after):
        return ("number", *readings)
    beside_number = context.after_number or compiled(r"\.? [0-9]").match(context.after)
    if word[0].isupper() and lower in lexicon.MONTH_ABBREVIATIONS:
        month = lexicon.MONTH_ABBREVIATIONS[lower]
        if beside_number or context.after.startswith(". "):
            return (month, *readings) if beside_number else (*readings, month)
    if word.istitle() and compiled(r"\.,? \w").match(context.after):
        return readings + lexicon.DOTTED_ABBREVIATIONS.get(lower, ())
    return readings
