"""How Korean reads numbers, units, symbols and Latin letters."""

import regex
from num2words import num2words

from evalkit.text.token_rules import Vocabulary
from evalkit.text.tokens import SpokenForms, parse_forms

_NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_NATIVE_ONES = ("", "한 하나", "두 둘", "세 셋", "네 넷", "다섯", "여섯", "일곱", "여덟", "아홉")
_NATIVE_COUNTER = regex.compile(
    "개(?![월국년])|명|살|시|마리|번째|잔|병|권|장|가지|사람|달(?!러)|배|곳|군데|그루|켤레"
)
"""Counters that usually take the native numbers, and not the Sino-Korean ones."""
_IRREGULAR = {(6, "월"): "유", (10, "월"): "시", (1, "번째"): "첫"}


def _cardinal(value: int, after: str) -> SpokenForms:
    """Name a number in both systems, with the one that its counter usually takes first."""
    irregular = tuple(
        name
        for (number, counter), name in _IRREGULAR.items()
        if number == value and after.startswith(counter)
    )
    sino, native = (num2words(value, lang="ko"),) if value else ("영", "공", "제로"), _native(value)
    return irregular + (native + sino if value < 100 and _NATIVE_COUNTER.match(after) else sino + native)


def _native(value: int) -> SpokenForms:
    """Return a number's native names. They go up to 99, so the hundreds are Sino-Korean."""
    rest = value % 100
    if not rest:
        return ()
    tens, ones = divmod(rest, 10)
    names = (
        ["스무", "스물"]
        if rest == 20
        else [_NATIVE_TENS[tens] + one for one in _NATIVE_ONES[ones].split(" ")]
    )
    hundreds = num2words(value - rest, lang="ko") if value > rest else ""
    return tuple(hundreds + name for name in names)


RULES = Vocabulary(
    native_token=r"(?:(?=\p{L})\p{Hangul})+",
    cardinal=_cardinal,
    digits=("영일이삼사오육칠팔구", "공일이삼사오육칠팔구"),
    point="점",
    minus="마이너스",
    hour="시",
    minute="분",
    half_hour="반",
    fraction="분의",
    letters=(
        *("에이", "비", "씨", "디", "이", "에프", "지", "에이치", "아이", "제이", "케이", "엘", "엠"),
        *("엔", "오", "피", "큐", "알", "에스", "티", "유", "브이", "더블유", "엑스", "와이", "제트"),
    ),
    units=parse_forms("""
        %: 퍼센트, 프로; km: 킬로미터, 킬로; m: 미터; cm: 센티미터, 센티, 센치; mm: 밀리미터, 밀리;
        kg: 킬로그램, 킬로; g: 그램; mg: 밀리그램; t: 톤; L: 리터; ml mL: 밀리리터; km²: 제곱킬로미터;
        m² ㎡: 제곱미터; km/h: 킬로미터, 킬로미터 퍼 아워; ℃ °C: 도, 도씨; °: 도; Hz: 헤르츠; kHz: 킬로헤르츠;
        MHz: 메가헤르츠; GHz: 기가헤르츠; W: 와트; kW: 킬로와트; V: 볼트; MB: 메가바이트, 메가;
        GB: 기가바이트, 기가; TB: 테라바이트, 테라
    """),
    currencies=parse_forms("₩: 원; $: 달러, 불; €: 유로; £: 파운드; ¥: 엔, 위안"),
    symbols=parse_forms("""
        +: 플러스, 더하기; =: 는, 은, 이퀄; ×: 곱하기; ÷: 나누기; −: 마이너스, 빼기; ±: 플러스마이너스;
        &: 앤드, 앤; @: 골뱅이, 앳; %: 퍼센트; π: 파이; α: 알파; β: 베타
    """),
    between_numbers=parse_forms(
        "~ 〜 –: 에서, -; -: 에서, 에, 대, 다시, 빼기, -; :: 대, -; /: 월, -; .: 점, -"
    ),
).rules()
