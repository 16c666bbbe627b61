"""Korean's sound changes, which turn written syllables into the jamo that are said.

In the result ㅇ is only the final nasal, and the glides are `j` and `w`.
"""

from typing import NamedTuple

from evalkit.text.tokens import parse_forms

_ONSETS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
_VOWELS = (
    *("ㅏ", "ㅔ", "jㅏ", "jㅔ", "ㅓ", "ㅔ", "jㅓ", "jㅔ", "ㅗ", "wㅏ", "wㅔ"),
    *("wㅔ", "jㅗ", "ㅜ", "wㅓ", "wㅔ", "wㅣ", "jㅜ", "ㅡ", "ㅡㅣ", "ㅣ"),
)
"""In Unicode's order. Few speakers keep ㅐ apart from ㅔ, or ㅚ from ㅙ and ㅞ."""
_CODAS = (
    *("", "ㄱ", "ㄲ", "ㄱㅅ", "ㄴ", "ㄴㅈ", "ㄴㅎ", "ㄷ", "ㄹ", "ㄹㄱ", "ㄹㅁ", "ㄹㅂ", "ㄹㅅ", "ㄹㅌ"),
    *("ㄹㅍ", "ㄹㅎ", "ㅁ", "ㅂ", "ㅂㅅ", "ㅅ", "ㅆ", "ㅇ", "ㅈ", "ㅊ", "ㅋ", "ㅌ", "ㅍ", "ㅎ"),
)
_UNRELEASED = parse_forms("""
    ㄲ ㅋ ㄱㅅ: ㄱ; ㅅ ㅆ ㅈ ㅊ ㅌ ㅎ: ㄷ; ㅍ ㅂㅅ: ㅂ; ㄴㅈ ㄴㅎ: ㄴ; ㄹㅅ ㄹㅌ ㄹㅎ: ㄹ; ㄹㅁ: ㅁ;
    ㄹㄱ: ㄱ, ㄹ; ㄹㅂ: ㄹ, ㅂ; ㄹㅍ: ㅂ, ㄹ
""")
"""What each final becomes when no vowel follows it."""
_ASPIRATED = {"ㄱ": "ㅋ", "ㄷ": "ㅌ", "ㅂ": "ㅍ", "ㅈ": "ㅊ"}
_NASALISED = {"ㄱ": "ㅇ", "ㄷ": "ㄴ", "ㅂ": "ㅁ"}
_PALATALISED = str.maketrans("ㄷㅌ", "ㅈㅊ")
_LAX = str.maketrans("ㄲㄸㅃㅆㅉ", "ㄱㄷㅂㅅㅈ")

Junction = tuple[str, str]
"""The consonants that are said where two syllables meet: those of the first, and those of the second."""


class Syllable(NamedTuple):
    """A written syllable. The silent ㅇ is an empty onset."""

    onset: str
    vowel: str
    coda: str

    @classmethod
    def of(cls, character: str) -> "Syllable":
        rest, coda = divmod(ord(character) - ord("가"), len(_CODAS))
        onset, vowel = divmod(rest, len(_VOWELS))
        return cls(_ONSETS[onset].replace("ㅇ", ""), _VOWELS[vowel], _CODAS[coda])


def unreleased(coda: str) -> tuple[str, ...]:
    """Return the ways to say a final before a pause or a consonant."""
    return _UNRELEASED.get(coda, (coda,))


def vowels(syllable: Syllable, is_first: bool, is_last: bool) -> list[str]:
    """Return the ways to say a syllable's vowel, given its place in the word."""
    onset, vowel, coda = syllable
    if vowel == "ㅡㅣ" and not onset:
        as_particle = ["ㅔ"] if is_last and not coda else []
        return [*as_particle, *([vowel, "ㅡ"] if is_first else ["ㅣ", vowel])]
    if vowel == "ㅡㅣ":
        return ["ㅣ"]
    if vowel[0] == "j" and onset in ("ㅈ", "ㅉ", "ㅊ"):
        return [vowel[1:]]
    return ["ㅔ", vowel] if vowel == "jㅔ" and onset else [vowel]


def junctions(coda: str, following: Syllable, across_words: bool) -> list[Junction]:
    """Return the ways to say a final together with the next syllable's onset, commonest first."""
    onset = following.onset
    if not coda:
        return [("", onset)]
    if not onset:
        return _before_vowel(coda, following, across_words)
    if coda[-1] == "ㅎ" and onset in (*_ASPIRATED, "ㅅ"):
        return [(coda[:-1], _ASPIRATED.get(onset, onset if coda[:-1] else "ㅆ"))]
    if onset == "ㅎ":
        kept, last = (coda[:-1], coda[-1]) if coda[-1] in _ASPIRATED else ("", unreleased(coda)[0])
        if last in _ASPIRATED:
            aspirated = _ASPIRATED[last]
            is_palatal = coda == "ㄷ" and following.vowel in ("ㅣ", "jㅓ")
            return [(kept, aspirated.translate(_PALATALISED) if is_palatal else aspirated)]
    return [junction for final in unreleased(coda) for junction in _assimilated(final, onset)]


def _before_vowel(coda: str, following: Syllable, across_words: bool) -> list[Junction]:
    """Carry a final over to the next vowel. Between words and in compounds it is first unreleased."""
    carried = coda.removesuffix("ㅎ")
    if following.vowel in ("ㅣ", "jㅓ"):
        carried = carried.translate(_PALATALISED)
    finals = [*unreleased(coda), carried] if across_words else [carried]
    if following.coda and not across_words and following.vowel in ("ㅓ", "ㅗ", "ㅣ") and coda[-1] != "ㅎ":
        finals += unreleased(coda)[:1]  # 맛없다, 겉옷
    ways = [(final, "") for final in finals]
    if following.vowel[0] == "j" or (following.vowel == "ㅣ" and (following.coda or across_words)):
        ways += _assimilated(unreleased(coda)[0], "ㄴ")  # A compound may add ㄴ: 꽃잎, 십육.
    return ways


def _assimilated(final: str, onset: str) -> list[Junction]:
    if (final, onset) == ("ㄴ", "ㄹ"):
        return [("ㄹ", "ㄹ"), ("ㄴ", "ㄴ")]
    if final == "ㄹ" and onset in ("ㄴ", "ㄹ"):
        return [("ㄹ", "ㄹ")]
    if onset in ("ㄴ", "ㅁ", "ㄹ"):
        return [(_NASALISED.get(final, final), onset.replace("ㄹ", "ㄴ"))]
    # After a final, a lax onset is often said tense, so the two spellings are one sound.
    return [(final, onset.translate(_LAX))]
