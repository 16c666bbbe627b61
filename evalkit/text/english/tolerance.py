"""What good speech may do to a word's phones."""

from functools import lru_cache

from evalkit.text.phones import VOWELS, Phones

_VOWELS = frozenset(VOWELS)
_ALWAYS = {"ə": "ɪ ʌ ʊ ɛ ɚ", "ʌ": "ə", "ɑ": "ɔ", "ɔ": "ɑ", "ɚ": "ɜ ə", "ɜ": "ɚ", "ɾ": "t d"}
_BEFORE_R = {"ɔ": "oʊ", "oʊ": "ɔ", "ɪ": "i", "i": "ɪ", "ɛ": "eɪ æ", "æ": "ɛ", "ʊ": "u ɔ"}
_IN_LONGER_WORDS = {"ɪ": "ə i", "i": "ɪ", "ʊ": "ə u"}


def accepted(phones: Phones, index: int) -> frozenset[str]:
    """Return the phones that good speech may put here: accents, reduced vowels, flaps and assimilation."""
    phone = phones[index]
    before = phones[index - 1] if index else None
    after = phones[index + 1] if index + 1 < len(phones) else None
    may_reduce = phone in _IN_LONGER_WORDS and sum(map(_VOWELS.__contains__, phones)) > 1
    return _accepted_between(before, phone, after, may_reduce)


@lru_cache(maxsize=20_000)
def _accepted_between(before: str | None, phone: str, after: str | None, may_reduce: bool) -> frozenset[str]:
    also = [phone, _ALWAYS.get(phone, "")]
    if after == "ɹ":
        also.append(_BEFORE_R.get(phone, ""))
    if may_reduce:
        also.append(_IN_LONGER_WORDS[phone])
    if phone in ("t", "d") and before in (*VOWELS, "ɹ") and after in (*VOWELS, None):
        also.append("ɾ")
    if phone == "n" and after is not None and after not in _VOWELS:
        also.append("ŋ m")
    return frozenset(" ".join(also).split())


def may_drop(phones: Phones, index: int) -> bool:
    """Return whether good speech may leave this phone out: an inner schwa, or a stop between consonants."""
    if not 0 < index < len(phones) - 1:
        return False
    before, phone, after = phones[index - 1 : index + 2]
    return phone == "ə" or (phone in ("t", "d") and before not in _VOWELS and after not in (*VOWELS, "ɹ"))


def linked(phones: Phones, before: Phones, after: Phones) -> list[Phones]:
    """Return a word's variants in running speech, given the phone before it and the phone after it.

    A sound that two words share is said once, and a final t or d is often lost. An r-coloured vowel is linked
    to the next word's vowel by an r.
    """
    if len(phones) < 2:
        return []
    lost_stop = (
        bool(after) and phones[-1] in ("t", "d") and (phones[-2] not in _VOWELS or after[0] not in _VOWELS)
    )
    starts = (0, 1) if phones[:1] == before else (0,)
    ends = (len(phones), len(phones) - 1) if lost_stop or phones[-1:] == after else (len(phones),)
    linking_r = [(*phones, "ɹ")] * (phones[-1] in ("ɚ", "ɜ") and bool(set(after) & _VOWELS))
    return [phones[start:end] for start in starts for end in ends if start < end] + linking_r
