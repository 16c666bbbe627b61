"""Differences of script and letter case that do not change which word is written."""

import unicodedata
from functools import cache
from typing import Any

import regex

_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def simplified(text: str) -> str:
    """Convert traditional Chinese characters to simplified ones."""
    return _converter().convert(text) if regex.search(r"\p{Han}", text) else text


def normal_spelling(word: str) -> str:
    """Return a spelling that is equal for a word in any letter case, character width or kind of kana."""
    word = unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
    return simplified(word.replace("\u200c", "").replace("\u200d", "")).translate(_KATAKANA_TO_HIRAGANA)


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
