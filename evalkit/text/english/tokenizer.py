"""Splitting English text into words and whole units, each with its ordinary readings."""

import unicodedata
from collections.abc import Callable
from typing import TypeAlias

import regex

from evalkit.text.english import lexicon, numbers
from evalkit.text.english.addresses import ADDRESS, address_tokens
from evalkit.text.english.words import Context, unit_readings, word_readings
from evalkit.text.scripts import normal_spelling
from evalkit.text.tokens import SpokenForms, Token, joined, spelled, unique

SHOUTED_WORDS = 3
"""From this many words, a text all in capitals is ordinary words rather than acronyms."""

Found: TypeAlias = regex.Match[str]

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
    """The words of `text`, which has no markup, without the punctuation between them."""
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
        found = pattern.match(text, position)
        if found and (
            readings := read(found, Context.around(text, found.start(), found.end(), previous, shouted))
        ):
            return Token(found[0], found.start(), found.end(), unique(readings))
    return None


def _signed(found: Found, readings: SpokenForms) -> SpokenForms:
    return joined(["minus", "negative"], readings) if found["sign"] else readings


def _raised(found: Found, readings: SpokenForms) -> SpokenForms:
    if not found["power"]:
        return readings
    power = int(unicodedata.normalize("NFKC", found["power"]).lstrip("^").replace("−", "-"))
    signs = ["minus", "negative"] if power < 0 else [""]
    name, nth = numbers.name(abs(power)), numbers.name(abs(power), "ordinal")
    tails = [*{2: ["squared"], 3: ["cubed"]}.get(power, []), *joined(["to the power of"], signs, [name])]
    tails += joined(["to the"], signs, [nth, f"{nth} power", name])
    # A transcript writes x³ as "x3", but 10³ is not "ten three".
    return joined(readings[:3], [*tails, *([name] if power > 0 and found[0][0].isalpha() else [])])


def _iso_date(found: Found, context: Context) -> SpokenForms:
    dates = numbers.date(found[1], int(found[2]), int(found[3]))
    return dates + _date_groups(found[0]) if dates else _telephone(found, context)


def _slashed_date(found: Found, context: Context) -> SpokenForms:
    first, second = int(found[1]), int(found[3])
    dates = numbers.date(found[4], first, second) + numbers.date(found[4], second, first)
    return dates + _date_groups(found[0]) if dates else _telephone(found, context)


def _date_groups(written: str) -> SpokenForms:
    """A date as bare numbers, with or without their leading zeros."""
    groups = regex.findall("[0-9]+", written)
    unpadded = [numbers.number(group.removeprefix("0") or "0")[:2] for group in groups]
    return joined(*(numbers.number(group)[:2] for group in groups)) + joined(*unpadded)


def _telephone(found: Found, _: Context) -> SpokenForms:
    groups = regex.findall("[0-9]+", found[0])
    dashed = " dash ".join(numbers.digit_string(group)[0] for group in groups)
    readings = numbers.digit_string("".join(groups)) + joined(*map(numbers.number, groups))
    return (*readings, dashed, dashed.replace("zero", "oh")) if "-" in found[0] else readings


def _time(found: Found, context: Context) -> SpokenForms:
    hour, minute = int(found["hour"]), int(found["minute"])
    readings = numbers.clock(hour, minute)
    if found["second"]:
        seconds = numbers.cardinal(int(found["second"]))
        lasting = [numbers.cardinal(hour), ["hours", "hour"], numbers.cardinal(minute), ["minutes", "minute"]]
        readings = joined(
            readings[:1], ["", "and"], seconds + numbers.number(found["second"])[:2], ["", "seconds"]
        )
        return readings + joined(*lasting, ["and", ""], seconds, ["seconds", "second"])
    if found["half"]:
        return joined(readings, [spelled(found["half"])])
    if not minute and regex.match(r" [ap]\.?m\b", context.after, regex.IGNORECASE):
        return (numbers.name(hour), *readings)
    return readings + joined(numbers.cardinal(hour), ["to"], numbers.cardinal(minute))


def _money(found: Found, _: Context) -> SpokenForms:
    readings = numbers.money(found["currency"], found["amount"], found["scale"])
    if found["low"]:
        low = numbers.number(found["low"])[:2] + numbers.money(found["currency"], found["low"])[:1]
        readings = joined(low, ["to"], readings)
    return _signed(found, readings)


def _fraction(found: Found, _: Context) -> SpokenForms:
    top, bottom = map(int, regex.split("[/⁄]", unicodedata.normalize("NFKC", found["fraction"])))
    readings = numbers.fraction(top, bottom, is_slash="/" in found[0])
    if regex.search(r"\b0[0-9]", found["fraction"]):
        readings = _date_groups(found["fraction"]) + readings
    if not found["whole"]:
        return _signed(found, readings)
    named = sorted(numbers.parts(top, bottom), key=lambda reading: not reading.startswith("a"))
    whole = numbers.number(found["whole"])
    return _signed(found, joined(whole, ["and"], named) + joined(whole, readings))


def _ordinal(found: Found, context: Context) -> SpokenForms:
    readings = numbers.ordinal(int(found[1].replace(",", "")))
    return readings + _day(readings[0], context)


def _day(nth: str, context: Context) -> SpokenForms:
    """The readings of a day beside its month."""
    if context.before_month:
        return (f"the {nth} of", f"{nth} of", nth)
    return (nth, f"the {nth}") if context.after_month else ()


def _decade(found: Found, _: Context) -> SpokenForms:
    seconds = joined(numbers.number(found[1])[:1], ["seconds"]) if found[0] == f"{found[1]}s" else ()
    return numbers.decade(found[1]) + seconds


def _number(found: Found, context: Context) -> SpokenForms:
    written, suffix = found["number"], found["suffix"]
    readings = numbers.number(written)
    if regex.fullmatch("0[1-9]", written) and regex.match(r"(?i) ?[ap]\.?m\b", suffix or context.after):
        readings = numbers.cardinal(int(written)) + readings
    if suffix:
        return _signed(found, joined(readings, _suffix(found, written)))
    if regex.fullmatch("[0-9]{1,2}", found[0]) and 1 <= int(written) <= 31:
        day = _day(numbers.name(int(written), "ordinal"), context)
        readings = day + (numbers.cardinal(int(written)) if day else ()) + readings
    if written == "1" and regex.match(r" (?:hundred|thousand|[mb]illion|trillion)\b", context.after):
        readings += ("a",)
    return _signed(found, _raised(found, readings))


def _suffix(found: Found, number: str) -> SpokenForms:
    """The letters that touch a number: a unit, a scale or a name."""
    suffix = found["suffix"]
    context = Context(previous=number, after_number=True, attached=True)
    units = unit_readings(suffix, context, found["power"])
    words = _raised(found, word_readings(suffix, context))
    # "4K" and "3A" are seldom kelvins and amps.
    readings = words + units if suffix in ("K", "A") else units + words
    if suffix.lower() in lexicon.SCALES and suffix not in ("b", "t"):
        readings += (lexicon.SCALES[suffix.lower()],)
    if times := regex.fullmatch("x([0-9]*)", suffix):
        products = joined(["by", "times"], numbers.number(times[1])) if times[1] else ("times",)
        return products + readings if times[1] else readings + products
    return readings


def _word(found: Found, context: Context) -> SpokenForms:
    word = found["word"]
    units, words = unit_readings(word, context, found["power"]), _raised(found, word_readings(word, context))
    if subscript := regex.fullmatch(r"(\p{L})([₀-₉]+)", word):
        index = numbers.number(unicodedata.normalize("NFKC", subscript[2]))
        words += _raised(found, joined([subscript[1].upper()], ["sub"], index))
    # Between numbers, as in "2 g 2", a single letter is more often itself.
    is_letter = len(word) == 1 and regex.match(" [0-9]", context.after)
    return units + words if context.after_number and not is_letter else words + units


def _underscore(_: Found, context: Context) -> SpokenForms:
    if context.previous in ("∑", "∏", "∫", "lim"):
        return ("from", "as", "over", "")
    if context.previous == "log":
        return ("base", "sub", "")
    return ("sub", "", "subscript", "underscore") if len(context.previous) < 2 else ("underscore", "", "sub")


def _symbol_unit(found: Found, context: Context) -> SpokenForms:
    return unit_readings(found["unit"].replace(" ", ""), context, found["power"])


def _initials(found: Found, context: Context) -> SpokenForms:
    known = lexicon.ABBREVIATIONS.get(found[0].lower(), ())
    return (*known, spelled(found[0]))


def _dash(found: Found, context: Context) -> SpokenForms:
    """A dash is a word only between numbers, or between a sum's single letters."""
    if context.after_number and regex.match(r" ?[0-9]", context.after):
        if context.after.startswith(" ") and found[0] == "-":
            return ("minus", "to", "", "take away")
        return ("to", "", "through", "minus", "dash")
    if regex.match(r"[0-9]|%|[ap]\.?m$", context.previous.lower()) and regex.match(" ?[0-9]", context.after):
        return ("to", "", "through", "minus")
    is_term = regex.fullmatch(r"[0-9]*[b-z][²³]?|[0-9.]+|a", context.previous)
    is_sum = is_term and regex.match(r" (?:[0-9]|[b-z]\b)", context.after)
    return ("minus", "") if is_sum else ()


def _symbol(found: Found, _: Context) -> SpokenForms:
    return lexicon.SYMBOLS[found[0]]


_RULES: tuple[tuple[regex.Pattern[str], Callable[[Found, Context], SpokenForms]], ...] = tuple(
    (regex.compile(pattern), read)
    for pattern, read in (
        (r"([0-9]{4})-([0-9]{2})-([0-9]{2})(?![0-9])", _iso_date),
        (r"([0-9]{1,2})([/.-])([0-9]{1,2})\2([0-9]{4}|(?<=/)[0-9]{2})(?![0-9])", _slashed_date),
        (r"[0-9]+(?:-[0-9]+){2,}|[0-9]{3}-(?![0-9]{2}00)[0-9]{4}(?![0-9])", _telephone),
        (r"[0-9]+(?:\.[0-9]+){2,}", lambda found, _: numbers.version(found[0])),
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
            rf"(?P<word>\p{{Latin}}(?:{_ALPHANUMERIC}|\p{{M}}|['’ʼ](?=\p{{Latin}})|(?<=[0-9])\.(?=[0-9]))*)"
            rf"{_POWER}?",
            _word,
        ),
        (_POWER, lambda found, _: _raised(found, ("",))),
        (r"[-–](?!>)", _dash),
        (r"(?<=[0-9]):(?=[0-9])", lambda *_: ("to", "", "colon")),
        (r"(?<=\w)\.(?=[a-z]{2})", lambda *_: ("dot", "")),
        (r"(?<=[^\W_]|[)∑∏∫] ?|lim |log )_(?=[^\W_]|\()", _underscore),
        (r"(?<=\b[fgh])\(", lambda *_: ("of", "")),
        (r"<(?=\p{L}[\w ,.<]{0,40}(?<! )>(?!\w))", lambda *_: (*lexicon.SYMBOLS["<"], "of", "")),
        (r"(?<=<\p{L}[\w ,.>]{0,40}(?<! ))>(?!\w)", lambda *_: (*lexicon.SYMBOLS[">"], "")),
        (rf"(?:{_one_of(list(lexicon.SYMBOLS))})(?!(?<=\p{{Greek}})\p{{Greek}}{{2}})", _symbol),
        (r"(?:(?![\p{Latin}0-9])[\p{L}\p{N}]\p{M}*)+", lambda found, _: (normal_spelling(found[0]),)),
    )
)
