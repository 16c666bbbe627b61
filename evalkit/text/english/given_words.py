"""The ways to say an English word whose IPA a user gave.

A dictionary's word has several pronunciations, from two accents and from CMUdict. One line of IPA follows one
accent and one set of conventions, so it is given the same range here.
"""

import unicodedata
from collections.abc import Iterator

import regex

from evalkit.text.english import dictionary
from evalkit.text.ipa import without_doubles
from evalkit.text.phones import VOWELS, Phones, split_phones
from evalkit.text.regexes import compiled
from evalkit.text.tokens import GivenPronunciations, concatenated, interleaved

MAX_PRONUNCIATIONS = 12

_VOWEL = "[aeiouyæɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏøœᵻᵿ]"
_NEXT_VOWEL = rf"[ˈˌ.]*{_VOWEL}"
_NASAL = "\u0303"
_SYLLABIC = "\u0329"
_RULES = rf"""
    [ɑaɒ]ː?{_NASAL}ː?: ɑ n, ɑ; [ɔo]ː?{_NASAL}ː?: ɔ n, oʊ n, ɔ; [ɛæœe]ː?{_NASAL}ː?: æ n, ɛ n, æ;
    [aɑʌɐ][ɪi] [aɑɐ]j(?!{_NEXT_VOWEL}): aɪ; [aɑæ][ʊu] [aɑ]w(?!{_NEXT_VOWEL}): aʊ;
    [ɔo][ɪiʏ] [ɔo]j(?!{_NEXT_VOWEL}): ɔɪ; [eɛæ]ɪ ei [eɛ]j(?!{_NEXT_VOWEL}): eɪ;
    [oəɔɛɜ]ʊ [oə][uʉ] ow(?!{_NEXT_VOWEL}): oʊ; ɪj(?!{_NEXT_VOWEL}): i; [ʊʉu]w(?!{_NEXT_VOWEL}): u;
    [ɜɝ]ː?r?(?={_NEXT_VOWEL}): ɜ, ɜ ɹ; [ɜɝ]ː?r? əːr?: ɜ; ɚr? ər(?!{_NEXT_VOWEL}) r{_SYLLABIC}: ɚ;
    ə[ˈˌ.]*r: ə ɹ, ɚ; ɪə(?=[ˈˌ.]*r): ɪ, i ə; [eɛ]ə(?=[ˈˌ.]*r): ɛ; ʊə(?=[ˈˌ.]*r): ʊ, u ə;
    ɪə: i ə, ɪ ə, ɪ R; [eɛ]ə ɛː: ɛ ə, ɛ, ɛ R; ʊə: ʊ ə, u ə, ʊ R; [ɑa]ː: ɑ, ɑ R; ɔː: ɔ, ɔ R;
    eː: eɪ; oː: oʊ, ɔ; e: ɛ, eɪ; o: oʊ, ɔ; a: æ, ɑ; ɐ: ə, ʌ; ɒ: ɑ; [yʏ]ː?(?!{_VOWEL}): u, j u, i; y: j;
    [øœ]ː?r?: ɜ, ʊ; ᵿ: ʊ, ə; (?<=[tdnsθzl])j(?=[uʊ]): j, -; hw ʍ: w, h w; ʔ: -, t; [xχ]: k, h; ɾ: ɾ, ɹ;
    ɲ: n j; ʎ: l j, j; ɬ: l, θ l, h l; ʣ: d z; ʦ: t s; t[ʃɕ]: tʃ; d[ʒʑ]: dʒ;
    l{_SYLLABIC}: ə l; m{_SYLLABIC}: ə m; n{_SYLLABIC}: ə n
"""
"""Patterns of IPA, each with its phones, likeliest first. R is an r that British IPA leaves out."""

_SPELLINGS = [
    (pattern, [choice.strip(" -") for choice in choices.split(",")])
    for patterns, choices in (rule.split(": ") for rule in _RULES.split(";"))
    for pattern in patterns.split()
]
_REDUCIBLE = regex.compile(r"[æɛeɑaɒɔʌ](?!ː)|[ɑɔ]ː|(?:[oə]ʊ|o|uː?)(?=[ˈˌ.])")
"""The vowels that become a schwa without stress. A long o or u does so only at the end of a syllable."""
_SIBILANTS = ("s", "z", "ʃ", "ʒ", "tʃ", "dʒ")
_VOICELESS = ("p", "t", "k", "f", "θ")


def say_ipa(ipa: str, word: str) -> tuple[Phones, ...]:
    """Return the ways to say broad or narrow IPA of any accent. `word` shows whether an r was left out."""
    text = _broadened(ipa)
    lacks_r = len(regex.findall("r+", word.lower())) > len(regex.findall("[rɚɝɜ]+ː?r?", text))
    ways = concatenated(list(_choices(text, lacks_r)), MAX_PRONUNCIATIONS)
    return tuple(map(without_doubles, interleaved([ways, [_without_r(way) for way in ways[:2]]])))


def with_endings(word: str, ways: tuple[Phones, ...]) -> GivenPronunciations:
    """Return a name's possessive, and its plural unless that is another word."""
    with_s = tuple((*way, *_ending_after(way[-1])) for way in ways)
    plural = f"{word}es" if word.endswith(("s", "x", "z", "ch", "sh")) else f"{word}s"
    # A name that ends in s may have a silent possessive, as "Sophocles's" has.
    forms = {f"{word}'s": with_s + ways * word.endswith("s")}
    return forms if len(word) < 3 or dictionary.in_dictionary(plural) else forms | {plural: with_s}


def _ending_after(phone: str) -> Phones:
    if phone in _SIBILANTS:
        return ("ɪ", "z")
    return ("s",) if phone in _VOICELESS else ("z",)


def _broadened(ipa: str) -> str:
    """Remove the marks of a narrow transcription that change no phone, and write each sound in one way."""
    text = unicodedata.normalize("NFD", ipa.replace("ç", "h")).translate(
        str.maketrans("ɹɻʁʀ˞g'’:ᵊ", "rrrrrɡˈˈːə")
    )
    if regex.search("əʊ|ɒ|eɪ", text):  # Such IPA writes e for the vowel of "dress".
        text = regex.sub("e(?![ɪəː])", "ɛ", text)
    text = text.replace("(r)", "r")
    return regex.sub(rf"(?![{_NASAL}{_SYLLABIC}ˈˌː])[\p{{M}}\p{{Lm}}]", "", text)


def _choices(ipa: str, lacks_r: bool) -> Iterator[list[Phones]]:
    """Yield the ways to say each sound in turn. An unstressed vowel may be a schwa."""
    shows_stress = "ˈ" in ipa
    is_stressed = False
    position = 0
    while position < len(ipa):
        written, choices = _next_sound(ipa, position)
        vowel = _REDUCIBLE.match(ipa, position)
        position += len(written)
        ways = [tuple(choice.replace("R", "ɹ").split()) for choice in choices if lacks_r or "R" not in choice]
        if ways[0][:1] and ways[0][0] in VOWELS:
            is_last_sound = not regex.search(r"\p{Ll}", ipa, pos=position)
            if shows_stress and not is_stressed and not is_last_sound and vowel and vowel[0] == written:
                ways.append(("ə",))
            is_stressed = False
        is_stressed = is_stressed or "ˈ" in written or "ˌ" in written
        yield ways


def _next_sound(ipa: str, position: int) -> tuple[str, list[str]]:
    """Return the IPA of the sound at a position, and its phones. A sound in brackets may be left out."""
    if optional := regex.match(r"\((\p{L}+)\)", ipa, pos=position):
        return optional[0], [" ".join(split_phones(optional[1])), ""]
    for pattern, choices in _SPELLINGS:
        if match := compiled(pattern).match(ipa, position):
            return match[0], choices
    return ipa[position], [" ".join(split_phones(ipa[position]))]


def _without_r(phones: Phones) -> Phones:
    """Return a pronunciation as British speakers say it, with an r only before a vowel."""
    british = []
    for before, phone, after in zip(("", *phones), phones, (*phones[1:], ""), strict=False):
        if phone != "ɹ" or after in VOWELS or before not in VOWELS:
            british.append(phone)
        elif before in ("ɪ", "i", "ɛ", "ʊ"):
            british.append("ə")
    return tuple(british)
