"""Mandarin's phones: those of each pinyin syllable, and what good speech may do to them."""

from functools import cache

from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.ipa import without_doubles
from evalkit.text.mixed_script import Accent
from evalkit.text.phone_set import PhoneSet
from evalkit.text.phones import Phones
from evalkit.text.tokens import parse_forms


def _phone_table(entries: str) -> dict[str, Phones]:
    return {key: tuple(phones.split()) for key, (phones,) in parse_forms(entries).items()}


_INITIALS = _phone_table("""
    b: p; p: pʰ; m: m; f: f; d: t; t: tʰ; n: n; l: l; g: k; k: kʰ; h: x; j: tɕ; q: tɕʰ; x: ɕ;
    zh: tʂ; ch: tʂʰ; sh: ʂ; r: ʐ; z: ts; c: tsʰ; s: s
""")
_FINALS = _phone_table("""
    a: a; o: o; e: ɤ; ê: ɛ; er: ɚ; ai: aɪ; ei: eɪ; ao: aʊ; ou: oʊ; an: a n; en: ə n; ang: a ŋ; eng: ə ŋ;
    ong: ʊ ŋ; i: i; ia: j a; io: j o; ie: j ɛ; iao: j aʊ; iou: j oʊ; ian: j ɛ n; in: i n; iang: j a ŋ;
    ing: i ŋ; iong: j ʊ ŋ; u: u; ua: w a; uo: w o; uai: w aɪ; uei: w eɪ; uan: w a n; uen: w ə n;
    uang: w a ŋ; ueng: w ə ŋ; ü: y; üe: ɥ ɛ; üan: ɥ ɛ n; ün: y n
""")
"""The finals in their full spellings."""
_BEFORE_APICAL_VOWEL = ("zh", "ch", "sh", "r", "z", "c", "s")
_GLIDES = {"i": "j", "u": "w", "y": "ɥ"}
"""The glide that begins a syllable such as yi, wu or yu, which has no initial."""
_ACCEPTED = _phone_table("""
    tʂ: ts; ts: tʂ; tʂʰ: tsʰ; tsʰ: tʂʰ; ʂ: s; s: ʂ; x: h; ʐ: ɹ; ɤ: ə; ə: ɤ; o: oʊ; ʊ: o u; ɥ: j
""")
"""Much good Mandarin keeps zh, ch and sh apart from z, c and s only faintly, or not at all."""
_PARTICLE_ONSETS = {"n": "n", "ŋ": "ŋ", "ɨ": "ʐ", "u": "w", "aʊ": "w", "oʊ": "w"}
"""The consonant that 啊 takes after each phone. After any other it takes j."""

IPA_SPELLINGS = "ai=aɪ ei=eɪ au=aʊ ɑu=aʊ ɑʊ=aʊ ou=oʊ ɑ=a ɻ=ʐ ɹ̩=ɨ ɻ̩=ɨ z̩=ɨ ʐ̩=ɨ ɿ=ɨ ʅ=ɨ"
"""The other ways in which users' IPA writes these phones."""
ACCENT = Accent(
    "ɪ=i æ=a ɑ=a ɔ=o ʌ=a ɜ=ɚ ʊ=u ɔɪ=o+i b=p d=t ɡ=k p=pʰ t=tʰ k=kʰ ɾ=t tʃ=tʂʰ dʒ=tʂ v=w θ=s ð=ts z=ts "
    "ʃ=ʂ ʒ=ʐ h=x",
    dict.fromkeys(("t", "tʰ", "k", "kʰ"), "ɤ") | dict.fromkeys(("p", "pʰ", "f"), "u"),
)


@cache
def syllable_phones(pinyin: str) -> Phones:
    """Return the phones of one syllable, such as `xue2` or `lǜ`."""
    from pypinyin.contrib.tone_convert import to_finals, to_initials

    initial, final = to_initials(pinyin, strict=True), to_finals(pinyin, strict=True, v_to_u=True)
    if final not in _FINALS:  # The syllables m, n and ng have no final.
        return _FINALS["en"]
    rhyme = _FINALS[final]
    if not initial:
        return (_GLIDES[rhyme[0]], *rhyme) if rhyme[0] in _GLIDES else rhyme
    if final == "i" and initial in _BEFORE_APICAL_VOWEL:
        rhyme = ("ɨ",)
    return _INITIALS[initial] + (_FINALS["uo"] if final == "o" else rhyme)


def reduced(phones: Phones) -> Phones:
    """Return a syllable as it may be said in the neutral tone: without aspiration, and with a schwa."""
    return tuple("ə" if phone in ALL_VOWELS else phone.removesuffix("ʰ") for phone in phones)


def before_erhua(phones: Phones) -> list[Phones]:
    """Return what may be left of a syllable before the suffix 儿: wan becomes wa, and shi becomes sh."""
    *start, vowel = phones[:-1] if phones[-1] in ("n", "ŋ") else phones
    if vowel in ("ɨ", "ə", "ɤ", "eɪ"):
        return [(*start, "ə"), tuple(start)] if start else []
    return [(*start, vowel), (*start, "a")] if vowel in ("aɪ", "ɛ") else [(*start, vowel)]


def _accepted(phones: Phones, index: int) -> frozenset[str]:
    phone, before = phones[index], phones[index - 1] if index else None
    also = _ACCEPTED.get(phone, ())
    if phone in ("n", "ŋ") and before in ("i", "ə"):  # Many speakers merge in with ing, and en with eng.
        also = ("n", "ŋ")
    elif phone == "w" and not index:
        also = ("v",)
    elif phone == "ɛ" and before == "ɥ":
        also = ("a",)
    elif phone == "ɚ" and not index:  # 二
        also = ("a", "ɤ")
    return frozenset((phone, *also))


def _may_drop(phones: Phones, index: int) -> bool:
    """Return whether this is the glide of yi, wu or yu, or a vowel that a fricative may swallow."""
    if index + 1 < len(phones) and _GLIDES.get(phones[index + 1]) == phones[index]:
        return True
    return index > 0 and (phones[index] == "ɨ" or phones[index - 1 : index + 1] == ("f", "u"))


def _linked(phones: Phones, before: Phones, after: Phones) -> list[Phones]:
    """Return the variants of 啊, and of a final n, which takes the place of the next consonant."""
    if phones == ("a",) and before:
        return [(_PARTICLE_ONSETS.get(before[0], "j"), "a")]
    if len(phones) < 2 or phones[-1] != "n" or not after:
        return []
    if after[0] in ("p", "pʰ", "k", "kʰ", "x"):
        return [without_doubles((*phones[:-1], "m" if after[0][0] == "p" else "ŋ"))]
    return [phones[:-1]] if after[0] in ("n", "m", "l", "j", "w", "ɥ", *ALL_VOWELS) else []


_USED = {"ɨ", "v"}.union(*_INITIALS.values(), *_FINALS.values(), *_ACCEPTED.values())
PHONE_SET = PhoneSet.of(_USED, accepted=_accepted, may_drop=_may_drop, linked=_linked)
