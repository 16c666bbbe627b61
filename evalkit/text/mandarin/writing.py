"""Mandarin's stage directions, and the signs that Chinese characters are in another language."""

import regex

from evalkit.text.language import ScriptDoubt, StageDirections
from evalkit.text.scripts import has_only_common_kanji

STAGE_DIRECTIONS = StageDirections(
    sounds=(
        r"^\p{Han}{0,2}(?:笑|[叹嘆][气氣息]|咳嗽?|呼吸|[吸喘呼][气氣息]|停[顿頓]|哭泣?|抽泣|耳[语語]|清嗓子?"
        r"|哈欠|鼓掌|掌[声聲]|沉默|[低小大轻輕][声聲])[声聲着著地说說]{0,2}$"
    ),
    manners=(
        r"^(?:[开開]心|高[兴興]|[伤傷]心|悲[伤傷]|[难難][过過]|生[气氣]|[愤憤]怒|[兴興][奋奮]|[惊驚][讶訝]"
        r"|[温溫]柔|平[静靜]|音[乐樂])[地的]?$"
    ),
)


def script_doubt(words: str) -> ScriptDoubt | None:
    if regex.search("[嘅咗喺冇哋啲嚟佢]", words):
        return ScriptDoubt("it has characters of written Cantonese", "yue or zh")
    if _has_japanese_forms(words):
        return ScriptDoubt("it has characters in their Japanese forms", "ja or zh")
    return None


def _has_japanese_forms(text: str) -> bool:
    """Look for a character such as 駅, which neither simplified nor traditional Chinese usually has."""
    return has_only_common_kanji(text) and any(
        not (character.encode("gb2312", "ignore") or character.encode("big5", "ignore"))
        for character in regex.findall(r"\p{Han}", text)
    )
