"""Facts about scripts, such as the differences of form and case that do not change which word is written."""

import unicodedata
from functools import cache
from typing import Any

import regex

LAST_COMMON_KANJI = b"\x98\x72"
"""In Shift-JIS, which lists the 2,965 kanji of everyday Japanese before the rare ones."""

_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def simplified(text: str) -> str:
    """Convert traditional Chinese characters to simplified ones."""
    return _converter().convert(text) if regex.search(r"\p{Han}", text) else text


def normal_spelling(word: str) -> str:
    """Return a spelling that is equal for a word in any letter case, character width or kind of kana."""
    word = unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
    return hiragana(simplified(word.replace("\u200c", "").replace("\u200d", "")))


def hiragana(text: str) -> str:
    """Convert katakana to hiragana."""
    return text.translate(_KATAKANA_TO_HIRAGANA)


def has_only_common_kanji(text: str) -> bool:
    """Return whether each Chinese character of the text is also one of everyday Japanese."""
    codes = (character.encode("shift_jis", "ignore") for character in regex.findall(r"\p{Han}", text))
    return all(code and code <= LAST_COMMON_KANJI for code in codes)


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
