"""Reading any IPA string as phones of the inventory."""

import unicodedata
from functools import cache
from itertools import groupby
from operator import eq

import regex

from evalkit.text.inventory import ALL_PHONES
from evalkit.text.phones import Phones, split_phones

_SHARED_SPELLINGS = (
    "g=ɡ ɣ=ɡ β=b ɟ=ɡ c=k q=k ʔ= ʕ= χ=x ħ=h ɦ=h ʝ=j ʋ=v ʍ=w ɰ=w ɱ=m ɳ=n ʈ=t ɖ=d ɫ=l ɭ=l ɺ=ɾ ɽ=ɾ ɻ=ɹ ʀ=ʁ ʑ=ʒ "
    "ʧ=tʃ ʤ=dʒ ʦ=ts ʣ=dz ʨ=tɕ ʥ=dʑ ʈʂ=tʂ ʈʂʰ=tʂʰ ɒ=ɑ ʉ=u ɵ=o ɘ=ə ɞ=œ ɶ=œ ᵻ=ɪ ɝ=ɜ əʊ=oʊ ã=ɑ̃ œ̃=ɛ̃ õ=ɔ̃ "
    "n̩=ə+n l̩=ə+l m̩=ə+m"
)


def inventory_phones(ipa: str, overrides: str = "") -> Phones:
    """Map IPA, with or without spaces, to the nearest phones of the inventory.

    `overrides` holds a language's own spellings, such as `ɔø=ɔɪ ẽ=e+ŋ h=`. The longest spelling that fits is
    used, and none reaches across a space. Marks that no spelling uses, such as stress and length, are lost,
    and a doubled phone becomes one.
    """
    spellings, pattern, unused_marks = _reader(overrides)
    letters = unused_marks.sub("", unicodedata.normalize("NFD", ipa))
    pieces = (spellings[one] if one in spellings else split_phones(one) for one in pattern.findall(letters))
    return without_doubles(tuple(phone for piece in pieces for phone in piece))


def without_doubles(phones: Phones) -> Phones:
    """Write each run of one phone once, since the inventory has no length."""
    return tuple(phone for phone, _ in groupby(phones)) if any(map(eq, phones, phones[1:])) else phones


@cache
def _reader(overrides: str) -> tuple[dict[str, Phones], regex.Pattern[str], regex.Pattern[str]]:
    """Return the phones of each spelling, a pattern for the next spelling, and one for marks to ignore."""
    entries = (*(f"{phone}={phone}" for phone in ALL_PHONES), *_SHARED_SPELLINGS.split(), *overrides.split())
    spellings = {
        unicodedata.normalize("NFD", spelling): tuple(filter(None, phones.split("+")))
        for spelling, phones in (entry.split("=") for entry in entries)
    }
    used = regex.escape("".join(sorted(set("".join(spellings)))))
    pattern = regex.compile(r"\L<spellings>|[\p{Ll}\p{Lu}\p{Lo}]", spellings=list(spellings))
    return spellings, pattern, regex.compile(rf"(?V1)[[\p{{M}}\p{{Lm}}]--[{used}]]")
