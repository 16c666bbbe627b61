"""The characters with several readings, where the word that they stand in leaves only one."""

from functools import cache

_CHARACTERS = frozenset("行长重乐朝调传藏弹便觉省降率校曾参盛模系恶宿还差会单解查区厦畜泊屏")
"""Their readings go with their meanings. Others, such as 血 and 谁, vary within one word."""
_UNSETTLED = (
    "同行 一行 行行 上行 下行 成行 总行 中行 车行 德行 朝阳 朝日 重重 重装 重读 重罚 重载 长长 "
    "长孙 长毛 排长 道长 里长 乡长 调配 调转 调理 上调 下调 不差 查查 单于 模板 还款 还好"
)
"""Words that have two readings, or for which pypinyin's is not the usual one."""
_RIVAL_SHARE = 0.1
"""A word that overlaps another is a rival way to divide the text if it is at least this common beside it."""


def is_settled(characters: str, index: int) -> bool:
    """Return whether a simplified character belongs to a listed word, and no other division is likely."""
    if characters[index] not in _CHARACTERS:
        return False
    from pypinyin.constants import PHRASES_DICT

    def frequency(start: int) -> float:
        pair = characters[start : start + 2] if start >= 0 else ""
        return _frequencies().get(pair, 0.0) if len(pair) == 2 else 0.0

    start = max((index - 1, index), key=frequency)
    word = characters[start : start + 2]
    if not frequency(start) or word in _UNSETTLED or word not in PHRASES_DICT:
        return False
    has_one_reading = len(PHRASES_DICT[word][index - start]) == 1
    return has_one_reading and max(frequency(start - 1), frequency(start + 1)) < _RIVAL_SHARE * frequency(
        start
    )


@cache
def _frequencies() -> dict[str, float]:
    from wordfreq import get_frequency_dict

    return get_frequency_dict("zh", wordlist="small")
