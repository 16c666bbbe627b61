"""Russian: how it is written, read aloud and pronounced."""

from dataclasses import replace
from functools import partial

import regex

from evalkit.text.alphabetic import vocabulary
from evalkit.text.alphabetic.espeak_language import EspeakLanguage, Ways
from evalkit.text.alphabetic.sound_rules import apply_rules, phone_set
from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.language import ScriptDoubt
from evalkit.text.phones import Phones
from evalkit.text.russian.spoken_forms import WRITING
from evalkit.text.tokens import Token, unique

COMMON_WORD = 4.2
"""On the Zipf scale. If a word this common had a spelling with ё, that spelling would be listed too."""

_VOWEL = "[аеёиоуыэюя]"
_VOWEL_RUN = regex.compile(f"{_VOWEL}[аиоуыэ]*")
_STRESSED = dict(zip("аеёиоуыэюя", "aeoiouɨeua", strict=True))
_BEFORE_STRESS = _STRESSED | {"о": "a", "е": "i", "э": "i", "я": "i"}
_AFTER_STRESS = _BEFORE_STRESS | {"я": "a"}
_FROM_LATIN = str.maketrans("abcdefghijklmnopqrstuvwyz", "абкдефгхийклмнопкрстуввиз") | {ord("x"): "кс"}
_DEVOICED = {"v": "f", "z": "s", "d": "t", "b": "p"}
_PREPOSITIONS = ("в", "из", "без", "через", "над", "под", "перед", "об")


class Russian(EspeakLanguage):
    def split(self, text: str) -> list[Token]:
        """Write ё as е in every spoken form, as most texts do."""
        return [
            replace(token, readings=unique(reading.replace("ё", "е") for reading in token.readings))
            for token in super().split(text)
        ]

    def respellings(self, word: str) -> tuple[str, ...]:
        """Restore ё where a listed word has it, and write Latin letters as Cyrillic ones."""
        word = word.translate(_FROM_LATIN)
        listed = tuple(filter(self.in_dictionary, _with_dots(word)))
        # Most writers leave the dots out, so a spelling with them may be rarer and still be the usual word.
        least = vocabulary.frequency(word, "ru") - 1
        usual = (spelling for spelling in listed if vocabulary.frequency(spelling, "ru") >= least)
        return unique((*usual, word, *listed))

    def unwritten_variants(self, word: str, ways: Ways) -> Ways:
        """Stress each syllable in turn, since spelling does not show stress and espeak often misplaces it."""
        if not ways or len(_VOWEL_RUN.findall(word)) != len(_vowel_runs(ways[0])):
            return ways
        stressed = [(word, match.start()) for match in regex.finditer("ё" if "ё" in word else _VOWEL, word)]
        if "ё" not in word and vocabulary.frequency(word, "ru") < COMMON_WORD:
            stressed += [(spelling, spelling.index("ё")) for spelling in _with_dots(word)]
        return (*ways, *(_with_stress(ways[0], spelling, index) for spelling, index in stressed))

    def before_word(self, word: str, ways: Ways, following: str) -> Ways:
        """Devoice the end of a preposition before a voiceless consonant, as inside a word."""
        if word in _PREPOSITIONS and regex.match("[пфктсшщчцх]", following):
            return (*((*way[:-1], _DEVOICED.get(way[-1], way[-1])) for way in ways), *ways)
        return ways


def _with_dots(word: str) -> list[str]:
    """Write each е as ё in turn, except where it ends the word after a consonant other than с or щ."""
    places = (match.start() for match in regex.finditer(rf"е(?=.)|(?<={_VOWEL}|[ьсщ])е", word))
    return [f"{word[:index]}ё{word[index + 1 :]}" for index in places]


def _vowel_runs(phones: Phones) -> list[slice]:
    kinds = "".join("V" if phone in ALL_VOWELS else "C" for phone in phones)
    return [slice(*match.span()) for match in regex.finditer("V+", kinds)]


def _with_stress(phones: Phones, word: str, stress: int) -> Phones:
    """Replace the vowels of a word's pronunciation, given the index of its stressed letter."""
    changed = list(phones)
    for letters, run in reversed(list(zip(_VOWEL_RUN.finditer(word), _vowel_runs(phones), strict=True))):
        changed[run] = [
            (_BEFORE_STRESS if index < stress else _STRESSED if index == stress else _AFTER_STRESS)[
                word[index]
            ]
            for index in range(*letters.span())
        ]
    return apply_rules(_RULES, tuple(changed))


def _script_doubt(words: str) -> ScriptDoubt | None:
    """Look for a letter that Russian lacks, or for ъ as Bulgarian uses it."""
    if regex.search(r"(?iV1)[\p{Cyrillic}--[а-яё]]|ъ(?=[а-я])(?![еюя])", words):
        return ScriptDoubt("it is Cyrillic, and not spelled as Russian is", "uk, bg or sr")
    return None


_RULES = "i > ɨ / [ʂ ʐ ts] _"
_TOLERANCES = """
    a > ə; a > ɨ / [ʂ ʐ ts] _; a > i / [tɕ ɕ j] _; a > i / V .* _ [t m] #; i > ɨ / # _; i|ɨ > ə, e / V .* _;
    i > e / _ C* V; ɨ > i, ə; i > a / V .* _ #; e > i / V .* _ #; r > ɾ; j > - / _ i; j > - / V _ [e #];
    j > - / V _ [a u] [j t ɕ #]; j > i; a|i > - / V C+ _ C+ V; a|i > - / _ [a i];
    t|d > - / [s z n] _ [n l s ts k]; v > - / _ s t v; f > - / _ s t v; t|d > ts|dz / _ [i e #];
    tɕ > ʂ / _ [n t]; ɡ > v / [a o e i] _ [a o] #; ɡ > x / _ [k tɕ]; k > x / _ [k t tɕ];
    b|d|ɡ|v|z|ʐ > p|t|k|f|s|ʂ / _ [p t k f s ʂ x ts tɕ ɕ]; p|t|k|f|s|ʂ > b|d|ɡ|v|z|ʐ / _ [b d ɡ z ʐ];
    s|z > - / _ [ʂ ʐ ɕ]; s > ɕ / _ tɕ; t|d > - / _ [ts tɕ]; tɕ > - / ɕ _
"""
_LINKS = """
    p|t|k|f|s|ʂ|ts > b|d|ɡ|v|z|ʐ|dz / _ # [b d ɡ z ʐ v]; s|z > - / _ # [s z ʂ ʐ ɕ]; t > - / . _ # [d ts tɕ];
    t > - / s _ #; a|i > - / C _ # V
"""

RUSSIAN = Russian(
    name="Russian",
    read_aloud="Прочитай вслух следующий текст в точности как он написан и больше ничего не говори: ",
    script_doubt=_script_doubt,
    in_dictionary=partial(vocabulary.is_listed, "ru"),
    writing=WRITING,
    alphabet="[а-яё]",
    voices=("ru",),
    phone_set=phone_set(
        "i e a o u ɨ ə p b t d k ɡ ts dz tɕ f v s z ʂ ʐ ɕ x m n l r ɾ j", _TOLERANCES, _LINKS
    ),
    # A weak а or о is written a, and a weak е, и or я is written i, so that few phones depend on the stress.
    spellings="ɑ=a ʌ=a ɐ=a æ=a ə=a ɛ=e ɔ=o ɪ=i ʊ=u y=ɨ ɪ^= ʃ=ʂ ʒ=ʐ tʃ=tɕ dʒ=d+ʐ ʑ=z ŋ=n",
    contrasts="ʲ=ʲ ɪ^=ʲ ʑ=z+ʲ",
    nearest="ɛ=e æ=e ɔ=o aʊ=a+u θ=s ð=z h=x w=v ŋ=n+ɡ ʃ=ʂ ʒ=ʐ tʃ=tɕ dʒ=d+ʐ",
    rules=_RULES,
    exceptions="""
        в: v, f; к: k; с: s; б: p, be; ж: ʂ, ʐe; а: a; и: i; о: a, o; у: u; я: ja; во: va, vo; со: sa, so;
        ко: ka, ko; по: pa, po; до: da, do; про: pra, pro; от: at, ot; об: ab, ap, ob; обо: aba;
        под: pad, pat, pod; над: nad, nat; из: iz, is; без: bʲiz, bʲis, bʲez, bʲes;
        через: tʃʲerʲiz, tʃʲirʲiz, tʃʲerʲis, tʃʲirʲis; перед: pʲerʲid, pʲirʲid, pʲerʲit, pʲirʲit;
        не: nʲi, nʲe; но: no, na; же: ʐɨ, ʐe; то: to, ta; что: ʂto, ʂta; чтобы: ʂtobɨ, ʂtabɨ;
        все: fsʲe, fsʲo; уже: uʐe, uʐɨ; сейчас: sʲitʃʲas, sʲijtʃʲas, ɕas; бог: box, bok;
        здравствуйте: zdrastvujtʲi, zdrastʲi; пожалуйста: paʐalusta, paʐalsta, paʐalujsta
    """,
    hesitations="э ээ эээ: e; эм эмм: em, m; хм хмм гм ммм: xm, m, ɡm",
    foreign_spelling="[A-Za-z]",
)
