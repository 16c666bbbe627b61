"""The table of languages, through which the rest of evalkit reaches their folders."""

import re
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar

from evalkit.text.english import ENGLISH
from evalkit.text.french import FRENCH
from evalkit.text.german import GERMAN
from evalkit.text.italian import ITALIAN
from evalkit.text.japanese import JAPANESE
from evalkit.text.korean import KOREAN
from evalkit.text.language import Language
from evalkit.text.mandarin import MANDARIN
from evalkit.text.other import ANY_OTHER, OTHER_LANGUAGES
from evalkit.text.portuguese import PORTUGUESE
from evalkit.text.russian import RUSSIAN
from evalkit.text.spanish import SPANISH

LANGUAGES: dict[str, Language] = {
    **OTHER_LANGUAGES,
    "en": ENGLISH,
    "zh": MANDARIN,
    "cmn": MANDARIN,
    "ja": JAPANESE,
    "ko": KOREAN,
    "de": GERMAN,
    "fr": FRENCH,
    "es": SPANISH,
    "it": ITALIAN,
    "pt": PORTUGUESE,
    "ru": RUSSIAN,
}
"""Each language by its code, which is the first part of a tag: `pt` for `pt-BR`."""

SCRIPT_LANGUAGES = {
    **{"Han": "zh", "Hiragana": "ja", "Katakana": "ja", "Hangul": "ko", "Cyrillic": "ru", "Greek": "el"},
    **{"Hebrew": "he", "Armenian": "hy", "Georgian": "ka", "Thai": "th", "Lao": "lo", "Khmer": "km"},
    **{"Myanmar": "my", "Tamil": "ta", "Telugu": "te", "Kannada": "kn", "Malayalam": "ml", "Sinhala": "si"},
    **{"Gujarati": "gu", "Gurmukhi": "pa", "Bengali": "bn"},
}
"""The language that a script shows. Those that large languages share, such as Arabic, are left out."""
PRONOUNCED_LANGUAGES = tuple(dict.fromkeys(one for one in LANGUAGES.values() if one.has_pronunciations))


class HasLanguage(Protocol):
    """A dataclass that records a language: a case, a sample or a manifest's clip."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def language(self) -> str: ...

    @property
    def language_tag(self) -> str | None: ...


Record = TypeVar("Record", bound=HasLanguage)


@cache
def find_language(tag: str) -> Language:
    """Return the language of a tag such as `de`, `pt-BR` or `zh-yue`. It decides what its subtags mean."""
    subtags = re.split(r"[-_]", tag.lower())
    code = LANGUAGES.get(subtags[0], ANY_OTHER).spoken_code(subtags)
    return replace(LANGUAGES.get(code, ANY_OTHER), code=code, tag=tag)


def with_language(record: Record, tag: str) -> Record:
    """Record a tag's code as `language`, and the tag itself as `language_tag` if it says more."""
    code = find_language(tag).code
    return replace(record, language=code, language_tag=None if tag.lower() == code else tag)


def whole_tag(record: HasLanguage) -> str:
    """Return the tag that `with_language` recorded, unless `language` has been changed since."""
    tag = record.language_tag
    return tag if tag and find_language(tag).code == record.language else record.language
