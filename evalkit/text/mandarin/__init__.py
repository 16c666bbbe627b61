"""Mandarin: how it is written, read aloud and pronounced."""

from collections.abc import Sequence

from evalkit.text.foreign import is_english_word
from evalkit.text.ipa import inventory_phones
from evalkit.text.language import Language
from evalkit.text.mandarin import numbers, pinyin, segments, writing
from evalkit.text.mandarin.characters import mandarin_words
from evalkit.text.mandarin.given_pinyin import say_pinyin
from evalkit.text.mandarin.spoken_forms import WRITING
from evalkit.text.phones import Phones
from evalkit.text.tokens import Word

_SPOKEN_CODES = {
    **{code: code for code in ("yue", "nan", "hak", "wuu", "gan", "hsn", "lzh", "cdo", "cjy", "cpx")},
    **{code: code for code in ("czh", "czo", "mnp", "cnp", "csp")},
    **{"cmn": "zh", "guoyu": "zh", "hakka": "hak", "xiang": "hsn", "min": "nan", "cantonese": "yue"},
    **{"hk": "yue", "mo": "yue"},  # As speech services and Common Voice use zh-HK.
}
"""Maps the second part of a tag such as `zh-yue` or `zh-HK` to the code of the language that it means."""


class Mandarin(Language):
    pronounce = staticmethod(mandarin_words)
    accented = staticmethod(segments.ACCENT.adapt)

    def spoken_code(self, subtags: Sequence[str]) -> str:
        return next((_SPOKEN_CODES[subtag] for subtag in subtags if subtag in _SPOKEN_CODES), "zh")

    def parse_ipa(self, ipa: str) -> Phones:
        return inventory_phones(ipa, segments.IPA_SPELLINGS)

    def say_respelling(self, respelling: str) -> tuple[Phones, ...]:
        """Pronounce pinyin, or other characters with the same sounds."""
        return say_pinyin(respelling) or super().say_respelling(respelling)

    def tones_differ(self, expected: Word, heard: Word, following: Word | None) -> bool:
        return pinyin.tones_differ(
            expected.syllables, heard.syllables, following.syllables if following else ()
        )


MANDARIN = Mandarin(
    name="Mandarin",
    writing=WRITING,
    read_aloud="请一字不差地朗读下面的文字，不要说任何别的内容：",
    full_stop="。",
    is_spaced=False,
    is_scored_by_character=True,
    inside_number=numbers.INSIDE_NUMBER,
    stage_directions=writing.STAGE_DIRECTIONS,
    script_doubt=writing.script_doubt,
    in_dictionary=is_english_word,
    phone_set=segments.PHONE_SET,
)
