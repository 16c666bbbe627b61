"""The language of a user's text: the one that they named, or else the one that its script shows."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from evalkit.errors import InputError
from evalkit.inputs.common import language_tag
from evalkit.text.language_table import SCRIPT_LANGUAGES, find_language
from evalkit.text.markup import plain
from evalkit.text.scripts import has_only_common_kanji

WORDS_PER_CHARACTER = {
    regex.compile(r"[\p{Han}\p{Hangul}]"): 1 / 2,
    regex.compile(r"[\p{Hiragana}\p{Katakana}]"): 1 / 3,
    regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"): 1 / 4,
}
"""How many words one character counts as, in scripts whose words cannot be counted by their spaces."""
MOSTLY_LATIN = 3
"""This many Latin words for each word in another script."""

_SCRIPTS = [(regex.compile(rf"\p{{{script}}}"), code) for script, code in SCRIPT_LANGUAGES.items()]
_UNSPACED = "".join(pattern.pattern for pattern in WORDS_PER_CHARACTER)
_WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+")
_LATIN = regex.compile(r"\p{Latin}")
_SYMBOL = regex.compile(r"[\p{Common}\p{Inherited}]*\p{Greek}?[\p{Common}\p{Inherited}]*")
"""A Greek letter alone is a symbol, as in `2 π r`."""


class Utterance(NamedTuple):
    text: str
    written: str | None
    """The language that the user named for it, if any."""
    where: str
    """Its file and line, for a message."""


def language_of(text: str, written: str | None, where: str) -> str:
    """Return the tag that is `written`, or else the code of the text's script. An unclear one is refused."""
    return languages_of([Utterance(text, written, where)])[0]


def languages_of(rows: Sequence[Utterance]) -> list[str]:
    """Do the same for the rows of one file. Among Japanese rows, one in kanji alone may be Japanese too."""
    tags = [_script_language(row) if row.written is None else row.written for row in rows]
    tags = [language_tag(tag, row.where) for tag, row in zip(tags, rows, strict=True)]
    if any(row.written is None and tag == "ja" for tag, row in zip(tags, rows, strict=True)):
        for tag, row in zip(tags, rows, strict=True):
            if row.written is None and tag == "zh" and has_only_common_kanji(row.text):
                raise _unclear(row, "it may be Mandarin, or Japanese like other rows", "zh or ja")
    return tags


def reply_text(prompt: str, expect: Sequence[str]) -> str:
    """Choose the text that shows a reply's language: the first answer with a letter, or else the prompt."""
    return next((answer for answer in expect if any(map(str.isalpha, answer))), prompt)


def _script_language(row: Utterance) -> str:
    """Infer a language from the scripts of a text.

    Latin script is English, even with a name in another script. Other scripts may hold Latin terms.
    """
    if row.text.isascii():
        return "en"
    words = [word for word in _WORD.findall(plain(row.text)) if not _SYMBOL.fullmatch(word)]
    latin = [word for word in words if _LATIN.search(word)]
    other = [word for word in words if not _LATIN.search(word)]
    if not other:
        return "en"
    ratio = len(latin) / sum(map(_word_count, other))
    starts_in_latin = words[0] in latin
    has_ordinary_words = any(word.islower() for word in words[1:] if _LATIN.search(word))
    signs_of_english = starts_in_latin + has_ordinary_words
    if (signs_of_english == 2 and ratio >= 1) or (signs_of_english and ratio >= MOSTLY_LATIN):
        return "en"
    if signs_of_english and ratio > 1:
        raise _unclear(row, "it mixes Latin with another script", "en, zh or ru")
    return _non_latin_language(row, " ".join(other))


def _word_count(word: str) -> float:
    return sum(len(script.findall(word)) * share for script, share in WORDS_PER_CHARACTER.items()) or 1


def _non_latin_language(row: Utterance, words: str) -> str:
    codes = {code for script, code in _SCRIPTS if script.search(words)}
    if codes & {"ja", "ko"}:
        codes.discard("zh")  # Both are written with Chinese characters too.
    if not codes:
        raise _unclear(row, "several languages use its script", "ar, fa or hi")
    if len(codes) > 1:
        raise _unclear(row, "it mixes scripts", " or ".join(sorted(codes)))
    code = codes.pop()
    if doubt := find_language(code).script_doubt(words):
        raise _unclear(row, *doubt)
    return code


def _unclear(row: Utterance, cause: str, examples: str) -> InputError:
    return InputError(
        f"{row.where}: the language of {row.text[:40]!r} is unclear, since {cause}. "
        f"Give it a `language`, such as {examples}."
    )
