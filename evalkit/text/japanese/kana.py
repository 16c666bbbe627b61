"""Japanese phones: those of each kana, and what good speech may do to them."""

from functools import lru_cache
from itertools import zip_longest

import regex

from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.ipa import without_doubles
from evalkit.text.mixed_script import Accent, Speech
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones
from evalkit.text.scripts import normal_spelling

VOWELS: Phones = ("a", "i", "ɯ", "e", "o")
IPA_SPELLINGS = "u=ɯ ʑ=dʑ ʃ=ɕ tʃ=tɕ dʒ=dʑ dz=z r=ɾ"
"""The other ways in which users' IPA writes these phones."""
ACCENT = Accent(
    "ɪ=i eɪ=e ɛ=e æ=a ɑ=o ɔ=o oʊ=o ʊ=ɯ u=ɯ ʌ=a ə=a ɜ=a ɚ=a aɪ=a+i aʊ=a+ɯ ɔɪ=o+i ɾ=t tʃ=tɕ dʒ=dʑ f=ɸ v=b "
    "θ=s ð=z ʃ=ɕ ʒ=dʑ l=ɾ ɹ=ɾ",
    dict.fromkeys(("p", "b", "k", "ɡ", "ɸ", "s", "z", "ts", "ɕ", "m", "ɾ"), "ɯ")
    | {"t": "o", "d": "o", "tɕ": "i", "dʑ": "i"},
)

_ROWS = {
    **{"": "あいうえお", "k": "かきくけこ", "ɡ": "がぎぐげご", "s": "さしすせそ", "z": "ざじずぜぞ"},
    **{"t": "たちつてと", "d": "だぢづでど", "n": "なにぬねの", "h": "はひふへほ", "b": "ばびぶべぼ"},
    **{"p": "ぱぴぷぺぽ", "m": "まみむめも", "ɾ": "らりるれろ"},
}
_KANA = {
    kana: (consonant, vowel)
    for consonant, row in _ROWS.items()
    for kana, vowel in zip(row, VOWELS, strict=True)
} | {
    **{"し": ("ɕ", "i"), "じ": ("dʑ", "i"), "ち": ("tɕ", "i"), "つ": ("ts", "ɯ"), "ひ": ("ç", "i")},
    **{"ふ": ("ɸ", "ɯ"), "や": ("j", "a"), "ゆ": ("j", "ɯ"), "よ": ("j", "o"), "わ": ("w", "a")},
    **{"ゔ": ("b", "ɯ"), "ん": ("ɴ", ""), "っ": ("", "")},
}
"""Each kana's consonant and vowel. っ only lengthens the next consonant, and the phones have no length."""
_SAME_SOUND = str.maketrans("ぢづをゐゑゕゖゎ", "じずおいえかけわ")
_SMALL_KANA = dict(zip("ぁぃぅぇぉゃゅょ", "あいうえおやゆよ", strict=True))
_PALATALS = ("ɕ", "dʑ", "tɕ", "ç", "j")
_MORA = regex.compile("[^んっー][ぁぃぅぇぉゃゅょ]|.")
_NASAL_BEFORE = (
    dict.fromkeys(("p", "b", "m"), "m")
    | dict.fromkeys(("t", "d", "n", "ts", "tɕ", "dʑ", "z", "ɾ"), "n")
    | {"k": "ŋ", "ɡ": "ŋ", "ɲ": "ɲ"}
)
"""The phone that ん is before each consonant. It is ɴ before any other sound."""
_NASALS = ("ɴ", "n", "m", "ŋ", "ɲ")
_VOICELESS = ("k", "s", "ɕ", "t", "tɕ", "ts", "h", "ç", "ɸ", "p")
_ACCEPTED = {"ɯ": "u ɨ", "ɡ": "ŋ", "z": "dz", "ɾ": "l", "ɸ": "f h", "ç": "h", "b": "v", "ɲ": "n"}


@lru_cache(maxsize=50_000)
def say(kana: str) -> Speech:
    """Pronounce kana as it is spelled. Other text has no pronunciation.

    The sound keeps long vowels and doubled consonants, which tell words apart in a transcript.
    """
    sound: list[str] = []
    for mora in _MORA.findall(normal_spelling(kana).translate(_SAME_SOUND).replace(" ", "")):
        if mora == "ー":
            sound += sound[-1:]
        elif _SMALL_KANA.get(mora[0], mora[0]) in _KANA:
            sound += _mora_phones(mora) or ("っ",)
        else:
            return Speech()
    phones = [phone for phone in sound if phone != "っ"]
    assimilated = (
        _NASAL_BEFORE.get(after, phone) if phone == "ɴ" else phone
        for phone, after in zip_longest(phones, phones[1:], fillvalue="")
    )
    # Capitals keep these keys apart from plain phones, which have no length.
    return (
        Speech((without_doubles(tuple(assimilated)),), (tuple(map(str.upper, sound)),))
        if phones
        else Speech()
    )


def with_long_vowels(kana: str) -> str:
    """Respell the hiragana for ou and ei, which are mostly said as long vowels."""
    long_o = regex.sub("(?<=[おこごそぞとどのほぼぽもよょろぉ])う", "ー", kana)
    return regex.sub("(?<=[えけげせぜてでねへべぺめれぇ])い", "ー", long_o)


def _mora_phones(mora: str) -> Phones:
    consonant, vowel = _KANA[_SMALL_KANA.get(mora[0], mora[0])]
    if len(mora) == 1:
        return tuple(filter(None, (consonant, vowel)))
    glide, last = _KANA[_SMALL_KANA[mora[1]]]
    if last == vowel and not glide:  # As in ねぇ, where the small kana lengthens the vowel.
        return tuple(filter(None, (consonant, vowel, vowel)))
    if not glide and (vowel == "i" or consonant in ("", "k", "ɡ")):
        glide = "j" if vowel == "i" else "w"
    if (consonant, glide) == ("n", "j"):
        return ("ɲ", last)
    return tuple(filter(None, (consonant, "" if consonant in _PALATALS else glide, last)))


def _accepted(phones: Phones, index: int) -> frozenset[str]:
    phone, after = phones[index], phones[index + 1] if index + 1 < len(phones) else None
    if phone == "ɴ" or (phone in _NASALS and after not in (*ALL_VOWELS, "j")):
        return frozenset(_NASALS)
    return frozenset(
        ("n", "ɲ") if (phone, after) == ("n", "i") else (phone, *_ACCEPTED.get(phone, "").split())
    )


def _may_drop(phones: Phones, index: int) -> bool:
    """Return whether this is a devoiced vowel, or a j that the i before it hides."""
    if not index:
        return False
    before, phone, after = (*phones, None)[index - 1 : index + 2]
    devoiced = phone in ("i", "ɯ") and before in _VOICELESS and after in (*_VOICELESS, None)
    return devoiced or (before, phone) == ("i", "j")


def _linked(phones: Phones, before: Phones, after: Phones) -> list[Phones]:
    """Return the variants in which a sound that two words share is said once, and を said as wo."""
    variants = [phones[1:]] if phones and phones[:1] == before else []
    if len(phones) > 1 and phones[-1] == "ɴ" and after and after[0] in _NASALS:
        variants.append(phones[:-1])
    return [*variants, ("w", "o")] if phones == ("o",) else variants


_USED = {*_NASALS, *" ".join(_ACCEPTED.values()).split()}.union(*_KANA.values())
PHONE_SET = PhoneSet.of(_USED, accepted=_accepted, may_drop=_may_drop, linked=_linked)
