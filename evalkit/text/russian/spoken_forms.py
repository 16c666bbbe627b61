"""How Russian reads numbers, codes, dates, abbreviations and the like."""

from num2words import num2words

from evalkit.text.alphabetic.word_rules import word_in_code, word_rules
from evalkit.text.forms.numerals import ALONE, Numerals, changed
from evalkit.text.forms.writing import DECIMAL_COMMA, Writing
from evalkit.text.tokens import SpokenForms, parse_forms

_CASES = ("nominative", "genitive", "prepositional", "dative", "instrumental", "accusative")
_GENDERS = {"masculine": "m", "feminine": "f", "neuter": "n", "plural": "p"}
_MONTH = "(?:январ|феврал|март|апрел|ма[яй]|июн|июл|август|сентябр|октябр|ноябр|декабр)"
_YEAR = r"⟦(?:1\d|20)\d\d⟧"


class _RussianNumerals(Numerals):
    def forms(self, value: int, kind: str) -> dict[str, SpokenForms]:
        """Name a number in every case and gender. Only ordinals have a plural."""
        forms = {}
        for case in _CASES:
            for gender in list(_GENDERS)[: None if kind == "ordinal" else -1]:
                name = num2words(value, lang="ru", to=kind, case=case, gender=_GENDERS[gender], animate=False)
                names = changed((name.replace("ё", "е"),), self.variants, keep=True)
                forms[f"{case} {gender} {kind}"] = names[::-1]
        return forms


_NUMERALS = _RussianNumerals(
    code="ru",
    digits=tuple(f"{zero} один два три четыре пять шесть семь восемь девять" for zero in ("ноль", "нуль")),
    variants=((r"^од[ин]\w+ (?=тысяч|миллион)", ""),),
    agreement=(
        (ALONE, "nominative masculine"),
        (
            r"\b(?:до|от|из|около|без|для|после|свыше|более|менее|кроме|старше|младше) ⟦\d{1,3}⟧(?!-"
            r"| +(?:ноль|\d))",
            "genitive",
        ),
        (r"\b(?:к|ко) ⟦\d{1,3}⟧(?!-| +(?:ноль|\d))", "dative"),
        (r"⟦\d{1,3}⟧ +[а-я]{2,}[ая]ми\b", "instrumental"),
        (r"\bв ⟦⟧ +(?:году|веке|классе)|\bна ⟦⟧ +(?:этаже|месте)", "prepositional masculine"),
        (rf"{_YEAR} +года", "genitive masculine"),
        (rf"⟦⟧ +{_MONTH}", "neuter"),
        (
            r"⟦⟧ +(?:минут|секунд|недел|тысяч|копе[ей]|тонн|книг|страниц|штук|цел[аы]|десят[аы]|сот[аы]|иен)",
            "feminine",
        ),
        (
            r"⟦⟧ +(?:(?:час|год|процент)(?:а|у|ов)?\b|рубл|доллар|градус|день|дн[яе]|месяц|милли"
            r"|\w*метр|(?:кило)?грамм|литр)",
            "masculine",
        ),
    ),
)

_TEMPLATES = parse_forms("""
    negative: минус {n}; below_zero: {n} (ниже нуля|мороза); plus: плюс; pair: {a} {b}; point_,: и, запятая;
    point_.: точка, и; decimal: {whole} {point} {digits}, {whole} (целых|целая) {digits};
    decimal_1_places: {whole:nominative feminine} целых {part:nominative feminine} десятых,
    {whole:nominative masculine} и {part:nominative feminine} десятых,
    {whole} (целых|целая|и|целых и) {part} (десятых|десятая|десятой);
    decimal_2_places: {whole:nominative feminine} целых {part:nominative feminine} сотых,
    {whole:nominative masculine} и {part:nominative feminine} сотых,
    {whole} (целых|целая|и|целых и) {part} (сотых|сотая|сотой);
    decimal_3_places: {whole} (целых|целая|и) {part:feminine} (тысячных|тысячная);
    decimal_below_1: ноль {digits}; decimal_.0: {whole}; decimal_.5: {whole} с половиной;
    decimal_1.5: полтора, полторы, полутора;
    range: {a} {b}, от {a} до {b}, {a:genitive} до {b}, с {a:genitive} по {b}, {a} по {b}; between: {a} и {b};
    dash: до, -, по, минус; minus: {a:nominative} минус {b:nominative}; dashed: {a} тире {b};
    hyphen: тире, дефис; score: {a:nominative} {b:nominative}, {a:nominative} к {b}; nil: ноль;
    ratio: {a} к {b}, {a} на {b}; colon: {a} двоеточие {b};
    fraction: {a:feminine} {nth:genitive plural}, {a:feminine} {nth:nominative plural};
    fraction_1/: {a:feminine} {nth:feminine};
    fraction_1/2: {a:feminine} {nth:feminine}, половина, половину, пол;
    fraction_1/3: [одна|одну] треть, {a:feminine} {nth:feminine};
    fraction_2/3: {a:feminine} (трети|третьих|третей);
    fraction_1/4: [одна|одну] четверть, {a:feminine} {nth:feminine};
    fraction_3/4: {a:feminine} (четверти|четвертых|четвертей); mixed: {whole} (целых|целая|и) {n};
    mixed_1/2: {whole} с половиной; mixed_1_1/2: полтора, полторы; misread_mixed: {whole} {a} {b};
    over divided: {a} (разделить на|делить на|на) {b}; out_of: {a} из {b};
    slashed: {a:nominative} дробь {b:nominative}; slash_word: дробь; measure_1/2: пол {units};
    money: {main} [и] {cents}, {main} {c}, {whole} {cc}; money_below_1: {cents}, {main} {cents};
    clock: {h:masculine} {mm}, {h} (часов|часа|час) {m} (минут|минуты|минута|минуту), {h:masculine} {m},
    {hh} {mm}; clock_0: {h:masculine} (ноль ноль|часов|часа|час|часам|), {h:nominative masculine} ноль ноль;
    clock_1h0 clock_13h0: час [дня|ночи]; clock_15: четверть {nextth:genitive masculine};
    clock_30: (половине|половина|пол) {nextth:genitive masculine}; clock_45: без четверти {next:nominative};
    clock_to: без {rest} {next:nominative}; clock_0h0: полночь; clock_12h0: полдень; pm: {time} (дня|вечера);
    clock_with_seconds: {time} [и] {s} [секунд];
    hours_minutes_seconds: {a} (часов|часа|час) {b} (минут|минуты) {c} (секунд|секунды);
    minutes_seconds: {a} (минут|минуты|минута) {b} (секунд|секунды);
    date: {dth:genitive neuter} {month}, {dth:neuter} {month}, {dth:neuter} [ноль] {mth:genitive masculine};
    date_with_year: {date} {yth:genitive masculine} (года|), {date} {year}; item: {n:nominative masculine},
    {nth:nominative neuter}, во {nth:genitive plural}, в {nth:genitive plural},
    (пункт|шаг|номер) {n:nominative masculine}; ruler: {nth:masculine|feminine};
    numbered: {nth}, {n:nominative}; power: в степени {n}, в {nth:genitive feminine} [степени];
    power_2: в квадрате, квадрат; power_3: в кубе; version: версия, версии, версию; version_point: точка;
    capital: заглавная {}, большая {}; small: {}; dimensions: {a} на {b}; times: {a} (раз|раза);
    product: {a} (умножить на|на) {b}; hours_minutes: {a} (часов|часа|час) {b} (минут|минуты|минута);
    ordinal_range: (с|) {a:genitive feminine} по {b:accusative feminine},
    (с|) {a:genitive masculine} по {b:accusative masculine}, (с|) {a:genitive neuter} по {b:accusative neuter}
""")

_CUES = {
    "counted": r"⟦⟧ (?:[а-я]+(?:ов|ей|ев)|лет|минут|секунд|человек|книг|раз|штук|тысяч|недель|часа|дня)\b",
    "ordinal": rf"⟦\d\d?⟧(?: ?[-–] ?\d+)? +{_MONTH}|{_YEAR} +(?:году|года|год|г\.)(?!\p{{L}})"
    r"|\bв ⟦⟧ (?:веке|классе)|\bна ⟦⟧ (?:этаже|месте)|⟦[IVX]+⟧ (?:век|съезд)",
    "maybe_ordinal": rf"{_YEAR}|⟦\d+⟧ +(?![а-я]+(?:ов|ей|ев)\b|лет\b|минут\b|человек\b)[а-я]",
    "portion": r"⟦⟧ [а-я]{4}",
    "label": r"(?:\b(?:номер\w*|рейс|комнат\w|кабинет\w?|маршрут|поезд|(?-i:[A-ZА-Я]{2,}))|№) ?⟦⟧",
    "code": r"\b(?:код(?: \w+)?|пин|пароль) ?[:—-]? ⟦⟧",
    "price": r"\b(?:стоит|цена|за)\b[а-я ]{0,8} ⟦⟧",
    "time": r"\b(?:в|к|до|сейчас) ⟦⟧",
    "date": r"\b(?:дата:?|до|от) ⟦⟧",
    "version": r"\b(?:верси\w|прошивк\w|обновлени\w|python|ios|android|пункт\w?|раздел\w?) ⟦⟧",
    "between": r"\bмежду ⟦⟧",
    "score": r"\b(?:выигр|проигр|побед|обыгр|сч[её]т|вничью|ничья)[^.⟦]{0,30}⟦⟧",
    "ratio": r"(?:отношени|масштаб|пропорци)[^.⟦]{0,20}⟦⟧",
    "sum": r"[=+×*÷] ?⟦⟧|⟦⟧ ?[=+×*÷]|\bсколько будет ⟦⟧",
    "equation": r"⟦⟧ ?=",
    "temperature": r"⟦⟧ градус",
    "ruler": r"\b(?:п[её]тр|екатерин|николай?|александр|иван|пав[ел]+|людовик|карл|елизавет)\w{0,2} ⟦⟧",
    "numbered": r"\b(?:глав\w|том\w?|част\w|раздел\w?) ⟦⟧"
    r"|⟦⟧(?:[-–][IVX]+)? (?:век|вв?\.|съезд|степени|квартал)",
    "name": r"\p{Cyrillic} ⟦⟧",
}

WRITING = Writing(
    locale="ru",
    numerals=_NUMERALS,
    separators=DECIMAL_COMMA,
    templates=_TEMPLATES,
    corrections=(("ё", "е"), (r"\bот от\b", "от"), (r"\b(одна (?:цел|десят|сот))ых", r"\1ая")),
    cues=_CUES,
    marks={
        "ordinal": r"-(?:[ыои]?й|[ое]?го|[ое]?му?|[ыо]?е|[аь]?я|у?ю|[ыуе]?х|ы?ми?|т?и)",
        "no_unit": r"(?<=\b(?:1[0-9]|20)[0-9]{2} ?)г",
        "before_phone": r"(?i:\b(?:телефон\w?|тел|\w*звоните|номер\w?)(?: \w{1,6}){0,2}[.: —]+)",
    },
    units=parse_forms("""
        ₽: рубль/рубля/рублей; $: доллар/доллара/долларов; £: фунт/фунта/фунтов; ¥: иена/иены/иен;
        °C: градус/градуса/градусов, градус по цельсию/градуса по цельсию/градусов по цельсию;
        g: грамм/грамма/граммов, грамм; kg: килограмм/килограмма/килограммов, килограмм, кило;
        GB: гигабайт/гигабайта/гигабайт; MB: мегабайт/мегабайта/мегабайт; коп: копейка/копейки/копеек;
        шт: штука/штуки/штук
    """),
    unit_spellings=parse_forms("""
        ₽: руб, р; km: км; m: м; cm: см; mm: мм; kg: кг; g: г; mg: мг; t: т; L: л; mL: мл; h: ч; min: мин;
        s: сек; km/h: км/ч; m/s: м/с; m²: м², м2, кв. м; km²: км²; m³: м³; °C: °С; GB: ГБ, Гб; MB: МБ, Мб;
        W: Вт; kW: кВт; Hz: Гц; kcal: ккал
    """),
    cents=parse_forms("₽: копейка/копейки/копеек; $ €: цент/цента/центов"),
    scales=parse_forms("""
        тыс: тысяча/тысячи/тысяч; млн: миллион/миллиона/миллионов; млрд: миллиард/миллиарда/миллиардов
    """),
    other_plurals="genitive|dative|prepositional|instrumental",
    unit_endings=((r"(?<=\{n\} \w+)ов\b", "ах, ам, ами, е, ом, у"), (r"рублей", "рублях, рублям, рублями")),
    letters=parse_forms("""
        A: а, эй; B: бэ, би; C: цэ, си; D: дэ, ди; E: е, и; F: эф; G: джи, гэ; H: аш, эйч; I: и, ай;
        J: джей, жи; K: ка, кей; L: эль, эл; M: эм; N: эн; O: о, оу; P: пэ, пи; Q: кью, ку; R: эр, ар; S: эс;
        T: тэ, ти; U: у, ю; V: вэ, ви; W: дабл ю, дубль вэ; X: икс, экс; Y: игрек, уай; Z: зет, зэд; Б: бэ;
        В: вэ; Г: гэ; Д: дэ; Ж: жэ; З: зэ; К: ка; Л: эль, эл; М: эм; Н: эн; П: пэ; Р: эр; С: эс; Т: тэ; Ф: эф;
        Х: ха; Ц: цэ; Ч: че; Ш: ша
    """),
    read_word=word_in_code,
    word_rules=word_rules("""
        &: и, энд; +: плюс; =: равно; ×: умножить на, на; ÷: разделить на; −: минус; №: номер; @: собака;
        руб.: рублей, рубля, рубль; см: сантиметров, сантиметра, смотри; г.: года, году, год, город;
        гг.: годов, годах, годы; в.: века, веке, век; ул.: улица, улице; тыс.: тысяч, тысячи;
        млн: миллионов, миллиона; млрд: миллиардов, миллиарда; т.е.: то есть; т.д.: так далее;
        т.п.: тому подобное; т.к.: так как; др.: другие
    """),
)
