"""Korean's phones, and the differences among them that are not held against a talker.

The phoneme head knows these phones only from other languages. So each jamo has the phone that a speaker of
those would hear, and the contrasts that such a listener cannot hear are accepted.
"""

from itertools import zip_longest

from evalkit.text.inventory import ALL_PHONES, ALL_VOWELS
from evalkit.text.ipa import without_doubles
from evalkit.text.mixed_script import Accent
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones

IPA_SPELLINGS = "ɰ=ɯ ʑ=dʑ ɛ=e sʰ=s ɕʰ=ɕ"
"""The other ways in which users' IPA writes these phones."""
ACCENT = Accent(
    "ɪ=i eɪ=e+i ɛ=e æ=e ɑ=a ɔ=o oʊ=o ʊ=u ə=ʌ ɜ=ʌ ɚ=ʌ aɪ=a+i aʊ=a+u ɔɪ=o+i p=pʰ t=tʰ k=kʰ ɾ=tʰ tʃ=tɕʰ dʒ=dʑ "
    "f=pʰ v=b θ=s ð=d z=dʑ ʃ=ɕ ʒ=dʑ ɹ=ɾ",
    dict.fromkeys(("pʰ", "tʰ", "kʰ", "b", "d", "ɡ", "s", "dʑ"), "ɯ") | {"tɕʰ": "i", "ɕ": "i"},
)

_VOWELS = {"ㅏ": "a", "ㅔ": "e", "ㅓ": "ʌ", "ㅗ": "o", "ㅜ": "u", "ㅡ": "ɯ", "ㅣ": "i", "j": "j", "w": "w"}
_PHONES = _VOWELS | {
    **{"ㄱ": "k", "ㄲ": "k", "ㅋ": "kʰ", "ㄷ": "t", "ㄸ": "t", "ㅌ": "tʰ", "ㅂ": "p", "ㅃ": "p", "ㅍ": "pʰ"},
    **{"ㅈ": "tɕ", "ㅉ": "tɕ", "ㅊ": "tɕʰ", "ㅅ": "s", "ㅆ": "s", "ㅎ": "h"},
    **{"ㄴ": "n", "ㅁ": "m", "ㅇ": "ŋ", "ㄹ": "l"},
}
_VOICED = {"ㄱ": "ɡ", "ㄷ": "d", "ㅂ": "b", "ㅈ": "dʑ"}
_SONORANTS = (*_VOWELS, "ㄴ", "ㅁ", "ㅇ", "ㄹ")
_SAME_TO_A_LISTENER = (
    *("k ɡ kʰ", "t d tʰ", "p b pʰ", "tɕ dʑ tɕʰ tʃ dʒ ts tsʰ", "s ɕ", "ɕ ʃ", "l ɾ", "h x ç ɸ"),
    *("ʌ ɔ o ə ɤ", "ʌ ɑ", "a ɑ ɐ", "o u ʊ oʊ", "ɯ ɨ ə ɤ u ʊ", "e ɛ eɪ", "e ɪ", "i ɪ", "w ɥ", "n ɲ", "ŋ ɴ"),
)
_ACCEPTED = {
    phone: frozenset().union(*(group for group in map(str.split, _SAME_TO_A_LISTENER) if phone in group))
    | {phone}
    for phone in ALL_PHONES
}
_NASALS = ("n", "m", "ŋ")
_VOICELESS = ("s", "ɕ", "h", "k", "t", "p", "tɕ", "kʰ", "tʰ", "pʰ", "tɕʰ")


def phones_of(jamo: str) -> Phones:
    """Return the phones of jamo that have been through the sound changes."""
    phones = []
    for before, letter, after in zip_longest(f" {jamo}"[:-1], jamo, jamo[1:], fillvalue=" "):
        if letter in _VOICED and before in _SONORANTS and after in _VOWELS:
            phones.append(_VOICED[letter])
        elif letter == "ㄹ" and before != "ㄹ" and after in (*_VOWELS, "ㅎ"):
            phones.append("ɾ")
        elif letter in "ㅅㅆ" and after in "ㅣj":
            phones.append("ɕ")
        elif not (letter == "j" and before in "ㅅㅆㅈㅉㅊ") and not (
            letter == "ㄷ" and after in "ㅅㅆㅈㅉㅊㅌ"
        ):
            phones.append(_PHONES[letter])
    return without_doubles(tuple(phones))


def _accepted(phones: Phones, index: int) -> frozenset[str]:
    phone, after = phones[index], phones[index + 1] if index + 1 < len(phones) else None
    if phone in _NASALS and after not in (*ALL_VOWELS, "j", "w"):
        return _ACCEPTED[phone].union(_NASALS)
    if phone in ("n", "m") and not index:  # At the start of a word these lose much of their nasality.
        return _ACCEPTED[phone] | {"d" if phone == "n" else "b"}
    return _ACCEPTED[phone]


def _may_drop(phones: Phones, index: int) -> bool:
    """Return whether this is an unreleased stop, a weak h or glide, or a devoiced vowel."""
    if not index:
        return False
    before, phone, after = (*phones, None)[index - 1 : index + 2]
    if phone in ("k", "t", "p"):
        return after not in (*ALL_VOWELS, "j", "w")
    if phone in ("i", "ɯ", "u"):
        return before in _VOICELESS and (after in _VOICELESS or (before in ("s", "ɕ") and after is None))
    return phone == "h" or (phone == "w" and before not in ALL_VOWELS) or (before, phone) == ("i", "j")


def _linked(phones: Phones, before: Phones, after: Phones) -> list[Phones]:
    """Return the variant without a first h, or without a first sound that the word before it ends in."""
    is_lost = len(phones) > 1 and before and phones[0] in ("h", before[0])
    return [phones[1:]] if is_lost else []


_USED = frozenset().union(*(_ACCEPTED[phone] for phone in (*_PHONES.values(), "ɕ")))
PHONE_SET = PhoneSet.of(_USED, accepted=_accepted, may_drop=_may_drop, linked=_linked)
