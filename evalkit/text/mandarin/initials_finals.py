"""Mandarin's sounds: a syllable is an optional initial and one final, both in pinyin and without the tone."""

from functools import cache

from evalkit.text.phones import Phones, split_model_token
from evalkit.text.tokens import parse_forms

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

_BUZZING = ("zh", "ch", "sh", "r", "z", "c", "s")
_MERGED = {"o": "uo", "io": "iou", "ueng": "ong", "ê": "ei", "": "en"}
"""Rare finals count as their nearest. The syllables m, n and ng have none."""
_ACCENT_PAIRS = ("zh z", "ch c", "sh s", "in ing", "en eng")
"""Much good Mandarin keeps these apart only faintly, or not at all."""
_ACCEPTED = {phone: frozenset(pair.split()) for pair in _ACCENT_PAIRS for phone in pair.split()}
_ESPEAK = parse_forms("""
    b: p; p: ph; m: m; f: f; d: t; t: th; n: n; l: l; g: k; k: kh; h: χ; j: tɕ; q: tɕh; x: ɕ; zh: ts.;
    ch: ts.h; sh: s.; r: ʐ; z: ts; c: tsh; s: s; a: ɑ; e: o; er: ər; ai: ai; ei: ei; ao: ɑu; ou: ou; an: a n;
    en: ə n; ang: a ŋ; eng: ə ŋ; ong: onɡ; -i: i.; i: i; ia: iɑ; ie: iɛ; iao: j ɑu; iou: iou; ian: iɛ n;
    in: i n; iang: iɑ ŋ; ing: i ŋ; iong: y ŋ; u: u; ua: w ɑ; uo: uo; uai: uai; uei: uei; uan: w a n;
    uen: uə n; uang: w a ŋ; ü: y; üe: yɛ; üan: yæ n; ün: yə n
""")
"""The tokens that espeak writes for each, and so a model that was trained on its output."""


def accepted(phones: Phones, index: int) -> frozenset[str]:
    """Return the phones that good speech may put at this place."""
    return _ACCEPTED.get(phones[index]) or frozenset([phones[index]])


def nearest_english(phones: Phones) -> Phones:
    """Return the common phones that a multilingual or English phoneme model would hear for these."""
    return tuple(
        near for phone in phones for token in _ESPEAK[phone][0].split() for near in split_model_token(token)
    )


@cache
def syllable_phones(pinyin: str) -> Phones:
    """Return the phones of one syllable, such as `xue2` or `lǜ`."""
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    initial, final = to_initials(pinyin, strict=True), to_finals(pinyin, strict=True, v_to_u=True)
    if final == "i" and initial in _BUZZING:
        final = "-i"
    return (*filter(None, [initial]), _MERGED.get(final, final))
