"""The words, abbreviations and symbols of a language that is written with spaces."""

import regex

from evalkit.text.forms.writing import Match, WordRule
from evalkit.text.plain_tokens import WORD
from evalkit.text.regexes import compiled
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import SpokenForms, Token, parse_forms, unique


def word_rules(abbreviations: str) -> list[WordRule]:
    """Return a language's rules, given its abbreviations and symbols in lower case, for `parse_forms`."""
    table = parse_forms(abbreviations)
    keys = sorted(table, key=len, reverse=True)

    def expand(match: Match, previous: Token | None) -> SpokenForms:
        as_written = " ".join(compiled(r"\p{L}+").findall(match[0]))
        return unique(map(normal_spelling, filter(None, (*table[keys[match.lastindex - 1]], as_written))))

    return [
        (f"(?i){'|'.join(map(_abbreviation, keys))}", expand),
        (rf"{WORD}|\p{{Nd}}+", lambda match, _: (normal_spelling(match[0]),)),
    ]


def word_in_code(letters: str) -> SpokenForms:
    """Keep a capital on a code's letters, which marks them as a word that may be foreign."""
    return (letters if letters.isupper() else letters.title(),)


def _abbreviation(key: str) -> str:
    """Match an abbreviation without its last full stop, which may also end the sentence."""
    letters = r"\. ?".join(map(regex.escape, key.removesuffix(".").split(".")))
    before = r"(?<![\p{L}'’-])" if key[0].isalpha() else ""
    after = r"(?=\.)" if key[-1] == "." else r"(?![\p{L}\p{M}'’])" if key[-1].isalpha() else ""
    return f"{before}({letters}){after}"
