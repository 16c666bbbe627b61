"""The common phones: one small set, from English, onto which every source's spelling of a sound is mapped.

espeak, CMUdict and each phoneme model write the same sound differently (`iː`, `IY1`, `i5`), and some join
two sounds in one token (`ɑːɹ`). Everything is compared after `split_phones`.
"""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path

Phones = tuple[str, ...]

VOWELS: Phones = ("i", "ɪ", "eɪ", "ɛ", "æ", "ɑ", "ɔ", "oʊ", "ʊ", "u", "ʌ", "ə", "ɜ", "ɚ", "aɪ", "aʊ", "ɔɪ")
CONSONANTS: Phones = (
    *("p", "b", "t", "d", "k", "ɡ", "ɾ", "tʃ", "dʒ"),
    *("f", "v", "θ", "ð", "s", "z", "ʃ", "ʒ", "h"),
    *("m", "n", "ŋ", "l", "ɹ", "w", "j"),
)
ENGLISH_PHONES = VOWELS + CONSONANTS
NEAREST_PHONES_FILE = Path(__file__).with_name("nearest_phones.json")


def _table(entries: str) -> dict[str, Phones]:
    pairs = (entry.split("=") for entry in entries.split())
    return {spelling: tuple(phones.split("+")) for spelling, phones in pairs}


_SPELLINGS = {phone: (phone,) for phone in ENGLISH_PHONES} | _table(
    "a=æ ɒ=ɑ ɐ=ə ᵻ=ɪ ɨ=ɪ ɝ=ɜ e=eɪ o=oʊ əʊ=oʊ ou=oʊ ei=eɪ ai=aɪ au=aʊ ɑu=aʊ oɪ=ɔɪ iə=i+ə eə=ɛ+ə oɹ=ɔ+ɹ "
    "g=ɡ r=ɹ ɻ=ɹ ʁ=ɹ ɫ=l ʔ=t ʍ=w ʋ=v x=h ç=h ɕ=ʃ ʑ=ʒ tɕ=tʃ dʑ=dʒ ʧ=tʃ ʤ=dʒ "
    "n̩=ə+n l̩=ə+l m̩=ə+m r̩=ɚ ph=p th=t kh=k tsh=t+s tɕh=tʃ nɡ=ŋ tS=tʃ dZ=dʒ S=ʃ N=ŋ X=h"
)
_ARPABET = _table(
    "AA=ɑ AE=æ AH=ʌ AH0=ə AO=ɔ AW=aʊ AX=ə AXR=ɚ AY=aɪ B=b CH=tʃ D=d DH=ð DX=ɾ EH=ɛ EL=ə+l EM=ə+m EN=ə+n "
    "ER=ɜ ER0=ɚ EY=eɪ F=f G=ɡ HH=h HV=h IH=ɪ IX=ɪ IY=i JH=dʒ K=k L=l M=m N=n NG=ŋ NX=n OW=oʊ OY=ɔɪ P=p Q=t "
    "R=ɹ S=s SH=ʃ T=t TH=θ UH=ʊ UW=u UX=u V=v W=w Y=j Z=z ZH=ʒ"
)
_LONGEST_SPELLING = max(map(len, _SPELLINGS))
_SYLLABIC = "\u0329"
# espeak writes Mandarin's third tone tag as the vowel ɜ, after the syllable's own sounds.
_TONE_TAG = re.compile(r"\d|(?<=[^\sˈˌ])ɜ$")
_SOUND_CLASS = {"ɪ": "ə", "ɾ": "t", "ɜ": "ɚ"}


def has_tone_tag(token: str) -> bool:
    """Return whether one of espeak's IPA tokens carries a Mandarin tone, as `a5` and `əɜ` do."""
    return bool(_TONE_TAG.search(token))


def from_arpabet(token: str) -> Phones:
    """Return the phones of an ARPAbet symbol such as `AH0`. A silence or a closure has none."""
    symbol = token.upper()
    return _ARPABET.get(symbol) or _ARPABET.get(symbol.rstrip("012"), ())


def split_phones(ipa: str) -> Phones:
    """Map an IPA string, with or without spaces, to the nearest common phones. Stress and length are lost."""
    return tuple(phone for token in ipa.split() for phone in _split_token(token))


def split_model_token(token: str) -> Phones:
    """Map one token of a phoneme model, which may end in a tone tag, to the nearest common phones."""
    return _split_token(_TONE_TAG.sub("", token))


@cache
def _split_token(token: str) -> Phones:
    letters = "".join(
        char
        for char in unicodedata.normalize("NFD", token.replace("ç", "h"))
        if unicodedata.category(char) in ("Ll", "Lu", "Lo") or char == _SYLLABIC
    )
    phones: list[str] = []
    while letters:
        size = next((n for n in range(_LONGEST_SPELLING, 0, -1) if letters[:n] in _SPELLINGS), 0)
        spelling = letters[:size]
        # "nɡ" is one sound only at the end of a Mandarin syllable, and "th" only as a token of its own.
        if (spelling == "nɡ" and letters != spelling) or (spelling[1:2] == "h" and token != spelling):
            size, spelling = 1, letters[0]
        phones += _SPELLINGS[spelling] if size else _nearest_phones().get(letters[0], ())
        letters = letters[max(len(spelling), 1) :]
    return tuple(phone for i, phone in enumerate(phones) if i == 0 or phone != phones[i - 1])


@cache
def _nearest_phones() -> dict[str, Phones]:
    """Load the table that gives each other IPA letter the common phone with the most features in common."""
    table = json.loads(NEAREST_PHONES_FILE.read_text(encoding="utf-8"))
    return {letter: (phone,) for letter, phone in table.items()}


def sound_key(phones: Sequence[str]) -> Phones:
    """Return a key that is equal for pronunciations that differ only in reduced vowels and flaps."""
    vowels = [i for i, phone in enumerate(phones) if phone in VOWELS]
    # The first vowel may bear the stress, where ɪ is a full vowel: "bit" is not "but".
    return tuple(
        phone if phone == "ɪ" and i == vowels[0] else _SOUND_CLASS.get(phone, phone)
        for i, phone in enumerate(phones)
    )
