"""How Mandarin reads numbers, codes, dates, symbols and the like."""

from evalkit.text.foreign import english_readings
from evalkit.text.forms.writing import Writing
from evalkit.text.mandarin.numbers import MEASURE_WORDS, NUMERALS
from evalkit.text.mixed_script import word_rules
from evalkit.text.tokens import SpokenForms, joined, parse_forms, spelled

MAX_SPELLED_LETTERS = 5

_TEMPLATES = parse_forms("""
    negative: 负 {n}; below_zero: 零下 {n}; plus: 加, -; pair: {a} {b}; point_.: 点;
    decimal: {whole} {point} {digits}; decimal_.0: {whole}; range: {a} (到|至) {b};
    range_of_neighbours: {a} {b}; range_with_counter: {a} {counter} (到|至) {b}; between: {a} (到|和) {b};
    dash: 到, 至, -, 减, 杠; minus: {a} (减|减去) {b}; dashed: {a} 杠 {b}; hyphen: 杠, 横杠;
    score ratio: {a:plain} 比 {b:plain}; nil: 零; draw: {a} 平; colon: {a} 冒号 {b}; verse: {a} 章 {b} 节;
    fraction: {b} 分之 {a}; fraction_1/2: 二 分之 一, 一半, 半; mixed: {whole} 又 {n};
    misread_mixed: {whole} {a} {b}; divided: {a} (除以|比) {b}; slashed: {a} (杠|斜杠) {b}; slash_word: 斜杠;
    measure_1/2: 半 {unit}; measure_mixed_1/2: {whole} {unit} 半, {whole} 个半 {unit};
    money: {main} [零] {cents}; money_below_1: {cents}; money_m: {main} {tenths} {last};
    money_¥: {main} {tenths} [毛|角] {last}, {main} {tenths} (毛|角) {last} 分, {main} 零 {cents},
    {main} {cc}; money_below_1_¥: {tenths} (毛|角) {last} [分|钱], {cents};
    clock: {h:counting} 点 {mm} [分], {h} (点|时) {m} 分, {h} 时 {mm} 分;
    clock_0: {h:counting} 点 [整|钟], {h} (点|时); clock_15: {h} 点一刻; clock_30: {h} 点半;
    clock_45: {h} 点三刻; clock_to: 差 {rest} 分 {next} 点; am: 上午 {time}, {time} A M;
    pm: (下午|晚上) {time}, {time} P M; misread_clock: {a} {b}; clock_with_seconds: {time} {s} 秒;
    hours_minutes_seconds: {a} (小时|时|点) {b} 分 {c} 秒; minutes_seconds: {a} 分 {b} [秒];
    date: {m} 月 {d} (日|号); date_with_year: {year} 年 {date}; item: {n:plain}, 第 {n}; ruler: {n:plain} 世;
    numbered: {n:plain}; power: 的 {n} 次方; power_2: 的平方, 平方; power_3: 的立方, 立方; version: 版本;
    version_point: 点; capital: 大写 {}; small: {}, 小写 {}; dimensions: {a} (乘|乘以) {b}; times: {a} 倍;
    product: {a} (乘|乘以) {b}; hours_minutes: {a} [个] 小时 {b} (分钟|分)
""")

_CUES = {
    "counted": rf"第 ?⟦⟧|⟦⟧ ?(?:{MEASURE_WORDS}|[多余元米克斤页頁万萬亿億秒度]|公[里斤]|美元"
    r"|年[的前后後]?[历歷])",
    "portion": r"⟦⟧ ?[的杯勺个個]|(?:[占佔了]|(?<![年月周天])的) ?⟦⟧",
    "label": r"(?:房间|房間|航班|[编編型]号|[A-Z]) ?⟦⟧|⟦⟧ ?(?:次[列航]|路|房|室)",
    "code": r"(?:[证證密编編件][码碼]|[号號][码碼]|[电電][话話]|手[机機][号號]?|[尾账帳卡单單][号號]|邮编"
    r"|[拨撥]打?)[是为為]?:? ?⟦⟧",
    "year": r"⟦⟧ ?年(?![的前后後多来來])",
    "time": r"(?:[上下中]午|早上|晚上|凌晨|[今明]天|[时時][间間][是为]?:?) ?⟦⟧|⟦⟧ ?[点點时時分秒]",
    "date": r"(?:日期|截止)[^。⟦]{0,3}⟦⟧",
    "version": r"(?:版本|固件|python|ios)[^。⟦]{0,2}⟦⟧|⟦⟧ ?版",
    "range": r"[从從约約] ?⟦⟧|⟦⟧ ?(?:[年月日号點点]|之[间間])",
    "score": r"(?:比分|[赢贏输輸胜勝])[^。⟦]{0,8}⟦⟧"
    r"|⟦⟧ ?(?:[战戰获獲险險大完]?[胜勝]|[击擊][败敗]|[赢贏输輸负負平]|[领領]先|落后|不敌)",
    "ratio": r"比[例率][^。⟦]{0,6}⟦⟧|⟦⟧ ?的比例",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?(?:[=+×*÷]|等[于於])|[计計]算 ?⟦⟧",
    "dialled": r"(?:[拨撥]打?|[报報]警[电電][话話]是?) ?⟦[0-9]{3}⟧",
    "equation": r"⟦⟧ ?(?:=|等[于於])",
    "temperature": r"⟦⟧ ?(?:度|[摄攝]氏)|[温溫]",
    "numbered": r"第 ?⟦⟧|⟦⟧ ?[期级型类]",
}


def _latin_word(word: str) -> SpokenForms:
    """Read an English word. A Mandarin speaker may also spell out a short one, such as "app"."""
    return english_readings(word) + (spelled(word),) * (len(word) <= MAX_SPELLED_LETTERS and word.isascii())


WRITING = Writing(
    locale="zh",
    numerals=NUMERALS,
    date_orders=("md",),
    templates=_TEMPLATES,
    corrections=(("(?<=百分之 )一(?=百$)", "一, "),),
    cues=_CUES,
    marks={
        "half_day": r"(?i:[ap]\.?m)",
        "repeated_currency": "美?元",
        "no_unit": "(?<!月 ?[0-9]{1,2} ?)日",
        "spelled_unit": "km|kg|cm|mm|ml|mg",
        "before_phone": r"(?:[电電][话話]|[号號][码碼]|手[机機][号號]?|[拨撥]打|[热熱][线線])[是为為]?:? ?",
    },
    units=parse_forms("""
        %: 百分之 {n}; ‰: 千分之 {n}; km: 公里, 千米; cm: 厘米, 公分; kg: 公斤, 千克; km²: 平方公里, 平方千米;
        m²: 平方米, 平米, 平方; km/h: 公里每小时, 千米每小时, 公里; m/s: 米每秒; °C: 摄氏度, 度, 摄氏 {n} 度;
        °F: 华氏度, 度, 华氏 {n} 度; h: 小时, 个小时; s: 秒; kHz: 千赫; MHz: 兆赫; W: 瓦; kW: 千瓦;
        kWh: 千瓦时, 度; V: 伏; A: 安; mAh: 毫安时, 毫安; dB: 分贝; MB: 兆; GB: G, 个 G; TB: T;
        kcal: 千卡, 大卡; ¥: 元, 块, 块钱, 元人民币; $: 美元, 美金; 日: 日, 号
    """),
    cents=parse_forms("$: 美分; €: 欧分; £: 便士; ¥: 分"),
    scales=parse_forms("万 萬: 万; 亿 億: 亿; 万亿: 万亿; 千万: 千万; 百万: 百万"),
    read_word=_latin_word,
    read_foreign_number=english_readings,
    word_rules=[
        ("〇", lambda *_: ("〇", "零")),
        (
            r"(?i:https?)://",
            lambda match, _: (*joined(_latin_word(match[0][:-3]), ["冒号"], ["斜杠斜杠", "双斜杠"]), ""),
        ),
        (r"(?<=[A-Za-z0-9])\.(?=[a-z]{2})", lambda *_: ("点", "dot", "")),
        *word_rules(
            r"(?=\p{L})\p{Han}",
            _latin_word,
            parse_forms("""
                +: 加, 加上, 正, plus; =: 等于; ×: 乘, 乘以; ÷ ⁄: 除以, 除; −: 减, 减去, 负; ±: 正负;
                ≈: 约等于; ≠: 不等于; ≤: 小于等于; ≥: 大于等于; <: 小于, -; >: 大于, -; √: 根号; π: 派, pi;
                α: 阿尔法, alpha; β: 贝塔, beta; &: 和, and, -; @: 艾特, at; /: 斜杠, 每, 或, slash, -
            """),
        ),
    ],
)
