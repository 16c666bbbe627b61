"""How Korean reads numbers, codes, dates, symbols and the like."""

from evalkit.text.foreign import english_readings
from evalkit.text.forms.numerals import Numerals
from evalkit.text.forms.writing import Writing
from evalkit.text.mixed_script import latin_word_reader, word_rules
from evalkit.text.tokens import SpokenForms, parse_forms

_NATIVE_TENS = ("", "열", "스물", "서른", "마흔", "쉰", "예순", "일흔", "여든", "아흔")
_NATIVE_ONES = ("", "한 하나", "두 둘", "세 셋 석", "네 넷 넉", "다섯", "여섯", "일곱", "여덟", "아홉")
_IRREGULAR: dict[int, dict[str, SpokenForms]] = {
    1: {"first": ("첫",)},
    6: {"month": ("유",)},
    10: {"month": ("시",)},
}
_NATIVE_COUNTER = (
    r"개(?![월국년])|명|살|시(?![즌리])|마리|번째|잔|병|가지|사람|달(?!러)|곳|군데|그루|켤레|송이|벌"
)
_SINO_COUNTER = (
    r"년|월|일|분|초|원|층|호|도|세|위|개월|인분|학년|주년|퍼센트|프로|달러|유로|만|억|\w*(?:미터|그램|리터)"
    r"|등|급|회|주(?![먹머])|학기|교시|단계|호선|번지|페이지|박(?!스)"
)


class _KoreanNumerals(Numerals):
    def forms(self, value: int, kind: str) -> dict[str, SpokenForms]:
        """Name a number in both systems. The native names go up to 99, so the hundreds are Sino-Korean."""
        if not value:
            return {"sino": ("영", "공", "제로")}
        sino = self.name(value, "cardinal")
        forms: dict[str, SpokenForms] = {"sino": (sino, f"일{sino}") if sino[0] in "만천" else (sino,)}
        if rest := value % 100:
            tens, ones = divmod(rest, 10)
            names = (
                ["스무", "스물"]
                if rest == 20
                else [_NATIVE_TENS[tens] + one for one in _NATIVE_ONES[ones].split(" ")]
            )
            hundreds = self.name(value - rest, "cardinal") if value > rest else ""
            forms["native"] = tuple(hundreds + name for name in names)
        return forms | _IRREGULAR.get(value, {})


_NUMERALS = _KoreanNumerals(
    code="ko",
    digits=tuple(f"{first} 이 삼 사 오 육 칠 팔 구" for first in ("공 일", "영 일", "공 하나")),
    longest_group=1,
    agreement=(
        (r"⟦⟧ *월", "month"),
        (r"⟦1⟧ *번째", "first"),
        (r"⟦⟧", "sino|native"),
        (rf"(?:제|분의) *⟦⟧|⟦⟧ *(?:{_SINO_COUNTER}|점 +0)", "sino"),
        (rf"⟦(?:\d|1[0-2])⟧ *(?:{_NATIVE_COUNTER})|⟦1\d⟧ *(?!시)(?:{_NATIVE_COUNTER})|⟦\d\d⟧ *살", "native"),
    ),
)

_TEMPLATES = parse_forms("""
    negative: 마이너스 {n}; below_zero: 영하 {n}; plus: 플러스; pair: {a} {b}; point_.: 점, 쩜;
    decimal: {whole:sino} {point} {digits}; decimal_.0: {whole:sino}; range: {a} (에서|부터|내지) {b};
    range_of_neighbours: {a} {b}; range_with_counter: {a} {counter} (에서|부터) {b}; range_1-2: 한두;
    range_2-3: 두세; range_3-4: 서너; dash: 에서, -, 부터, 다시, 빼기;
    minus: {a:sino} (빼기|마이너스) {b:sino}; dashed: {a:sino} (다시|의) {b:sino}; hyphen: 에, 다시;
    score ratio: {a:sino} 대 {b:sino}; nil: 영, 빵; colon: {a} 콜론 {b}; fraction: {b} 분의 {a};
    fraction_1/2: 이 분의 일, 반, 절반; mixed: {whole:sino} (과|와) {n}; misread_mixed: {whole} {a} {b};
    divided: {a:sino} 나누기 {b:sino}; slashed: {a:sino} 슬래시 {b:sino}; slash_word: 슬래시;
    money: {main} {cents}, {main} {c:sino}; money_below_1: {cents}; clock: {h} 시 {m} 분;
    clock_0: {h} 시 [정각]; clock_30: {h} 시 반; clock_0h0: 자정; clock_12h0: 정오; am: 오전 {time};
    pm: 오후 {time}; misread_clock: {a:sino} {b:sino}; clock_with_seconds: {time} {s} 초;
    hours_minutes_seconds: {a} 시간 {b} 분 {c} 초; hours_minutes: {a} 시간 {b} 분;
    minutes_seconds: {a} 분 {b} 초; date: {m} 월 {d} 일; date_with_year: {year} 년 {date};
    item: {n} [번], {n:native} 째, {n} 번째; item_1: 첫째; ruler: {n} 세; numbered: {n:sino};
    power: 의 {n:sino} (제곱|승); power_2: 제곱, 의 제곱; power_3: 세제곱; version: 버전;
    version_point: 점, 쩜, 닷; capital: 대문자 {}; small: {}, 소문자 {};
    dimensions: {a:sino} (곱하기|바이) {b:sino}; times: {a} 배;
    product: {a} 곱하기 {b}
""")

_CUES = {
    "counted": rf"⟦⟧ ?(?!호)(?:{_NATIVE_COUNTER}|{_SINO_COUNTER})",
    "portion": r"⟦⟧ ?(?:컵|큰술|작은술|[을를])|의 ⟦⟧",
    "label": r"[A-Z] ?⟦⟧|⟦⟧ ?[호편번]",
    "code": r"(?:(?:인증|비밀|전화|계좌|우편) ?번호|코드)[는은가]?:? ?⟦⟧",
    "time": r"(?:오[전후]|아침|저녁|밤|새벽) ?⟦⟧|⟦⟧ ?(?:[시분초]|에|부터|까지)",
    "date": r"(?:날짜|마감)[^.⟦]{0,3}⟦⟧|⟦⟧ ?(?:\(|까지)",
    "version": r"(?:버전|펌웨어|python|ios) ?⟦⟧|⟦⟧ ?버전",
    "score": r"(?:스코어|점수|경기)[^.⟦]{0,8}⟦⟧|⟦⟧ ?으?로 [^.]{0,8}(?:이겼|승리|졌|패|꺾|비겼)",
    "ratio": r"비율[^.⟦]{0,6}⟦⟧|⟦⟧ ?의? ?비율",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]",
    "dialled": r"⟦11[0-9]⟧ ?(?:에|로)? ?(?:신고|전화)",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ ?도|기온",
    "numbered": r"제 ?⟦⟧|⟦⟧[세기형장]",
}

_LETTERS = parse_forms("""
    A: 에이; B: 비; C: 씨; D: 디; E: 이; F: 에프; G: 지; H: 에이치; I: 아이; J: 제이; K: 케이; L: 엘; M: 엠;
    N: 엔; O: 오; P: 피; Q: 큐; R: 알, 아르; S: 에스; T: 티; U: 유; V: 브이; W: 더블유; X: 엑스; Y: 와이;
    Z: 제트, 지
""")
_latin_word = latin_word_reader(_LETTERS)

WRITING = Writing(
    locale="ko",
    numerals=_NUMERALS,
    date_orders=("md",),
    templates=_TEMPLATES,
    corrections=((r"^일 (?=만)", ", 일 "),),
    cues=_CUES,
    marks={
        "half_day": r"(?i:[ap]\.?m)",
        "repeated_currency": "원",
        "before_phone": r"(?:전화|번호|연락처)[는은가]?:? ?",
    },
    units=parse_forms("""
        %: 퍼센트, 프로; km: 킬로미터, 킬로; cm: 센티미터, 센티, 센치; mm: 밀리미터, 밀리, 미리;
        kg: 킬로그램, 킬로; km/h: 킬로미터, 킬로, 킬로미터 퍼 아워, 시속 {n} 킬로미터;
        °C: 도, 도씨, 섭씨 {n} 도; MB: 메가바이트, 메가;
        GB: 기가바이트, 기가; TB: 테라바이트, 테라; ₩: 원; $: 달러, 불; £: 파운드; ¥: 엔, 위안; dB: 데시벨
    """),
    cents=parse_forms("$ €: 센트; £: 펜스"),
    scales=parse_forms("만: 만; 억: 억"),
    letters=_LETTERS,
    read_word=_latin_word,
    read_foreign_number=english_readings,
    word_rules=word_rules(
        r"(?:(?=\p{L})\p{Hangul})+",
        _latin_word,
        parse_forms("""
            +: 플러스, 더하기; =: 는, 은, 이퀄; ×: 곱하기; ÷: 나누기; −: 마이너스, 빼기; ±: 플러스마이너스;
            &: 앤드, 앤; @: 골뱅이, 앳; π: 파이; α: 알파; β: 베타
        """),
    ),
)
