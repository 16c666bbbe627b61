"""The ordinary Chinese readings of numbers, times, dates and money."""

import regex

from evalkit.text.tokens import SpokenForms, joined, unique

MAX_CARDINAL_DIGITS = 15

_DIGITS = "零一二三四五六七八九"
_POWERS = ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"))
_NUMERAL = "[零一二两三四五六七八九十百千万亿]"
INSIDE_NUMBER = regex.compile(f"(?<={_NUMERAL}){_NUMERAL}")
CURRENCIES = {"¥": ("元", "块", "块钱", "日元"), "$": ("美元", "美金"), "€": ("欧元",), "£": ("英镑",)}


def cardinal(value: int) -> SpokenForms:
    """Read a quantity with 二 and with 两, and with the last unit left off, as in 三万五."""
    full = _cardinal(value)
    plain = regex.sub("^一十", "十", full)
    names = [
        plain,
        *(regex.sub(f"^二$|(?<!十)二(?=[{units}])", "两", plain) for units in ("千万亿", "百千万亿")),
    ]
    return unique((*names, *(regex.sub("(?<=万.)千$|(?<=千.)百$|(?<=百.)十$", "", name) for name in names)))


def digit_string(digits: str) -> SpokenForms:
    plain = "".join(_DIGITS[int(digit)] for digit in digits)
    return unique((plain, plain.replace("一", "幺")))


def number(written: str) -> SpokenForms:
    """Return the readings of digits with optional thousands commas and decimals. Leading zeros are spoken."""
    whole, _, decimals = written.replace(",", "").partition(".")
    if len(whole) > MAX_CARDINAL_DIGITS or (len(whole) > 1 and whole[0] == "0"):
        wholes = digit_string(whole)
    else:
        wholes = unique(cardinal(int(whole)) + (() if decimals or "," in written else digit_string(whole)))
    if not decimals:
        return wholes
    return joined(wholes, ["点"], [*digit_string(decimals), *digit_string(decimals.rstrip("0") or "0")])


def clock(hour: int, minute: int, second: int | None = None) -> SpokenForms:
    hours = joined(cardinal(hour)[::-1] if hour == 2 else cardinal(hour) + cardinal(hour % 12 or 12), "点时")
    minutes = (f"零{cardinal(minute)[0]}", cardinal(minute)[0]) if 0 < minute < 10 else cardinal(minute)[:1]
    if second is not None:
        return joined(hours, minutes, ["分"], ["", "零"] if second < 10 else [""], cardinal(second), ["秒"])
    named = {0: ("", "整", "钟"), 15: ("一刻",), 30: ("半",), 45: ("三刻",)}.get(minute, ())
    return joined(hours, (*joined(minutes, ["分", ""]), *named) if minute else named)


def date(year: str, month: int, day: int) -> SpokenForms:
    return joined(digit_string(year)[:1], ["年"], cardinal(month)[:1], ["月"], cardinal(day)[:1], "日号")


def money(symbol: str, amount: str, scale: str) -> SpokenForms:
    """Return the readings of a sum such as ¥5.50 or $3万."""
    readings = joined(number(amount), [scale], CURRENCIES[symbol])
    whole, _, decimals = amount.partition(".")
    if decimals and not decimals.strip("0"):
        return joined(number(whole), [scale], CURRENCIES[symbol]) + readings
    if symbol != "¥" or scale or len(decimals) not in (1, 2):
        return readings
    tenths, hundredths = (_DIGITS[int(digit)] for digit in decimals.ljust(2, "0"))
    change = joined([tenths], ["毛", "角", ""] if tenths != "零" else [""])
    if hundredths != "零":
        change = joined(change, [hundredths], ["", "分"])
    return readings + joined(joined(number(whole)[:2], "块元") if whole != "0" else [""], change)


def _cardinal(value: int) -> str:
    for power, name in _POWERS:
        if value >= power:
            count, rest = divmod(value, power)
            gap = "零" if rest < power // 10 else ""
            return _cardinal(count) + name + (gap + _cardinal(rest) if rest else "")
    return _DIGITS[value]
