"""The written shape of each class of spoken form. `scanner` tries them in turn."""

from evalkit.text.forms import units
from evalkit.text.forms.amounts import number_pattern
from evalkit.text.forms.calendar import month_spellings, weekday_spellings
from evalkit.text.forms.writing import END, Writing, one_of

MAX_CODE_CHARACTERS = 40

START = r"(?<![\p{Latin}\p{Cyrillic}0-9])"
_LETTER, _CAPITAL = "A-Za-zА-Яа-я", "A-ZА-Я"
_DAY = "[0-3]?[0-9]"
_YEAR = "[12][0-9]{3}"
_NOT_TOO_LONG = rf"(?![\w.-]{{{MAX_CODE_CHARACTERS + 1}}})"
_SIGN = r"(?<![\p{Latin}\p{Cyrillic}0-9)%°.,!?–-]|[0-9][\p{Han}\p{Hangul}]{1,2} ?)[-−–]"
_FRACTION = (
    r"(?:[0-9]{1,4} ?)?[¼-¾⅐-⅞]|"  # 1½
    r"(?:[0-9]{1,4}[ -](?=[1-9][/⁄](?:[2-9]|10|16|32)\b))?"  # The whole part of 1 3/4
    r"(?!0[0-9]{2})[0-9]{1,4}[/⁄](?!0[0-9]{2})[0-9]{1,4}(?![0-9]|[.,][0-9])"
)
_WORDS_TOO = "in mi mm min mins sec secs gal cal Pa ha cup cups ft см"
"""Like the one-letter symbols, these are units only after a number."""

RATIO = r"(?P<a>[0-9]{1,6})(?::| : )(?P<b>[0-9]{1,6})(?![0-9]|[.,][0-9])"  # 16:9
LIST_NUMBER = r"(?<!\S)[1-9][0-9]?(?=[.)] )"  # The number of "2) Stir."
POWER = r"⁻?[⁰¹²³⁴-⁹]{1,3}|\^-?[0-9]{1,3}(?![0-9]|\.[0-9])"  # The end of x² or 10^-3
SCIENTIFIC = (  # 1e-5 and 6.02e23
    rf"{START}(?P<n>[0-9](?:\.[0-9]{{1,9}})?)(?:e|E(?=[-−+]))\+?(?P<power>[-−]?[0-9]{{1,3}}){END}(?!-\w)"
)
DURATION = (  # 2h 30m, 1h5m20s and 5m 30s
    rf"{START}(?=[0-9]+ ?[hm][a-z]* ?[0-9])(?:(?P<hours>[0-9]{{1,3}}) ?h(?:rs?)? ?)?"
    rf"(?P<minutes>[0-5]?[0-9]) ?m(?:ins?)?(?: ?(?P<seconds>[0-5]?[0-9]) ?s)?{END}(?(hours)|(?<=s))"
)
HYPHENATED_CODE = (  # AB-1207-X, but not the range 5-10K
    rf"{START}{_NOT_TOO_LONG}(?![0-9]+-[0-9]*[{_CAPITAL}]+{END}(?!-))"
    rf"(?=[{_CAPITAL}-]*[0-9])(?=[0-9-]*[{_CAPITAL}])"
    rf"(?P<chunk>[{_CAPITAL}0-9]+(?:(?<=[0-9])\.[0-9]+)?)(?:-(?&chunk))+{END}"
)
CODE = (  # KD4B7 and RedFox42
    rf"{START}{_NOT_TOO_LONG}(?=[{_LETTER}]*[0-9])(?=[0-9.]*[{_LETTER}])"
    rf"(?:[{_LETTER}0-9]|(?<=[0-9])\.(?=[0-9]))++(?:['’]s)?{END}"
)
CAPITALS = rf"{START}[A-Z]{{4,12}}{END}"  # QAKPLM

_ROMAN = r"(?=[IVXLCDM])M{0,3}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,3})(?<=[IVXLCDM])"


def may_start(writing: Writing) -> str:
    """Match wherever a class may begin, so that ordinary words need not try every rule."""
    starts = (
        r"[^\p{L} .,!?;，。、！？]|\.[0-9]",
        rf"[{_LETTER}]*+[0-9]",
        rf"[{_CAPITAL}](?!\p{{Ll}})|[IVX]{writing.mark('roman')}{END}",
        rf"(?:x|{one_of(units.symbols(writing))}){END}",
        rf"{START}(?i:{_calendar_names(writing)}){END}",
    )
    return "|".join(starts)


def date(writing: Writing) -> str:
    """Match a date in digits."""
    first, second = f"(?P<first>{_DAY})", f"(?P<second>{_DAY})"
    shapes = (
        rf"(?P<year>{_YEAR})(?P<mark>[-/]|\. ?){first}(?P=mark){second}",  # 2024-05-03 and 2024. 5. 3
        rf"{first}(?P<mark>[-/]|\. ?){second}(?P=mark)(?P<year>{_YEAR})",  # 3/5/2024 and 3. 5. 2024
        rf"{first}(?P<mark>[/.]){second}(?P=mark)(?P<year>[0-9]{{2}})",  # 3/5/24
        rf"{first}\.{second}{writing.mark('short_date')}",  # am 3.5.
    )
    return rf"(?:{'|'.join(shapes)})(?![0-9]|[-/.][0-9])"


def named_date(writing: Writing) -> str:
    """Match "March 3" and "3rd of March", in a language that may say either for the other."""
    if "named_date" not in writing.templates:
        return "(?!)"
    month = rf"(?=\p{{Lu}})(?P<month>(?i:{one_of(month_spellings(writing.locale))}))"
    day = rf"(?P<day>{_DAY})(?P<ending>{writing.mark('ordinal')})?"
    goes_on = r"[.,:/][0-9]| ?[-–%]| \w+ [0-9]{1,2}\b"  # March 3-5, and March 3 to 5
    return rf"{START}(?:{month}\.? {day}{END}(?!{goes_on})|(?<![0-9] \w+ ){day} (?:of )?{month}{END})"


def short_month(writing: Writing) -> str:
    """Match the month of "17 févr." and of "17 feb 2024"."""
    months = one_of(month_spellings(writing.locale))
    return rf"(?<=[0-9](?:[.º°]|er)? (?:de )?)(?i:{months})(?=\.| (?:de )?{_YEAR})"


def calendar_range(writing: Writing) -> str:
    """Match "Mon-Fri" and "January–March"."""
    name = f"(?i:{_calendar_names(writing)})"
    return rf"{START}(?P<a>{name})\.?(?:[-–]| – )(?P<b>{name}){END}"


def _calendar_names(writing: Writing) -> str:
    return one_of({*month_spellings(writing.locale), *weekday_spellings(writing.locale)})


def time(writing: Writing) -> str:
    """Match a time of day, such as 9:30, 9:30:15, 9h30, 9 pm and 9.30 Uhr."""
    with_colon = r"(?P<colon>[:.])(?P<minute>[0-5][0-9])(?::(?P<second>[0-5][0-9]))?"
    with_letter = rf"(?P<letter>{writing.mark('hour')})(?: ?(?P<minute>[0-5][0-9])(?: ?min)?)?"
    ending = rf" ?(?P<half>{writing.mark('half_day')})| ?(?P<suffix>{writing.mark('after_time')})"
    return rf"(?P<hour>[01]?[0-9]|2[0-4])(?:{with_colon}|{with_letter})?+(?:{ending})?{END}(?![.,][0-9]| ?%)"


def phone(writing: Writing) -> str:
    """Match digits in groups that their shape, or a word before them, shows to be no quantity."""
    groups = r"[0-9]+(?:(?:[-. /]|\) ?| ?\()[0-9]+)"
    unit = rf" ?(?:{one_of(units.symbols(writing))}){END}"
    number = r"[0-9]+\.[0-9]+(?![-. /]?[0-9])|[0-9]{1,3}(?:\.[0-9]{3})+\b|[0-9 ]+ 000\b"
    shapes = (
        rf"\+(?=(?:[-. ()]*[0-9]){{8}}){groups}*",  # +44 20 7946 0958
        rf"\([0-9]{{2,5}}\) ?(?=[0-9]{{2}}){groups}*",  # (415) 555-0132
        rf"(?=0[0-9](?:[-. /]?[0-9]){{5}})(?![0-9]+\.[0-9]+-){groups}+",  # 030 123456
        rf"(?<={writing.mark('before_phone')})(?=(?:[-. /]?[0-9]){{7}})(?!{number}){groups}+",  # After "tel."
        r"[0-9]+(?:-[0-9]+){2,}|[0-9]{3}\.[0-9]{3}\.[0-9]{4}|[0-9]{3,}-0[0-9]{2,}",  # 415-555-0132
        rf"[0-9]{{3}}-(?![0-9]{{2}}[05]0)[0-9]{{4}}(?!{unit})",  # 555-1234, but not the range 500-1000
    )
    return rf"(?:(?>{')|(?>'.join(shapes)}))(?![0-9]|[:,][0-9]|[A-Za-z]|-[A-Z])"


def ordinal(writing: Writing) -> str:
    """Match ordinal numbers, such as 21st, 1,000th and 3º."""
    digits = "[1-9][0-9]{0,2}(?:,[0-9]{3}){1,2}|0?[1-9][0-9]{0,5}"
    return rf"(?P<digits>{digits})(?P<ending>{writing.mark('ordinal')}){END}"


def decade(writing: Writing) -> str:
    """Match a decade, such as 1990s or the German 80er."""
    return rf"(?P<digits>[1-9]0|[12][0-9]{{2}}0){writing.mark('decade')}{END}"


def version(writing: Writing) -> str:
    """Match version numbers, such as 3.11.2 and v2, but not the thousands of 1.250.000."""
    thousands = rf"{number_pattern(writing)}(?<=[.][0-9]{{3}}(?:,[0-9]+)?)(?![.0-9]*[0-9])"
    groups = r"[0-9]+(?:\.[0-9]+)++|(?<=v)[0-9]{1,2}"
    return rf"(?!{thousands})(?:{START}(?P<v>[vV])\.?)?(?P<groups>{groups}){END}"


def roman(writing: Writing) -> str:
    """Match Roman numerals, such as XIV and the French XIXe, but not a letter of D.C."""
    ending = f"(?P<ending>{writing.mark('roman')})?"
    return rf"{START}(?<!\p{{L}}\.)(?P<numeral>{_ROMAN}){ending}{END}(?!['’.]\p{{L}})"


def lone_unit(writing: Writing) -> str:
    """Match a unit with no number before it, as in "price per kg" and "MB/s"."""
    symbols = (one for one in units.symbols(writing) if len(one) > 1 or not _is_letter_or_quote(one))
    lone = one_of(one for one in symbols if one not in _WORDS_TOO.split())
    return rf"(?:{START}|(?=\P{{L}}))(?:{lone}|(?<=\p{{L}}/)[ghsLlm]){END}"


def _is_letter_or_quote(symbol: str) -> bool:
    return symbol.isalpha() or symbol in "'\"’”′″"


def dash(writing: Writing) -> str:
    """Match the dash between two tokens that make a range, as in "9am-5pm" and "5 kg-10 kg"."""
    endings = rf"[%.\p{{Han}}\p{{Hangul}}]{{0,2}}| ?(?i:[ap]\.?m\.?)| ?(?:{one_of(units.symbols(writing))})"
    return rf"(?<=[0-9](?:{endings}) ?)[-–—~〜](?= ?[0-9])"


def quantity(writing: Writing) -> str:
    """Match a sign, a currency, a number or a range, a scale and a unit, as in -$5-10 million and 2,5 kg."""
    symbols = units.symbols(writing)
    currency = one_of(spelling for spelling, key in symbols.items() if key in units.CURRENCIES)
    value = f"(?>{_FRACTION}|{number_pattern(writing)})"
    scales = f"(?:{one_of(writing.scales)})"
    long_scales = one_of(
        one for one in writing.scales if (len(one) > 1 or not one.isascii()) and one not in symbols
    )
    end = rf"(?:(?<![\p{{Latin}}\p{{Cyrillic}}0-9])|{END}(?!['’]\p{{L}}|\.\p{{L}}\.))"
    low = rf"(?!{_FRACTION}(?![-–~〜]))(?P<low>{value})(?P<low_unit>%|°C?)?"
    # A scale of one letter needs a currency: $5m is millions, and 5m is metres.
    scale = rf"(?P<scale>(?(currency){scales}|(?:{long_scales}|{scales}(?= ?\p{{Sc}})))){end}"
    unit = rf"(?P<unit>{one_of(symbols)}|{writing.mark('counter')}){end}(?!(?<=\p{{Sc}})[0-9])"
    # A unit in words is taken only after a decimal or a fraction, where it may move: "a mile and a half".
    name = rf"(?<=[0-9][.,/⁄][0-9]+|[¼-¾⅐-⅞]) ?(?P<name>(?i:{one_of(units.written_names(writing))})){end}"
    return (
        rf"(?P<sign>{_SIGN})?(?:(?<![0-9])(?P<currency>{currency}) ?)?"
        rf"(?:{low}(?P<dash> ?[-–—~〜] ?)(?:{currency})?)?(?P<amount>{value})(?![:⁄][0-9])"
        rf"(?: ?{scale}(?:\.(?= (?:{currency})))?)?"
        rf"(?(currency){writing.mark('repeated_currency')}?"
        rf"|(?:[ -]?(?!{writing.mark('no_unit')}){unit}|{name}|(?(low_unit)(?!))))"
        rf"(?!(?<=[0-9])[{_LETTER}0-9])"
    )
