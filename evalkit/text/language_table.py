"""The table of languages. This is the only module that imports from their folders."""

import re
from dataclasses import replace
from functools import cache

from evalkit.text.english import ENGLISH
from evalkit.text.language import Language
from evalkit.text.mandarin import MANDARIN
from evalkit.text.other import ANY_OTHER, OTHER_LANGUAGES

LANGUAGES: dict[str, Language] = {
    **OTHER_LANGUAGES,
    "en": ENGLISH,
    "zh": MANDARIN,
    "cmn": MANDARIN,
}
"""By the first part of a tag."""

PRONOUNCED_LANGUAGES = tuple(dict.fromkeys(one for one in LANGUAGES.values() if one.has_pronunciations))
COMMON_PHONE_SET = ENGLISH.phone_set
"""The tokens of a phoneme model with no head are mapped onto these phones, whatever the language."""


@cache
def find_language(tag: str) -> Language:
    """Return the language of a tag such as `de`, `pt-BR` or `zh-yue`. It decides what its subtags mean."""
    subtags = re.split(r"[-_]", tag.lower())
    code = LANGUAGES.get(subtags[0], ANY_OTHER).spoken_code(subtags)
    return replace(LANGUAGES.get(code, ANY_OTHER), code=code, tag=tag)
