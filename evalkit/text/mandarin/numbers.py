"""The Chinese names of numbers."""

import regex

from evalkit.text.forms.numerals import Numerals
from evalkit.text.tokens import SpokenForms, joined, unique

_DIGITS = "零一二三四五六七八九"
_POWERS = ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"))
_NUMERAL = "[零一二两三四五六七八九十百千万亿]"
INSIDE_NUMBER = f"(?<={_NUMERAL}){_NUMERAL}"
MEASURE_WORDS = "[个個只隻本张張条條位件名次天周岁歲人台辆輛杯瓶块塊种種份家双雙把支遍倍]|小[时時]|分[钟鐘]"


class _ChineseNumerals(Numerals):
    def forms(self, value: int, kind: str) -> dict[str, SpokenForms]:
        """Name a number with 二 and with 两, and with the last unit left off, as in 三万五."""
        if value == 2:
            return {"plain": ("二",), "counting": ("两",)}
        plain = regex.sub("^一十", "十", _cardinal(value))
        names = [
            plain,
            *(regex.sub(f"(?<!十)二(?=[{units}])", "两", plain) for units in ("千万亿", "百千万亿")),
        ]
        shortened = (regex.sub("(?<=万.)千$|(?<=千.)百$|(?<=百.)十$", "", name) for name in names)
        return {"plain": unique((*names, *shortened))}

    def name(self, value: int, kind: str) -> str:
        return _one_by_one(str(value)) if kind == "year" else self.plain(value)[0]


NUMERALS = _ChineseNumerals(
    code="zh",
    digits=(" ".join(_DIGITS), " ".join(_DIGITS.replace("一", "幺"))),
    longest_group=1,
    paired=range(1000, 2100),
    agreement=(
        (r"(?:第|分之) *⟦⟧|⟦⟧ *(?:[月日号號楼樓班]|年[级級]|分之)", "plain"),
        (rf"⟦⟧ *(?:{MEASURE_WORDS})", "counting"),
    ),
)


def number(written: str) -> SpokenForms:
    """Read digits with optional decimals, for Cantonese, which writes its numbers as Mandarin does."""
    whole, _, decimals = written.partition(".")
    wholes = NUMERALS.names(int(whole)) * (whole[0] != "0" or len(whole) == 1)
    return (
        joined(wholes or [_one_by_one(whole)], [f"点{_one_by_one(decimals)}"])
        if decimals
        else (*wholes, _one_by_one(whole))
    )


def _one_by_one(digits: str) -> str:
    return "".join(_DIGITS[int(digit)] for digit in digits)


def _cardinal(value: int) -> str:
    for power, name in _POWERS:
        if value >= power:
            count, rest = divmod(value, power)
            gap = "零" if rest < power // 10 else ""
            return _cardinal(count) + name + (gap + _cardinal(rest) if rest else "")
    return _DIGITS[value]
