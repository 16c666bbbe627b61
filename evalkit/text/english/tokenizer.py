"""The rules for English words, abbreviations and symbols. Numbers and codes are looked for first."""

import unicodedata

from evalkit.text.english import casual, lexicon
from evalkit.text.english.numbers import NUMERALS
from evalkit.text.english.word_forms import Context, word_readings
from evalkit.text.forms.writing import END, Match, WordRule, one_of
from evalkit.text.regexes import compiled
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import SpokenForms, Token, joined, spelled


def _word(match: Match, previous: Token | None) -> SpokenForms:
    readings = word_readings(match[0], Context.around(match, previous))
    if subscript := compiled(r"(\p{L})([₀-₉]{1,9})").fullmatch(match[0]):
        index = NUMERALS.plain(int(unicodedata.normalize("NFKC", subscript[2])))
        readings += joined([subscript[1].upper()], ["sub"], index)
    return readings


def _underscore(match: Match, previous: Token | None) -> SpokenForms:
    before = Context.around(match, previous).previous
    if before in ("∑", "∏", "∫", "lim"):
        return ("from", "as", "over", "")
    if before == "log":
        return ("base", "sub", "")
    return ("sub", "", "subscript", "underscore") if len(before) < 2 else ("underscore", "", "sub")


def _initials(match: Match, previous: Token | None) -> SpokenForms:
    known = lexicon.ABBREVIATIONS.get(match[0].lower(), ())
    return (*known, spelled(match[0]))


def _dash(match: Match, previous: Token | None) -> SpokenForms:
    """Read a dash. It is spoken only between the terms of a formula."""
    context = Context.around(match, previous)
    is_term = compiled(r"[0-9]*[b-z]|[²³]|[0-9.]+|a").fullmatch(context.previous)
    is_sum = is_term and compiled(r" (?:[0-9]|[b-z]\b)").match(context.after)
    return ("minus", "") if is_sum else ()


WORD_RULES: tuple[WordRule, ...] = (
    (rf"(?:Ph\.D|\p{{Latin}}(?:\.\p{{Latin}})+){END}", _initials),
    (
        rf"(?:XX?S|X{{1,3}}L|(?<=(?i:\bsizes?):? )[SML]){END}(?!['’.]\p{{L}})",
        lambda match, _: (spelled(match[0]), *lexicon.SIZES[match[0]]),
    ),
    (
        r"(?i)(?<=(?<!\w)['‘’])(?:cause|em|bout)\b",
        lambda match, _: casual.casual_readings(f"'{match[0].lower()}"),
    ),
    (
        r"(?i)[a-z]{0,12}[aeiouy][a-z]{0,12}in(?=['’](?!\w))",
        lambda match, _: casual.dropped_g_readings(match[0].lower()),
    ),
    (r"\p{Latin}(?:[\p{Latin}0-9₀-₉]|\p{M}|['’ʼ](?=\p{Latin}))*", _word),
    (r"[-–](?!>)", _dash),
    (r"(?<=\w)\.(?=[a-z]{2})", lambda *_: ("dot", "")),
    (r"(?<=[^\W_]|[)∑∏∫] ?|lim |log )_(?=[^\W_]|\()", _underscore),
    (r"(?<=\b[fgh])\(", lambda *_: ("of", "")),
    (r"<(?=\p{L}[\w ,.<]{0,40}(?<! )>(?!\w))", lambda *_: (*lexicon.SYMBOLS["<"], "of", "")),
    (r"(?<=<\p{L}[\w ,.>]{0,40}(?<! ))>(?!\w)", lambda *_: (*lexicon.SYMBOLS[">"], "")),
    (
        rf"(?:{one_of(lexicon.SYMBOLS)})(?!(?<=\p{{Greek}})\p{{Greek}}{{2}})",
        lambda match, _: lexicon.SYMBOLS[match[0]],
    ),
    (r"(?:(?![\p{Latin}0-9])[\p{L}\p{N}]\p{M}*)+", lambda match, _: (normal_spelling(match[0]),)),
)
