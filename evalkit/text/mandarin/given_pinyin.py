"""Pronounce the pinyin that a user gave for a word."""

import unicodedata
from functools import cache

import regex

from evalkit.text.ipa import without_doubles
from evalkit.text.mandarin.segments import syllable_phones
from evalkit.text.phones import Phones

_TONE_MARKS = "[\u0300\u0301\u0304\u030c]"


def say_pinyin(pinyin: str) -> tuple[Phones, ...]:
    """Pronounce pinyin with tone marks, tone numbers or neither. Other text has no pronunciation."""
    letters = regex.sub(_TONE_MARKS, "", unicodedata.normalize("NFD", pinyin.lower())).replace("u\u0308", "v")
    if not (match := _syllables().fullmatch(letters)):
        return ()
    return (without_doubles(sum(map(syllable_phones, match.captures("syllable")), ())),)


@cache
def _syllables() -> regex.Pattern[str]:
    """Return a pattern for a row of syllables. As in pinyin, an apostrophe must precede a, e or o."""
    from pypinyin.contrib.tone_convert import to_normal
    from pypinyin.pinyin_dict import pinyin_dict

    with_tones = {syllable for listed in pinyin_dict.values() for syllable in listed.split(",")}
    known = [syllable for syllable in set(map(to_normal, with_tones)) if regex.search("[aeiouv]", syllable)]
    return regex.compile(r"(?:(?P<syllable>\L<known>)(?![aeo])[1-5]?[\s'’-]*)+", known=known)
