"""Web and mail addresses, split into the words and marks that a reader says."""

from collections.abc import Iterator

import regex

from evalkit.text.english import dictionary, lexicon
from evalkit.text.english.spoken_forms import WRITING
from evalkit.text.english.word_forms import Context, word_readings
from evalkit.text.forms.amounts import read_number
from evalkit.text.forms.codes import digit_groups
from evalkit.text.forms.writing import Place
from evalkit.text.tokens import SpokenForms, Token, joined, spelled, unique

MAX_SPELLED_LETTERS = 16

_LABEL = r"[A-Za-z0-9][A-Za-z0-9-]{0,62}+"
_PATH = r"""(?:[!#-;=?-Z^_a-z~]*[A-Za-z0-9/])"""
# With nothing else to mark an address, its ending must be no file type and no word after a missing space.
_DOMAIN = (
    r"(?i:com|org|net|edu|gov|mil|info|biz|dev|app|xyz|tech|online|site|store|shop|blog|cloud|museum|io|ai)"
    r"|travel|news|media|agency|studio|design|email|club|wiki|academy|digital|systems|solutions|services"
    r"|network|software|finance|health|games|photography|community|foundation|university|coop|aero|mobi|asia"
    r"|(?!js|ts|py|md|sh|rs|gz|am|an|as|at|be|by|do|go|he|if|in|is|it|my|no|of|on|or|so|to|up|we)[a-z]{2}"
)
ADDRESS = regex.compile(
    rf"(?<![A-Za-z0-9_@%+-]|[A-Za-z0-9]\.)(?:(?i:[a-z]{{2,8}}://|www\.){_PATH}"
    rf"|[A-Za-z0-9][A-Za-z0-9._%+-]{{0,63}}+@{_LABEL}(?:\.{_LABEL})+"
    rf"|(?:{_LABEL}\.){{1,8}}(?:{_DOMAIN}|[a-z]{{2,24}}(?=/[A-Za-z0-9]))(?![A-Za-z0-9])"
    rf"(?:\.[a-z]{{2}}\b)?(?::[0-9]+)?(?:(?=[/?#]){_PATH}|['’]s\b)?)"
)
_PART = regex.compile(
    r"(?P<scheme>[A-Za-z]{2,8})://|(?P<www>(?i:www)\.)|[0-9]{1,32}|[A-Z]+(?![a-z])|[A-Z]?[a-z]+(?:['’]s\b)?|."
)
_SLASHES = ("slash slash", "forward slash forward slash", "double slash", "double forward slash")


def address_tokens(address: regex.Match[str]) -> Iterator[Token]:
    """Split one match of `ADDRESS` into tokens."""
    for part in _PART.finditer(address.string, *address.span()):
        if readings := _readings(part, is_last=part.end() == address.end()):
            yield Token(part[0], part.start(), part.end(), unique(readings))


def _readings(part: regex.Match[str], is_last: bool) -> SpokenForms:
    written = part[0]
    if part["scheme"]:
        return (*joined(_label(part["scheme"]), ["colon"], _SLASHES), "")
    if part["www"]:
        return (*joined(["W W W", "www", "triple W", "dub dub dub"], ["dot"]), "")
    if written.isdigit():
        place = Place(WRITING, "", written, "")
        return read_number(place).right + digit_groups(place)
    if written[0].isalpha():
        return _label(written.replace("’", "'"))
    return lexicon.ADDRESS_MARKS.get(written, ()) + ("",) * is_last * (written == "/")


def _label(letters: str) -> SpokenForms:
    """Read part of an address as a word and letter by letter, the likelier first."""
    words = (*word_readings(letters, Context()), letters.lower())
    if len(letters) == 1 or len(letters) > MAX_SPELLED_LETTERS:
        return words[:-1]
    is_word = dictionary.is_said_as_word(letters) or (len(letters) > 3 and regex.search("[aeiouy]", letters))
    if is_word and letters.lower() not in ("io", "ai", "edu", "us", "ca", "de"):
        return (letters.lower(), *words, spelled(letters))
    return (spelled(letters), *words)
