"""Mandarin: how it is written, read aloud and pronounced."""

from collections.abc import Sequence
from dataclasses import replace

from evalkit.text.english import ENGLISH
from evalkit.text.english.token_phones import pronounced as pronounced_in_english
from evalkit.text.language import Language
from evalkit.text.mandarin import initials_finals, numbers, pinyin, writing
from evalkit.text.mandarin.tokenizer import mandarin_tokens
from evalkit.text.phone_set import HeadDesign, PhoneSet
from evalkit.text.tokens import GivenPronunciations, Token, Word

_SPOKEN_CODES = {
    **{code: code for code in ("yue", "nan", "hak", "wuu", "gan", "hsn", "lzh", "cdo", "cjy", "cpx")},
    **{code: code for code in ("czh", "czo", "mnp", "cnp", "csp")},
    **{"cmn": "zh", "guoyu": "zh", "hakka": "hak", "xiang": "hsn", "min": "nan", "cantonese": "yue"},
    **{"hk": "yue", "mo": "yue"},  # As speech services and Common Voice use zh-HK.
}
"""Maps the second part of a tag such as `zh-yue` or `zh-HK` to the code of the language that it means."""


class Mandarin(Language):
    split = staticmethod(mandarin_tokens)

    def spoken_code(self, subtags: Sequence[str]) -> str:
        return next((_SPOKEN_CODES[subtag] for subtag in subtags if subtag in _SPOKEN_CODES), "zh")

    def pronounce(
        self, tokens: list[Token], text: str, given: GivenPronunciations, heard: bool
    ) -> list[Word]:
        syllables = pinyin.character_syllables(text)
        return [
            _character(token, syllables[token.start], text)
            if syllables.get(token.start)
            else _other_token(token, given, heard)
            for token in tokens
        ]

    def tones_differ(self, expected: Word, heard: Word, following: Word | None) -> bool:
        return pinyin.tones_differ(
            expected.syllables, heard.syllables, following.syllables if following else ()
        )


def _character(token: Token, syllables: tuple[str, ...], text: str) -> Word:
    ways = tuple(dict.fromkeys(map(initials_finals.syllable_phones, syllables)))
    word = replace(token.as_word(), pronunciations=ways, sounds=ways, syllables=syllables)
    return word.made_optional() if pinyin.is_erhua(text, token.start) else word


def _other_token(token: Token, given: GivenPronunciations, heard: bool) -> Word:
    """Pronounce a number, a symbol or an English word. English readings serve only to find homophones."""
    by_form = {form: pinyin.form_phones(form) for form in token.readings}
    in_pinyin = (way for way in by_form.values() if way is not None)
    ways = tuple(dict.fromkeys(in_pinyin)) if any(by_form.values()) else ()
    foreign = tuple(form for form, way in by_form.items() if way is None)
    english = pronounced_in_english(replace(token, readings=foreign), given, heard).sounds if foreign else ()
    return replace(token.as_word(), pronunciations=ways, sounds=ways + english, guessed=bool(foreign))


MANDARIN = Mandarin(
    name="Mandarin",
    full_stop="。",
    is_spaced=False,
    is_scored_by_character=True,
    inside_number=numbers.INSIDE_NUMBER,
    stage_directions=writing.STAGE_DIRECTIONS,
    script_doubt=writing.script_doubt,
    in_dictionary=ENGLISH.in_dictionary,  # For the English words in a sentence.
    phone_set=PhoneSet(
        phones=initials_finals.FINALS + initials_finals.INITIALS,
        vowels=initials_finals.FINALS,
        head=HeadDesign("mandarin-head.safetensors", layers=(3, 5, 6, 7, 8), dilations=(2, 2)),
        accepted=initials_finals.accepted,
        to_common=initials_finals.nearest_english,
    ),
    skips_foreign_words=True,
)
