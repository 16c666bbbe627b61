"""Respell Japanese and Mandarin for espeak-ng, which reads no kanji and misreads many hanzi."""

import re
import unicodedata

ATTACHED_PARTS_OF_SPEECH = ("助詞", "助動詞", "接尾辞")
"""Particles, auxiliary verbs and suffixes, which are said as part of the word before them."""

_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,.;:?!](?: |$))")
_LATIN_PUNCTUATION = str.maketrans("、。", ",.")


def respell(text: str, code: str) -> str:
    """Return a text as espeak-ng can read it: with single spaces, and punctuation on the word before it."""
    if code in _SPLITTERS:
        text = " ".join(_SPLITTERS[code](unicodedata.normalize("NFKC", text))).translate(_LATIN_PUNCTUATION)
    return _SPACE_BEFORE_PUNCTUATION.sub("", " ".join(text.split()))


def _kana_words(text: str) -> list[str]:
    from fugashi import Tagger

    words: list[str] = []
    for morpheme in Tagger()(text):
        stem = words.pop() if words and morpheme.feature.pos1 in ATTACHED_PARTS_OF_SPEECH else ""
        words.append(stem + (morpheme.feature.pron or morpheme.surface))
    return words


def _pinyin_syllables(text: str) -> list[str]:
    from pypinyin import Style, lazy_pinyin

    return lazy_pinyin(text, Style.TONE3, neutral_tone_with_five=True)


_SPLITTERS = {"ja": _kana_words, "zh": _pinyin_syllables}
