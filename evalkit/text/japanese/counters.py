"""The counters that change, or change their number, when the two are said together."""

from typing import NamedTuple

import regex

from evalkit.text.tokens import SpokenForms, parse_forms

_NUMERALS = parse_forms("""
    一: いち; 二: に; 三: さん; 四: よん; 五: ご; 六: ろく; 七: なな, しち; 八: はち; 九: きゅー; 十: じゅー
""")
_CLIPPED = parse_forms("一: いっ; 六: ろっ; 八: はっ; 十: じゅっ, じっ")
_COUNTERS = parse_forms("""
    本: ほん, ぽん, ぼん; 匹: ひき, ぴき, びき; 杯: はい, ぱい, ばい; 分: ふん, ぷん; 泊: はく, ぱく;
    発: はつ, ぱつ; 歩: ほ, ぽ; 個: こ; 回 階: かい; 冊: さつ; 歳: さい; 人: にん; 時: じ; 月: がつ; 日: にち;
    つ: つ
""")
"""Each counter's plain form, its form after a clipped number, and that after 三."""
_UNCHANGING = "人時月日つ"
_ENDINGS = parse_forms("""
    四人: よにん; 九人: きゅーにん, くにん; 四時: よじ; 九時: くじ; 四月: しがつ; 九月: くがつ;
    三階: さんがい, さんかい; 四日: よっか, よんにち; 九日: くにち, きゅーにち; 三分: さんぷん, さんふん;
    四分: よんぷん, よんふん; 四泊: よんぱく, よんはく; 四発: よんぱつ, よんはつ; 四歩: よんぽ, よんほ
""")
"""The irregular readings of a number's last digit with its counter."""
_WHOLE = parse_forms("""
    一人: ひとり; 二人: ふたり; 一日: いちにち, ついたち; 二日: ふつか; 三日: みっか; 四日: よっか;
    五日: いつか; 六日: むいか; 七日: なのか; 八日: よーか; 九日: ここのか; 十日: とーか;
    二十日: はつか, にじゅーにち; 二十歳: はたち, にじゅっさい, にじっさい; 一つ: ひとつ; 二つ: ふたつ;
    三つ: みっつ; 四つ: よっつ; 五つ: いつつ; 六つ: むっつ; 七つ: ななつ; 八つ: やっつ; 九つ: ここのつ
""")

COUNTER = "|".join(_COUNTERS)
COUNT = regex.compile(rf"([一二三四五六七八九十百千万億]*[一二三四五六七八九十](?:{COUNTER})(?!間))")


class Count(NamedTuple):
    """A number with its counter: the kanji that are read as usual, and then kana for the rest."""

    head: str
    right: SpokenForms
    wrong: SpokenForms


def read_count(text: str) -> Count:
    """Read a match of `COUNT`."""
    head, digit, counter = text[:-2], text[-2], text[-1]
    forms = _COUNTERS[counter]
    regular = tuple(name + form for name in _NUMERALS[digit] for form in forms)
    if text in _WHOLE:
        return Count("", _WHOLE[text], () if head else regular)
    right = tuple(name + forms[-1 if digit == "三" else 0] for name in _NUMERALS[digit])
    if digit in _CLIPPED and counter not in _UNCHANGING and (digit, forms[0][0]) != ("六", "さ"):
        clipped = tuple(name + forms[min(1, len(forms) - 1)] for name in _CLIPPED[digit])
        right = clipped + right * (digit == "八")
    right = _ENDINGS.get(digit + counter, right)
    return Count(head, right, tuple(reading for reading in regular if reading not in right))
