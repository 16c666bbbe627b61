"""Splitting text in languages other than English and Mandarin, where words are compared as written."""

import unicodedata
from functools import cache
from typing import Any

import regex
from num2words import CONVERTER_CLASSES, num2words

from evalkit.text.mandarin import numbers as chinese_numbers
from evalkit.text.tokens import SpokenForms, Token, joined, unique

MAX_NUMBER_DIGITS = 15
UNSPACED_LANGUAGES = ("zh", "yue", "ja", "ko", "th", "lo", "km", "my")
"""Spaces are absent in these, or (in Korean) placed differently by different writers."""

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"(?:(?!{_UNSPACED})[\p{{L}}\p{{M}}\u200c\u200d])"
_TOKEN = regex.compile(
    r"(?P<number>\d{1,3}(?:[ ]\d{3})+(?!\d)|\d+(?:[.,]\d+)*)(?P<percent> ?[%％])?"
    rf"|(?=[\p{{L}}\p{{Nl}}]){_UNSPACED}\p{{M}}*|{_LETTER}+(?:['’]{_LETTER}+)*"
)
_CHINESE = ("zh", "yue")
_CHINESE_SUBTAGS = {
    **{code: code for code in ("yue", "nan", "hak", "wuu", "gan", "hsn", "lzh", "cdo", "cjy", "cpx")},
    **{code: code for code in ("czh", "czo", "mnp", "cnp", "csp")},
    **{"cmn": "zh", "guoyu": "zh", "hakka": "hak", "xiang": "hsn", "min": "nan", "cantonese": "yue"},
    **{"hk": "yue", "mo": "yue"},  # As speech services and Common Voice use zh-HK.
}
_DECIMAL_POINT = (*_CHINESE, "ja", "ko", "th", "he", "hi")
_KOREAN_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_KOREAN_ONES = ("", "한 하나", "두 둘", "세 셋", "네 넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_PERCENT = {
    **{"de": "prozent", "es": "por ciento", "fr": "pour cent", "it": "per cento", "ja": "パーセント"},
    **{"ko": "퍼센트", "nl": "procent", "pt": "por cento", "ru": "процентов"},
}
_KATAKANA_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def base_language(language: str) -> str:
    """Return the spoken language of a tag: `zh` for `zh-TW`, which is Mandarin, and `yue` for `zh-yue`."""
    first, *subtags = regex.split(r"[-_]", language.lower())
    if first == "zh":
        return next((_CHINESE_SUBTAGS[tag] for tag in subtags if tag in _CHINESE_SUBTAGS), "zh")
    return "zh" if first == "cmn" else first


def is_mandarin(language: str) -> bool:
    return base_language(language) == "zh"


def simplified(text: str) -> str:
    """`text` with traditional Chinese characters made simplified."""
    return _converter().convert(text) if regex.search(r"\p{Han}", text) else text


def folded(word: str) -> str:
    """The spelling under which two ways to write a word are equal."""
    word = unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
    return simplified(word.replace("\u200c", "").replace("\u200d", "")).translate(_KATAKANA_TO_HIRAGANA)


def foreign_tokens(text: str, language: str) -> list[Token]:
    """Words between spaces, or one word per character in scripts that have no spaces."""
    language = base_language(language)
    return [
        Token(found[0], found.start(), found.end(), _readings(found, language))
        for found in _TOKEN.finditer(text)
    ]


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


def _readings(found: regex.Match[str], language: str) -> SpokenForms:
    if not found["number"]:
        return ("〇", "零") if found[0] == "〇" else (folded(found[0]),)
    number = "".join(str(unicodedata.digit(char, char)) for char in found["number"])
    readings = _number(number, language)
    if found["percent"] and language in _CHINESE:
        readings = joined(["百分之"], readings)
    elif found["percent"]:
        readings = joined(readings, [_PERCENT.get(language, "%")])
    return unique(folded(regex.sub(r"(?<=\p{L})[-,]", " ", reading)) for reading in readings)


def _number(written: str, language: str) -> SpokenForms:
    point, groups = (".", ", ") if language in _DECIMAL_POINT else (",", ". ")
    if regex.fullmatch(rf"\d{{1,3}}(?:[{groups}]\d{{3}})+(?:[{point}]\d+)?", written):
        written = regex.sub(f"[{groups}]", "", written)
    whole, _, decimals = (number := written.replace(",", ".")).partition(".")
    if not (whole + decimals).isdigit() or len(number) > MAX_NUMBER_DIGITS:
        return (written,)
    if language in _CHINESE:
        return chinese_numbers.number(number)
    if len(whole) > 2 and whole[0] == "0" and not decimals:
        return (*joined(*(_with_num2words(digit, language) or (digit,) for digit in whole)), number)
    readings = _with_num2words(number, language)
    if language == "ko" and not decimals and 0 < int(whole) < 100:
        readings += _native_korean(int(whole))
    return (*readings, number)


def _with_num2words(number: str, language: str) -> SpokenForms:
    if language not in CONVERTER_CLASSES:
        return ()
    requests: list[tuple[float, str]] = [(float(number) if "." in number else int(number), "cardinal")]
    if regex.fullmatch(r"1\d{3}", number) and language in ("de", "nl"):
        requests.append((int(number), "year"))
    try:
        return tuple(num2words(value, lang=language, to=kind) for value, kind in requests)
    except (OverflowError, NotImplementedError, KeyError, TypeError, ValueError):
        return ()  # Beyond this language's converter: the digits are compared instead.


def _native_korean(value: int) -> SpokenForms:
    tens, ones = divmod(value, 10)
    if value == 20:
        return ("스무", "스물")
    return tuple(_KOREAN_TENS[tens] + one for one in _KOREAN_ONES[ones].split(" "))
