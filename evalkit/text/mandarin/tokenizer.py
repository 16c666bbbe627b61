"""Splitting Mandarin text into characters, English words and whole units, each with its readings."""

import regex

from evalkit.text.english import lexicon
from evalkit.text.english import numbers as english_numbers
from evalkit.text.english.word_forms import Context, word_readings
from evalkit.text.mandarin import numbers
from evalkit.text.scripts import normal_spelling
from evalkit.text.token_rules import LATIN_WORD, NUMBER, Match, Rule, split_by_rules
from evalkit.text.tokens import SpokenForms, Token, joined, parse_forms

_UNITS = parse_forms("""
    km: 公里, 千米; m: 米; cm: 厘米, 公分; mm: 毫米; nm: 纳米; kg: 公斤, 千克; g: 克; mg: 毫克; t: 吨;
    L: 升; ml mL: 毫升; km²: 平方公里, 平方千米; m² ㎡: 平方米, 平米; m³: 立方米; h: 小时; min: 分钟; s: 秒;
    ms: 毫秒; km/h: 公里每小时, 千米每小时, 公里; m/s: 米每秒; ℃ °C: 摄氏度, 度; ℉ °F: 华氏度, 度; °: 度;
    Hz: 赫兹; kHz: 千赫, 千赫兹; MHz: 兆赫, 兆赫兹; W: 瓦; kW: 千瓦; kWh: 千瓦时, 度; V: 伏, 伏特;
    mAh: 毫安时, 毫安; dB: 分贝; MB: 兆, 兆字节; GB: G, 个 G
""")
_SYMBOLS = parse_forms("""
    +: 加, 加上, 正, plus; =: 等于; ×: 乘, 乘以; ÷ ⁄: 除以, 除; −: 减, 减去, 负; ±: 正负; ≈: 约等于;
    ≠: 不等于; ≤: 小于等于; ≥: 大于等于; <: 小于, -; >: 大于, -; √: 根号; ²: 的平方, 平方;
    ³: 的立方, 立方, 的三次方; π: 派, pi; α: 阿尔法, alpha; β: 贝塔, beta; &: 和, and, -; @: 艾特, at;
    /: 斜杠, 每, 或, slash, -
""")
_SIGN = r"(?P<sign>(?<![A-Za-z0-9%)年月日号點点])[-−])?"
_UNIT = "|".join(map(regex.escape, sorted(_UNITS, key=len, reverse=True)))


def mandarin_tokens(text: str) -> list[Token]:
    """Split a text without markup into tokens. The punctuation between them is left out."""
    return split_by_rules(text, _RULES)


def _signed(match: Match, readings: SpokenForms) -> SpokenForms:
    return joined(["负", "零下", "减"], readings) if match["sign"] else readings


def _time(match: Match) -> SpokenForms:
    hour, minute = int(match[1]), int(match[2])
    score = joined(numbers.cardinal(hour)[:1], ["比"], numbers.cardinal(minute)[:1])
    return numbers.clock(hour, minute, int(match[3])) if match[3] else numbers.clock(hour, minute) + score


def _telephone(match: Match) -> SpokenForms:
    groups = regex.findall("[0-9]+", match[0])
    ways = [[numbers.digit_string(group)[choice] for group in groups] for choice in (0, -1)]
    return tuple(mark.join(way) for mark in ("", "杠") for way in ways)


def _percent(match: Match) -> SpokenForms:
    per = "百分之" if match["mark"] == "%" else "千分之"
    amounts = numbers.number(match["amount"])
    if match["low"]:
        amounts = joined(numbers.number(match["low"])[:1], "到至", ["", per], amounts[:1])
    return _signed(match, joined([per], amounts + ("百",) * (match["amount"] == "100" and not match["low"])))


def _fraction(match: Match) -> SpokenForms:
    top, bottom = (
        numbers.number(term)[:1] if term.isdigit() else _SYMBOLS.get(term, (term.upper(),))[:1]
        for term in (match["top"], match["bottom"])
    )
    readings = joined(bottom, ["分之"], top) + joined(top, ["除以", "比"], bottom)
    if match["slash"] == "/":
        readings += joined(top, ["月"], bottom, "日号") + joined(top, ["", "杠"], bottom)
    return _signed(match, readings)


def _number(match: Match) -> SpokenForms:
    written = match["number"]
    before, after = match.string[max(match.start() - 2, 0) : match.start()], match.string[match.end() :][:2]
    readings = numbers.number(written)
    if regex.fullmatch("0[0-9]", written) and regex.match(" ?[月日号號点點时時分秒]", after):
        readings = numbers.cardinal(int(written)) + readings
    elif regex.fullmatch("[12][0-9]{3}", written) and after.strip().startswith("年"):
        readings = numbers.digit_string(written)[:1] + readings
    elif written == "2" and (before.strip().endswith("第") or after.strip().startswith("月")):
        readings = ("二",)
    if unit := match["unit"]:
        letters = word_readings(unit, Context()) if unit.isascii() and unit.isalpha() else ()
        around = joined(["摄氏"], readings, ["度"]) if unit in ("℃", "°C") else ()
        around += joined(["每小时"], readings, ["公里"]) if unit == "km/h" else ()
        readings = joined(readings, _UNITS[unit] + letters) + around
    elif regex.search("[A-Za-z][ -]?$", before) or regex.match("[A-Za-z]", after):
        readings += english_numbers.number(written)  # iPhone 15
    return _signed(match, readings)


_RULES: tuple[Rule, ...] = tuple(
    (regex.compile(pattern), read)
    for pattern, read in (
        (r"〇", lambda _: ("〇", "零")),
        (r"(?=\p{L})\p{Han}", lambda match: (normal_spelling(match[0]),)),
        (
            r"([0-9]{4})([-/.])(0?[1-9]|1[0-2])\2([0-3]?[0-9])(?![0-9])",
            lambda match: numbers.date(match[1], int(match[3]), int(match[4])) + _telephone(match),
        ),
        (r"[0-9]+(?:-[0-9]+){2,}|0[0-9]{2,3}-[0-9]+|[0-9]{3}-(?![0-9]{2}00)[0-9]{4,}", _telephone),
        (
            r"[0-9]+(?:\.[0-9]+){2,}",
            lambda match: joined(
                *(numbers.number(part) if part != "." else "点" for part in regex.split(r"(\.)", match[0]))
            ),
        ),
        (r"([01]?[0-9]|2[0-4]):([0-5][0-9])(?::([0-5][0-9]))?(?![0-9])", _time),
        (
            rf"([{''.join(numbers.CURRENCIES)}]) ?({NUMBER})([万萬亿億]*)(?:元|美元)?",
            lambda match: numbers.money(match[1], match[2], normal_spelling(match[3])),
        ),
        (rf"{_SIGN}(?:(?P<low>{NUMBER})[-–~])?(?P<amount>{NUMBER}) ?(?P<mark>[%‰])", _percent),
        (
            rf"{_SIGN}(?:(?P<top>[0-9]{{1,4}})(?P<slash>/)(?P<bottom>[0-9]{{1,4}})"
            r"|(?P<top>[0-9]+|[A-Za-zπ])(?P<slash>⁄)(?P<bottom>[0-9]+|[A-Za-zπ]))(?![0-9A-Za-z])",
            _fraction,
        ),
        (rf"{_SIGN}(?P<number>{NUMBER})(?: ?(?P<unit>{_UNIT})(?![A-Za-z]))?", _number),
        (
            r"(?i:https?)://",
            lambda match: (*joined(_english(match[0][:-3]), ["冒号"], ["斜杠斜杠", "双斜杠"]), ""),
        ),
        (LATIN_WORD, lambda match: _english(match[0])),
        (r"(?<=[0-9%年月日号点] ?)[-–—~](?= ?[0-9])", lambda _: ("到", "至", "", "减", "比", "杠")),
        (r"(?<=[0-9]):(?=[0-9])", lambda _: ("比", "")),
        (r"(?<=[A-Za-z0-9])\.(?=[a-z]{2})", lambda _: ("点", "dot", "")),
        (f"[{regex.escape(''.join(_SYMBOLS))}]", lambda match: _SYMBOLS[match[0]]),
        (r"[\p{L}\p{N}]\p{M}*", lambda match: lexicon.SYMBOLS.get(match[0], (normal_spelling(match[0]),))),
    )
)


def _english(word: str) -> SpokenForms:
    """Read an English word. A Mandarin speaker may also spell out a short one, such as "app"."""
    readings = word_readings(word, Context())
    return readings + word_readings(word.upper(), Context()) if len(word) <= 5 else readings
