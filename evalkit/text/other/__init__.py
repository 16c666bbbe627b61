"""Any language with no folder of its own. Its words are compared as written, and only Whisper judges it."""

from dataclasses import dataclass, replace

from evalkit.text.foreign import COMMON_PHONE_SET, is_english_word
from evalkit.text.language import Language
from evalkit.text.mandarin import numbers as chinese_numbers
from evalkit.text.plain_tokens import NumberStyle, plain_tokens
from evalkit.text.tokens import Token


@dataclass(frozen=True, kw_only=True)
class OtherLanguage(Language):
    numbers: NumberStyle

    def split(self, text: str) -> list[Token]:
        return plain_tokens(text, self.code, self.numbers)


ANY_OTHER = OtherLanguage(
    numbers=NumberStyle(),
    has_pronunciations=False,
    spells_out_letters=False,
    in_dictionary=is_english_word,
    phone_set=COMMON_PHONE_SET,  # Its phones are only shown.
)
_UNSPACED = replace(ANY_OTHER, is_spaced=False)

OTHER_LANGUAGES = {
    "he": replace(ANY_OTHER, numbers=NumberStyle(decimal_mark=".")),
    "hi": replace(ANY_OTHER, numbers=NumberStyle(decimal_mark=".")),
    "km": _UNSPACED,
    "lo": _UNSPACED,
    "my": _UNSPACED,
    "nl": replace(ANY_OTHER, numbers=NumberStyle(percent="{} procent", reads_years=True)),
    "th": replace(_UNSPACED, numbers=NumberStyle(decimal_mark=".")),
    "yue": replace(
        _UNSPACED,
        full_stop="。",
        numbers=NumberStyle(decimal_mark=".", percent="百分之 {}", reader=chinese_numbers.number),
    ),
}
"""The languages that differ from `ANY_OTHER` in some way."""
