"""Any language with no folder of its own. Its words are compared as written, and only Whisper judges it."""

from dataclasses import dataclass, replace

import regex

from evalkit.text.english import ENGLISH
from evalkit.text.language import Language, ScriptDoubt
from evalkit.text.mandarin import numbers as chinese_numbers
from evalkit.text.other.tokenizer import NumberStyle, other_tokens
from evalkit.text.tokens import Token


@dataclass(frozen=True, kw_only=True)
class OtherLanguage(Language):
    numbers: NumberStyle

    def split(self, text: str) -> list[Token]:
        return other_tokens(text, self.code, self.numbers)


def _doubt_about_russian(words: str) -> ScriptDoubt | None:
    """Look for a letter that Russian lacks, or for ъ as Bulgarian uses it."""
    if regex.search(r"(?iV1)[\p{Cyrillic}--[а-яё]]|ъ(?=[а-я])(?![еюя])", words):
        return ScriptDoubt("it is Cyrillic, and not spelled as Russian is", "uk, bg or sr")
    return None


ANY_OTHER = OtherLanguage(
    numbers=NumberStyle(),
    has_pronunciations=False,
    # The calibrations were fitted with this dictionary. The phones are only shown.
    in_dictionary=ENGLISH.in_dictionary,
    phone_set=ENGLISH.phone_set,
)
_UNSPACED = replace(ANY_OTHER, is_spaced=False)

OTHER_LANGUAGES = {
    "de": replace(ANY_OTHER, numbers=NumberStyle(percent="{} prozent", reads_years=True)),
    "es": replace(ANY_OTHER, numbers=NumberStyle(percent="{} por ciento")),
    "fr": replace(ANY_OTHER, numbers=NumberStyle(percent="{} pour cent")),
    "he": replace(ANY_OTHER, numbers=NumberStyle(decimal_mark=".")),
    "hi": replace(ANY_OTHER, numbers=NumberStyle(decimal_mark=".")),
    "it": replace(ANY_OTHER, numbers=NumberStyle(percent="{} per cento")),
    "km": _UNSPACED,
    "lo": _UNSPACED,
    "my": _UNSPACED,
    "nl": replace(ANY_OTHER, numbers=NumberStyle(percent="{} procent", reads_years=True)),
    "pt": replace(ANY_OTHER, numbers=NumberStyle(percent="{} por cento")),
    "ru": replace(ANY_OTHER, numbers=NumberStyle(percent="{} процентов"), script_doubt=_doubt_about_russian),
    "th": replace(_UNSPACED, numbers=NumberStyle(decimal_mark=".")),
    "yue": replace(
        _UNSPACED,
        full_stop="。",
        numbers=NumberStyle(decimal_mark=".", percent="百分之 {}", reader=chinese_numbers.number),
    ),
}
"""The languages that differ from `ANY_OTHER` in some way."""
