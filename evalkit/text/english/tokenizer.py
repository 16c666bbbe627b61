"""Splitting English text into words and whole units, each with its ordinary readings."""

import unicodedata
from collections.abc import Callable
from typing import TypeAlias

import regex

from evalkit.text.english import casual, lexicon, numbers
from evalkit.text.english.addresses import ADDRESS, address_tokens
from evalkit.text.english.word_forms import Context, unit_readings, word_readings
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import SpokenForms, Token, joined, spelled, unique

SHOUTED_WORDS = 3
"""From this many words, a text all in capitals is ordinary words rather than acronyms."""

Match: TypeAlias = regex.Match[str]

_NUMBER = r"(?:(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<![\w.])\.[0-9]+)"
_SIGN = r"(?P<sign>(?<![\w)%°.,!?–-])[-−–])?"
_CURRENCY = f"(?<![0-9])(?:US(?=\\$))?(?P<currency>[{''.join(lexicon.CURRENCIES)}]) ?"
_SCALE = r"(?: ?(?P<scale>thousand|[mb]illion|trillion)\b|(?P<scale>[kKmMbBT]|bn)\b)?"
_VULGAR = "[¼-¾⅐-⅞]"
_ALPHANUMERIC = r"[\p{Latin}0-9₀-₉]"
_POWER = r"(?P<power>⁻?[⁰¹²³⁴-⁹]{1,3}|\^-?[0-9]{1,3}(?![0-9]|\.[0-9]))"
_END = r"(?![\p{Latin}0-9])"


def _one_of(entries: list[str]) -> str:
    return "|".join(regex.escape(entry) for entry in sorted(entries, key=len, reverse=True))


_SYMBOL_UNITS = _one_of([unit for unit in lexicon.UNITS if not (unit.isascii() and unit.isalpha())]).replace(
    "μ", "[μµ]"
)


def english_tokens(text: str) -> list[Token]:
    """Split a text without markup into tokens. The punctuation between them is left out."""
    tokens: list[Token] = []
    position = 0
    shouted = text.isupper() and text.count(" ") >= SHOUTED_WORDS - 1
    addresses = {address.start(): address for address in ADDRESS.finditer(text)}
    while position < len(text):
        if address := addresses.get(position):
            tokens += address_tokens(address)
            position = address.end()
            continue
        previous = tokens[-1] if tokens else None
        token = None if text[position] == " " else _token_at(text, position, previous, shouted)
        if token:
            tokens.append(token)
        position = token.end if token else position + 1
    return tokens


def _token_at(text: str, position: int, previous: Token | None, shouted: bool) -> Token | None:
    for pattern, read in _RULES:
        match = pattern.match(text, position)
        if match and (
            readings := read(match, Context.around(text, match.start(), match.end(), previous, shouted))
        ):
            return Token(match[0], match.start(), match.end(), unique(readings))
    return None


def _signed(match: Match, readings: SpokenForms) -> SpokenForms:
    return joined(["minus", "negative"], readings) if match["sign"] else readings


def _raised(match: Match, readings: SpokenForms) -> SpokenForms:
    if not match["power"]:
        return readings
    power = int(unicodedata.normalize("NFKC", match["power"]).lstrip("^").replace("−", "-"))
    signs = ["minus", "negative"] if power < 0 else [""]
    name, nth = numbers.name(abs(power)), numbers.name(abs(power), "ordinal")
    tails = [*{2: ["squared"], 3: ["cubed"]}.get(power, []), *joined(["to the power of"], signs, [name])]
    tails += joined(["to the"], signs, [nth, f"{nth} power", name])
    # A transcript writes x³ as "x3", but 10³ is not "ten three".
    return joined(readings[:3], [*tails, *([name] if power > 0 and match[0][0].isalpha() else [])])


def _iso_date(match: Match, context: Context) -> SpokenForms:
    dates = numbers.date(match[1], int(match[2]), int(match[3]))
    return dates + _date_groups(match[0]) if dates else _telephone(match, context)


def _slashed_date(match: Match, context: Context) -> SpokenForms:
    first, second = int(match[1]), int(match[3])
    dates = numbers.date(match[4], first, second) + numbers.date(match[4], second, first)
    return dates + _date_groups(match[0]) if dates else _telephone(match, context)


def _date_groups(written: str) -> SpokenForms:
    """Read a date as bare numbers, with and without their leading zeros."""
    groups = regex.findall("[0-9]+", written)
    unpadded = [numbers.number(group.removeprefix("0") or "0")[:2] for group in groups]
    return joined(*(numbers.number(group)[:2] for group in groups)) + joined(*unpadded)


def _telephone(match: Match, _: Context) -> SpokenForms:
    groups = regex.findall("[0-9]+", match[0])
    dashed = " dash ".join(numbers.digit_string(group)[0] for group in groups)
    readings = numbers.digit_string("".join(groups)) + joined(*map(numbers.number, groups))
    return (*readings, dashed, dashed.replace("zero", "oh")) if "-" in match[0] else readings


def _time(match: Match, context: Context) -> SpokenForms:
    hour, minute = int(match["hour"]), int(match["minute"])
    readings = numbers.clock(hour, minute)
    if match["second"]:
        seconds = numbers.cardinal(int(match["second"]))
        lasting = [numbers.cardinal(hour), ["hours", "hour"], numbers.cardinal(minute), ["minutes", "minute"]]
        readings = joined(
            readings[:1], ["", "and"], seconds + numbers.number(match["second"])[:2], ["", "seconds"]
        )
        return readings + joined(*lasting, ["and", ""], seconds, ["seconds", "second"])
    if match["half"]:
        return joined(readings, [spelled(match["half"])])
    if not minute and regex.match(r" [ap]\.?m\b", context.after, regex.IGNORECASE):
        return (numbers.name(hour), *readings)
    return readings + joined(numbers.cardinal(hour), ["to"], numbers.cardinal(minute))


def _money(match: Match, _: Context) -> SpokenForms:
    readings = numbers.money(match["currency"], match["amount"], match["scale"])
    if match["low"]:
        low = numbers.number(match["low"])[:2] + numbers.money(match["currency"], match["low"])[:1]
        readings = joined(low, ["to"], readings)
    return _signed(match, readings)


def _fraction(match: Match, _: Context) -> SpokenForms:
    top, bottom = map(int, regex.split("[/⁄]", unicodedata.normalize("NFKC", match["fraction"])))
    readings = numbers.fraction(top, bottom, is_slash="/" in match[0])
    if regex.search(r"\b0[0-9]", match["fraction"]):
        readings = _date_groups(match["fraction"]) + readings
    if not match["whole"]:
        return _signed(match, readings)
    named = sorted(numbers.parts(top, bottom), key=lambda reading: not reading.startswith("a"))
    whole = numbers.number(match["whole"])
    return _signed(match, joined(whole, ["and"], named) + joined(whole, readings))


def _ordinal(match: Match, context: Context) -> SpokenForms:
    readings = numbers.ordinal(int(match[1].replace(",", "")))
    return readings + _day(readings[0], context)


def _day(nth: str, context: Context) -> SpokenForms:
    """Return the readings of a day that stands beside its month."""
    if context.before_month:
        return (f"the {nth} of", f"{nth} of", nth)
    return (nth, f"the {nth}") if context.after_month else ()


def _decade(match: Match, _: Context) -> SpokenForms:
    seconds = joined(numbers.number(match[1])[:1], ["seconds"]) if match[0] == f"{match[1]}s" else ()
    return numbers.decade(match[1]) + seconds


def _number(match: Match, context: Context) -> SpokenForms:
    written, suffix = match["number"], match["suffix"]
    readings = numbers.number(written)
    if regex.fullmatch("0[1-9]", written) and regex.match(r"(?i) ?[ap]\.?m\b", suffix or context.after):
        readings = numbers.cardinal(int(written)) + readings
    if suffix:
        return _signed(match, joined(readings, _suffix(match, written)))
    if regex.fullmatch("[0-9]{1,2}", match[0]) and 1 <= int(written) <= 31:
        day = _day(numbers.name(int(written), "ordinal"), context)
        readings = day + (numbers.cardinal(int(written)) if day else ()) + readings
    if written == "1" and regex.match(r" (?:hundred|thousand|[mb]illion|trillion)\b", context.after):
        readings += ("a",)
    return _signed(match, _raised(match, readings))


def _suffix(match: Match, number: str) -> SpokenForms:
    """Read the letters that are attached to a number: a unit, a scale or a name."""
    suffix = match["suffix"]
    context = Context(previous=number, after_number=True, attached=True)
    units = unit_readings(suffix, context, match["power"])
    words = _raised(match, word_readings(suffix, context))
    # "4K" and "3A" are seldom kelvins and amps.
    readings = words + units if suffix in ("K", "A") else units + words
    if suffix.lower() in lexicon.SCALES and suffix not in ("b", "t"):
        readings += (lexicon.SCALES[suffix.lower()],)
    if times := regex.fullmatch("x([0-9]*)", suffix):
        products = joined(["by", "times"], numbers.number(times[1])) if times[1] else ("times",)
        return products + readings if times[1] else readings + products
    return readings


def _word(match: Match, context: Context) -> SpokenForms:
    word = match["word"]
    units, words = unit_readings(word, context, match["power"]), _raised(match, word_readings(word, context))
    if subscript := regex.fullmatch(r"(\p{L})([₀-₉]+)", word):
        index = numbers.number(unicodedata.normalize("NFKC", subscript[2]))
        words += _raised(match, joined([subscript[1].upper()], ["sub"], index))
    # Between numbers, as in "2 g 2", a single letter is more often itself.
    is_letter = len(word) == 1 and regex.match(" [0-9]", context.after)
    return units + words if context.after_number and not is_letter else words + units


def _underscore(_: Match, context: Context) -> SpokenForms:
    if context.previous in ("∑", "∏", "∫", "lim"):
        return ("from", "as", "over", "")
    if context.previous == "log":
        return ("base", "sub", "")
    return ("sub", "", "subscript", "underscore") if len(context.previous) < 2 else ("underscore", "", "sub")


def _symbol_unit(match: Match, context: Context) -> SpokenForms:
    return unit_readings(match["unit"].replace(" ", ""), context, match["power"])


def _initials(match: Match, context: Context) -> SpokenForms:
    known = lexicon.ABBREVIATIONS.get(match[0].lower(), ())
    return (*known, spelled(match[0]))


def _dash(match: Match, context: Context) -> SpokenForms:
    """Read a dash. It is spoken only between numbers, or between the single letters of a formula."""
    if context.after_number and regex.match(r" ?[0-9]", context.after):
        if context.after.startswith(" ") and match[0] == "-":
            return ("minus", "to", "", "take away")
        return ("to", "", "through", "minus", "dash")
    if regex.match(r"[0-9]|%|[ap]\.?m$", context.previous.lower()) and regex.match(" ?[0-9]", context.after):
        return ("to", "", "through", "minus")
    is_term = regex.fullmatch(r"[0-9]*[b-z][²³]?|[0-9.]+|a", context.previous)
    is_sum = is_term and regex.match(r" (?:[0-9]|[b-z]\b)", context.after)
    return ("minus", "") if is_sum else ()


def _symbol(match: Match, _: Context) -> SpokenForms:
    return lexicon.SYMBOLS[match[0]]


_RULES: tuple[tuple[regex.Pattern[str], Callable[[Match, Context], SpokenForms]], ...] = tuple(
    (regex.compile(pattern), read)
    for pattern, read in (
        (r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?![0-9])", _iso_date),
        (r"([0-9]{1,2})([/.-])([0-9]{1,2})\2([0-9]{4}|(?<=/)[0-9]{2})(?![0-9])", _slashed_date),
        (r"[0-9]+(?:-[0-9]+){2,}|[0-9]{3}-(?![0-9]{2}00)[0-9]{4}(?![0-9])", _telephone),
        (r"[0-9]+(?:\.[0-9]+){2,}", lambda match, _: numbers.version(match[0])),
        (
            r"(?P<hour>[01]?[0-9]|2[0-4]):(?P<minute>[0-5][0-9])"
            rf"(?::(?P<second>[0-5][0-9])|(?P<half>(?i:[ap]\.?m)){_END})?(?![0-9])",
            _time,
        ),
        (
            rf"{_SIGN}{_CURRENCY}(?:(?P<low>{_NUMBER})(?:[-–](?P=currency)?| to (?P=currency)))?"
            rf"(?P<amount>{_NUMBER}){_SCALE}",
            _money,
        ),
        (rf"{_SIGN}(?:(?P<whole>[0-9]+) ?)?(?P<fraction>{_VULGAR})", _fraction),
        (
            rf"{_SIGN}(?:(?P<whole>[0-9]+) +(?=[1-9][/⁄][0-9]{{1,2}}\b))?"
            r"(?P<fraction>(?!0[0-9]{2})[0-9]{1,4}[/⁄](?!0[0-9]{2})[0-9]{1,4})(?![0-9]|[.,][0-9])",
            _fraction,
        ),
        (rf"([0-9]{{1,3}}(?:,[0-9]{{3}}){{1,4}}|[0-9]{{1,15}})(?i:st|nd|rd|th){_END}", _ordinal),
        (rf"([1-9]0|[12][0-9]{{2}}0)['’]?s{_END}", _decade),
        (
            rf"{_SIGN}(?P<number>{_NUMBER})"
            rf"(?P<suffix>(?:{_SYMBOL_UNITS}|[ap]\.m){_END}|\p{{Latin}}{_ALPHANUMERIC}*)?{_POWER}?",
            _number,
        ),
        (rf"(?P<unit>{_SYMBOL_UNITS}|° [CF]){_END}{_POWER}?", _symbol_unit),
        (rf"(?:Ph\.D|\p{{Latin}}(?:\.\p{{Latin}})+){_END}", _initials),
        (
            r"(?i)(?<=(?<!\w)['‘’])(?:cause|em|bout)\b",
            lambda match, _: casual.casual_readings(f"'{match[0].lower()}"),
        ),
        (
            r"(?i)[a-z]{0,12}[aeiouy][a-z]{0,12}in(?=['’](?!\w))",
            lambda match, _: casual.dropped_g_readings(match[0].lower()),
        ),
        (
            rf"(?P<word>\p{{Latin}}(?:{_ALPHANUMERIC}|\p{{M}}|['’ʼ](?=\p{{Latin}})|(?<=[0-9])\.(?=[0-9]))*)"
            rf"{_POWER}?",
            _word,
        ),
        (_POWER, lambda match, _: _raised(match, ("",))),
        (r"[-–](?!>)", _dash),
        (r"(?<=[0-9]):(?=[0-9])", lambda *_: ("to", "", "colon")),
        (r"(?<=\w)\.(?=[a-z]{2})", lambda *_: ("dot", "")),
        (r"(?<=[^\W_]|[)∑∏∫] ?|lim |log )_(?=[^\W_]|\()", _underscore),
        (r"(?<=\b[fgh])\(", lambda *_: ("of", "")),
        (r"<(?=\p{L}[\w ,.<]{0,40}(?<! )>(?!\w))", lambda *_: (*lexicon.SYMBOLS["<"], "of", "")),
        (r"(?<=<\p{L}[\w ,.>]{0,40}(?<! ))>(?!\w)", lambda *_: (*lexicon.SYMBOLS[">"], "")),
        (rf"(?:{_one_of(list(lexicon.SYMBOLS))})(?!(?<=\p{{Greek}})\p{{Greek}}{{2}})", _symbol),
        (r"(?:(?![\p{Latin}0-9])[\p{L}\p{N}]\p{M}*)+", lambda match, _: (normal_spelling(match[0]),)),
    )
)
