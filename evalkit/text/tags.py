"""Tags and stage directions, which must not be spoken, and bracketed asides, which may be."""

from functools import cache
from typing import Literal

import regex

_CODE = regex.compile(r"(?i:[a-z]+(?:_[a-z0-9]+)+|(?:s|spk|speaker ?)[0-9]+|[a-z]+ ?[:=] ?[\w.]+|lbreak)")
_CLAUSE_START = regex.compile(r"(?<=(?:^|[\n.!?…,;:\"“\])>。！？，；：】）—])[ \t]*)")

_ALIAS = regex.compile(r"<sub\s+alias\s*=\s*([\"'])(?P<alias>[^<>]*?)\1\s*>[^<>]*</sub>")
_XML = regex.compile(
    r"<[|｜][^<>|｜]{1,80}[|｜]>|<!--.{0,500}?-->|<[?!][A-Za-z][^<>]*>|<#[0-9.]+#>"
    r"|</(?P<name>[A-Za-z][\w:.-]*)\s*>|<(?P<name>[A-Za-z][\w:.-]*)\s*/>"
    r"|<(?P<name>[A-Za-z][\w:.-]*)(?:(?:\s+[\w:-]+\s*)?=\s*(?:\"[^\"<]*\"|'[^'<]*'|[\w.%+-]+))+\s*/?>"
)
_INLINE_ELEMENTS = frozenset(
    {"a", "b", "i", "u", "em", "strong", "code", "sub", "sup", "span", "emphasis", "prosody", "phoneme"}
)
"""These may stand inside a word. Any other tag separates words."""
_OPENING = regex.compile(r"<(?P<name>[A-Za-z][\w:.-]*)>")
_BRACKETED = regex.compile(
    r"[<＜〈](?P<body>\p{L}[\w '’:=-]{0,40})(?<! )[>＞〉]"
    r"|[\[［【]{1,2}(?P<body>\p{L}[\w '’,.:=-]{0,40})[\]］】]{1,2}(?!\([^()\s]*[/.#])"
)
_STARRED = regex.compile(r"(?<![A-Za-z0-9*\\])\*(?P<body>\p{L}[\p{L} ]{0,30})(?<! )\*(?![A-Za-z0-9*])")
_ASIDE = regex.compile(
    r"(?:(?<![A-Za-z0-9√∛∜^_⁄])|(?=.\p{L}{3}|.\p{Han}|[（［【]))"
    r"(?:[(（](?P<body>(?:[^()（）]|\([^()]*\))+)[)）]|[\[［【](?P<body>[^\[\]［］【】]+)[\]］】])"
    r"|(?<![A-Za-z0-9])[<＜〈](?P<body>\p{L}[^<>＜＞]{0,40})(?<! )[>＞〉]"
)
_OPERATOR = r"[+×÷=^²³⁄√*<>−]"


def without_tags(text: str) -> str:
    """Remove XML tags, control tokens and clear stage directions. The text between two tags stays."""
    text = _ALIAS.sub(r"\g<alias>", text)
    closed = set(regex.findall(r"</([\w:.-]+)", text))
    text = _OPENING.sub(lambda tag: _gap(tag) if tag["name"] in closed else tag[0], text)
    text = _XML.sub(_gap, text)
    text = _BRACKETED.sub(lambda match: " " if _is_direction(match) else match[0], text)
    return _STARRED.sub(_starred, text)


def asides(text: str) -> list[tuple[int, int]]:
    """Find the start and end of each bracketed passage that a talker may skip: not `a[0]` or `(a + b)²`."""
    return [match.span() for match in _ASIDE.finditer(text) if not _is_notation(match)]


@cache
def _words_of(kind: Literal["sounds", "manners", "prose"]) -> regex.Pattern[str]:
    """Join one of the patterns of every language's `StageDirections`."""
    from evalkit.text.language_table import LANGUAGES  # It is slow to load, and most texts have no brackets.

    directions = dict.fromkeys(filter(None, (language.stage_directions for language in LANGUAGES.values())))
    return regex.compile("|".join(filter(None, (getattr(one, kind) for one in directions))), regex.IGNORECASE)


def _gap(tag: regex.Match[str]) -> str:
    return "" if tag["name"] in _INLINE_ELEMENTS else " "


def _starts_clause(match: regex.Match[str]) -> bool:
    return bool(_CLAUSE_START.match(match.string, match.start()))


def _is_direction(match: regex.Match[str]) -> bool:
    body = match["body"]
    if _words_of("prose").search(body):
        return False
    if _words_of("sounds").search(body):
        return True
    if regex.match("[A-Za-z0-9]", match.string[match.start() - 1 : match.start()]):
        return False  # List<int>, row[max_index]
    if _CODE.fullmatch(body):
        return True
    is_manner = bool(_words_of("manners").search(body))
    return _starts_clause(match) and (is_manner or (match[0][0] == "<" and body.islower()))


def _starred(match: regex.Match[str]) -> str:
    """Remove a direction in asterisks. One that may be emphasis, as in "she *laughs* at it", is bracketed."""
    body = match["body"]
    if _words_of("prose").search(body) or not _words_of("sounds").search(body):
        return match[0]
    continues = regex.match(r",? [a-z]", match.string, pos=match.end())
    is_clear = _starts_clause(match) and (not continues or regex.match(r"[a-z]+s\b", body))
    return " " if is_clear else f"({body})"


def _is_notation(match: regex.Match[str]) -> bool:
    """Return whether the brackets belong to a formula or a telephone number."""
    if regex.search(r"\p{Latin}{3}|\p{L}(?<!\p{Latin}|\p{Greek})", match["body"]):
        return False
    before, after = match.string[max(match.start() - 2, 0) : match.start()], match.string[match.end() :][:2]
    return bool(regex.search(rf"{_OPERATOR}|[,/-]", match["body"])) or bool(
        regex.search(_OPERATOR, before + after) or regex.match(r"[ -]?[0-9]", after)
    )
