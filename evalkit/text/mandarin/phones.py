"""Mandarin's sounds: a syllable is an optional initial and one final, both in pinyin and without the tone."""

from functools import cache

from evalkit.text.phones import Phones

INITIALS: Phones = (
    *("b", "p", "m", "f", "d", "t", "n", "l", "g", "k", "h"),
    *("j", "q", "x", "zh", "ch", "sh", "r", "z", "c", "s"),
)
FINALS: Phones = (
    *("a", "e", "er", "ai", "ei", "ao", "ou", "an", "en", "ang", "eng", "ong", "-i"),
    *("i", "ia", "ie", "iao", "iou", "ian", "in", "iang", "ing", "iong"),
    *("u", "ua", "uo", "uai", "uei", "uan", "uen", "uang", "ü", "üe", "üan", "ün"),
)
"""In their full spellings. `-i` is the buzzed vowel of zhi and si."""
MANDARIN_PHONES = FINALS + INITIALS

_BUZZING = ("zh", "ch", "sh", "r", "z", "c", "s")
_MERGED = {"o": "uo", "io": "iou", "ueng": "ong", "ê": "ei", "": "en"}
"""Rare finals count as their nearest. The syllables m, n and ng have none."""


@cache
def syllable_phones(pinyin: str) -> Phones:
    """The phones of one syllable, such as `xue2` or `lǜ`."""
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    initial, final = to_initials(pinyin, strict=True), to_finals(pinyin, strict=True, v_to_u=True)
    if final == "i" and initial in _BUZZING:
        final = "-i"
    return (*filter(None, [initial]), _MERGED.get(final, final))
