"""Read an English respelling, such as za-REL-toe, as IPA.

The keys of dictionaries and of Wikipedia are understood, and so are the spellings that people make up. A
spelling that readers would say in several ways, such as the "ow" of "now" and "low", gets each of them.
"""

import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from evalkit.text.regexes import compiled
from evalkit.text.tokens import commonest_choices

MAX_READINGS = 12

_VOWEL = r"[aeiouyəāēīōūäôȯüâîû]"
_CONSONANT = "[b-df-hj-np-tv-xz]"
_SILENT_E = rf"(?=(?:{_CONSONANT}|th)es?$)"
_RULES = rf"""
    o͞o ü: uː; o͝o u̇ uu: ʊ; au̇: aʊ; ȯi: ɔɪ; ā: eɪ; ē: iː; ī: aɪ; ō: oʊ; yo͞o yū: juː; ū: juː, uː;
    ă: æ; ĕ â: ɛ; ĭ î: ɪ; ŏ: ɒ; ŭ: ʌ; äh?: ɑː; ô ȯ: ɔː; û: ɜː; əh?: ə;
    igh: aɪ; eigh: eɪ, aɪ; eye aye: aɪ; [iy]re$: aɪər; [ae]ir are$: ɛr; ear: ɪr, ɛr, ɜr; eer ier: ɪr;
    ere$: ɪr, ɛr; ure$: jʊr, ʊr; oor: ʊr, ɔr; our: aʊər, ɔr, ʊr; oar ore$: ɔr; arr: ær, ɑr; err: ɛr, ɜr;
    irr: ɪr; orr: ɒr; urr: ɜr, ʌr; ar(?!{_VOWEL}): ɑr; or: ɔr; er(?!{_VOWEL}): ɜr, ɛr; ir(?!{_VOWEL}): ɜr, ɪr;
    [uy]r(?!{_VOWEL}): ɜr; ah+ aah?: ɑː; a[wu]: ɔː; ay ae: eɪ; ai: eɪ, aɪ; eh: ɛ; ee+ ea: iː; ey: eɪ, iː;
    ei: eɪ, aɪ, iː; ew eu ue: uː, juː; ih: ɪ; ie: aɪ, iː; (?<={_CONSONANT})[uy][ye]$: aɪ; oh oe oa: oʊ;
    ooh: uː; oo: uː, ʊ; ow: aʊ, oʊ; ou: aʊ, uː; o[iy]: ɔɪ; uh: ʌ;
    a{_SILENT_E}: eɪ; e{_SILENT_E}: iː; i{_SILENT_E}: aɪ; o{_SILENT_E}: oʊ; u{_SILENT_E}: uː, juː;
    y(?={_VOWEL}): j; y{_SILENT_E}: aɪ; y$: aɪ; y: aɪ, ɪ; (?<={_VOWEL}.*{_CONSONANT})le$: əl;
    (?<={_VOWEL}.*{_CONSONANT})e(?=s?$): -; a$: ɑː, æ; e$: ɛ, iː; i$: ɪ, iː, aɪ; o$: oʊ, ɒ; u$: uː, ʌ;
    a: æ, ɑː; e: ɛ; i: ɪ; o(?=l[dt]?$): ɒ, oʊ; o: ɒ; u: ʌ;
    t?ch: tʃ; sh: ʃ; zh: ʒ; th: θ, ð; dh: ð; kh: x; gh: ɡ; ph: f; wh hw: w; ^kn: n; ^wr: r; ck: k; qu: kw;
    dg(?=e) d?j: dʒ; g(?=e$): dʒ; ngg: ŋɡ; ng: ŋ; nk: ŋk; ŋ: ŋ; c(?=[eiy]): s; [cq]: k; ^x: z; x: ks; ss+: s;
    (?<=[bdglmnrv]e?)s$ s(?=e$): s, z; sch: ʃ, sk; g: ɡ
"""
"""Patterns within a syllable, each with its sounds, likeliest first. The first pattern that fits is used."""

_SPELLINGS = [
    (pattern, tuple(sound.strip(" -") for sound in sounds.split(",")))
    for patterns, sounds in (rule.split(": ") for rule in _RULES.split(";"))
    for pattern in patterns.split()
] + [(letter, (letter,)) for letter in "bdfhklmnprstvwz"]
_SYLLABLE = regex.compile(
    r"(?P<before>[ˈˌ]?)(?P<letters>\p{Lu}[\p{Ll}\p{M}]+|[\p{Ll}\p{M}]+|[\p{Lu}ə\p{M}]+)(?P<after>['’′″\"ʹ]*)"
    r"(?:[\s.·•‧\p{Pd}]*)"
)
_CASE_CHANGE = regex.compile(r"(?<=\p{Lu}{2})(?=[a-z])|(?<=[a-z]ə?)(?=\p{Lu})")
_VAGUE = regex.compile(rf"{_CONSONANT}*y?(?:[aeiou](?![hw]){_CONSONANT}*|[aeiu]h)")
"""A syllable whose vowel is one letter. Without stress, people write any of them for a schwa."""
_IPA_VOWEL = regex.compile("[aeiouæɑɒɔəɛɜɪʊʌ]+ː?")
_SYLLABIC = regex.compile(r"(?=[lmnŋr][^lmnŋr]*$)")


class _Syllable(NamedTuple):
    letters: str
    is_stressed: bool


def respelling_to_ipa(
    respelling: str, say_word: Callable[[str], Sequence[str]] = lambda word: ()
) -> list[str]:
    """Return the IPA of each way to read a respelling, likeliest first, or nothing if it cannot be read.

    `say_word` gives the IPA of a syllable that is an ordinary word, such as "one" or "bear".
    """
    syllables = _syllables(respelling)
    parts = []
    for number, (letters, is_stressed) in enumerate(syllables, start=1):
        if not (ways := _read_letters(letters)):
            return []
        ways += say_word(letters)
        if len(syllables) > 1 and not is_stressed and _VAGUE.fullmatch(letters):
            ways.insert(0 if letters.endswith(("a", "uh")) else 1, _IPA_VOWEL.sub("ə", ways[0]))
        if 1 < number == len(syllables) and not is_stressed and regex.search(f"{_CONSONANT}y$", letters):
            ways.insert(0, ways[0].replace("aɪ", "i"))  # As in "happy".
        parts.append(["ˈ" * is_stressed + way for way in dict.fromkeys(ways)])
    return [".".join(choice) for choice in commonest_choices(parts, MAX_READINGS)] if parts else []


def _syllables(respelling: str) -> list[_Syllable]:
    """Split a respelling at its hyphens, spaces and changes of case. Capitals or a mark show the stress."""
    text = _CASE_CHANGE.sub("-", unicodedata.normalize("NFC", respelling).strip(' ()[]\\"“”'))
    text = regex.sub(r"(?<=\p{Lu})ə|ə(?=\p{Lu})", "Ə", text)
    matches = list(_SYLLABLE.finditer(text))
    if "".join(match[0] for match in matches) != text:
        return []
    is_marked = [bool(match["before"] or match["after"]) for match in matches]
    in_capitals = [match["letters"].isupper() for match in matches]
    stresses = is_marked if any(is_marked) or all(in_capitals) else in_capitals
    return [
        _Syllable(match["letters"].lower(), stress) for match, stress in zip(matches, stresses, strict=True)
    ]


def _read_letters(letters: str) -> list[str]:
    """Return the ways to say one syllable. One with no vowel needs a consonant that can stand for it."""
    parts, position = [], 0
    while position < len(letters):
        fits = ((compiled(pattern).match(letters, position), sounds) for pattern, sounds in _SPELLINGS)
        match, sounds = next((fit for fit in fits if fit[0]), (None, ()))
        if match is None:
            return []
        parts.append(sounds)
        position = match.end()
    spelled = map("".join, commonest_choices(parts, MAX_READINGS))
    ways = (way if _IPA_VOWEL.search(way) else _SYLLABIC.sub("ə", way, count=1) for way in spelled)
    return list(filter(_IPA_VOWEL.search, ways))
