"""The syllables of Mandarin text, in pinyin with tone numbers."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import regex

from evalkit.text.mandarin.settled import is_settled
from evalkit.text.scripts import simplified
from evalkit.text.tokens import parse_forms

# pypinyin's own lists of readings include archaic ones, under which too many characters would be homophones.
_COMMON_READINGS = parse_forms("""
    的 地: de, di; 得: de, dei; 了: le, liao; 着: zhe, zhao, zhuo; 著: zhu, zhe, zhao, zhuo; 都: dou, du;
    还: hai, huan; 行: xing, hang; 长: chang, zhang; 重: zhong, chong; 乐: le, yue; 朝: chao, zhao;
    调: diao, tiao; 传: chuan, zhuan; 藏: cang, zang; 弹: dan, tan; 差: cha, chai; 便: bian, pian;
    觉: jue, jiao; 角 嚼: jiao, jue; 血: xue, xie; 省: sheng, xing; 降: jiang, xiang; 率: lv, shuai;
    校: xiao, jiao; 曾: ceng, zeng; 称: cheng, chen; 参: can, shen; 盛: sheng, cheng; 薄 剥: bo, bao;
    露: lu, lou; 没: mei, mo; 模: mo, mu; 给: gei, ji; 系: xi, ji; 似: si, shi; 塞: sai, se; 色: se, shai;
    恶: e, wu; 宿: su, xiu; 削: xue, xiao; 壳: ke, qiao; 落: luo, la; 劲: jin, jing; 卡: ka, qia;
    圈: quan, juan; 爪: zhao, zhua; 扎: zha, za; 折: zhe, she; 畜: chu, xu; 泊: bo, po; 柏 伯: bo, bai;
    辟: pi, bi; 屏: ping, bing; 厦: sha, xia; 刹: sha, cha; 匙: chi, shi; 仔: zi, zai; 粘: zhan, nian;
    纤: xian, qian; 颤: chan, zhan; 谁: shui, shei; 这: zhe, zhei; 那 哪: na, nei; 熟: shu, shou;
    什: shen, shi; 呢: ne, ni; 吓: xia, he; 弄: nong, long; 抹: mo, ma; 埋: mai, man; 勒: le, lei;
    扒: ba, pa; 刨: pao, bao; 曝: bao, pu; 咽: yan, ye; 单: dan, shan; 解: jie, xie; 仇: chou, qiu;
    查: cha, zha; 朴: pu, piao; 区: qu, ou; 乾: qian, gan; 藉: jie, ji; 卜: bu, bo; 秘: mi, bi; 佛: fo, fu;
    禅: chan, shan; 蕃: fan, bo; 娜: na, nuo; 茜: qian, xi; 伽: jia, ga, qie; 尉: wei, yu;
    缪: miao, miu, mou; 轧: ya, zha; 蛤: ha, ge; 拓: tuo, ta; 吁: xu, yu; 伺: si, ci; 椎: zhui, chui;
    攒: zan, cuan; 栅: zha, shan; 槛: kan, jian; 莞: guan, wan; 阿: a, e; 咖: ka, ga; 啊: a, ya; 哦: o, e;
    嗯: en; 和: he, huo; 会: hui, kuai; 埔: pu, bu; 澄: cheng, deng
""")
_HAN = regex.compile(r"\p{Han}+")
_ERHUA = regex.compile(
    r"(?<=\p{Han})(?<![女小婴嬰幼孤胎男健宠寵少患育生孙孫妻侄托弃棄养養血运運的])[儿兒](?![童女科歌媳孙孫戏戲郎子])"
)


def character_syllables(text: str) -> dict[int, tuple[tuple[str, ...], bool]]:
    """Map each character's position to its syllables, and to whether its word allows only the first.

    The first is its syllable in context, and the rest are its other common ones, without tones.
    """
    syllables = {}
    for run in _HAN.finditer(text):
        characters = simplified(run[0])
        if len(characters) != len(run[0]):
            characters = run[0]
        for offset, (character, first) in enumerate(zip(characters, _phrase(characters), strict=True)):
            others = [other for other in _COMMON_READINGS.get(character, ()) if other != toneless(first)]
            syllables[run.start() + offset] = (
                tuple(filter(None, (first, *others))),
                is_settled(characters, offset),
            )
    return syllables


def phrase_syllables(characters: str) -> tuple[str, ...]:
    """Return the syllables of a number's or symbol's reading, or none unless all its characters are known."""
    syllables = _phrase(characters) if _HAN.fullmatch(characters) else ()
    return syllables if all(syllables) else ()


def is_erhua(text: str, position: int) -> bool:
    """Return whether this is the suffix 儿, which often is not a syllable of its own."""
    return bool(_ERHUA.match(text, position))


def toneless(syllable: str) -> str:
    return syllable.rstrip("1234")


def tones_differ(expected: Sequence[str], heard: Sequence[str], following: Sequence[str]) -> bool:
    """Return whether two characters share a syllable but never its tone. A neutral tone equals any other.

    `following` is the text's next character, since a third tone before another is said as a second.
    """
    if following and following[0].endswith("3"):
        expected = [*expected, *(syllable.replace("3", "2") for syllable in expected)]
    pairs = [(one, other) for one in expected for other in heard if toneless(one) == toneless(other)]
    return bool(pairs) and not any(one == other or toneless(one) in (one, other) for one, other in pairs)


@lru_cache(maxsize=10_000)
def _phrase(characters: str) -> tuple[str, ...]:
    """Return one syllable for each character, empty for an unknown one. 一 and 不 have no fixed tone."""
    from pypinyin import Style, lazy_pinyin

    def blanks(unknown: str) -> Any:  # pypinyin takes a list here, although its stubs say otherwise.
        return [""] * len(unknown)

    syllables = lazy_pinyin(characters, Style.TONE3, errors=blanks)
    return tuple(
        toneless(syllable) if character in "一不" else syllable
        for character, syllable in zip(characters, syllables, strict=True)
    )
