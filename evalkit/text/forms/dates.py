"""Dates, times of day, and other numbers with a colon."""

import regex

from evalkit.text.forms.calendar import month_names, month_spellings, weekday_spellings
from evalkit.text.forms.codes import in_one_group, one_by_one
from evalkit.text.forms.writing import Match, Place, Readings, Slot, merged, named
from evalkit.text.tokens import SpokenForms, joined, unique


def day_beside_month(day: int, place: Place) -> SpokenForms:
    """Read the day of "3 March" or "March 3". Any other number has no such readings."""
    months = "|".join(month_spellings(place.writing.locale)) or "(?!)"
    sides = {
        "day_before_month": regex.match(rf"(?i)(?: \w+ [0-9]+)? (?:de )?(?:{months})\b", place.after),
        "day_after_month": regex.search(
            rf"(?i)\b(?=(?-i:\p{{Lu}}))(?:{months})\.? (?:[0-9]+ \w+ )?$", place.before
        ),
    }
    keys = [key for key, is_found in sides.items() if is_found and 1 <= day <= 31]
    slots = {"n": named(day), "nth": named(day, kind="ordinal")}
    return merged(*(place.say(f"{key}_{day}", key, **slots) for key in keys))


def read_named_date(match: Match, place: Place) -> Readings | None:
    """Read a day with the name of its month, in either order."""
    day, month = int(match["day"]), month_spellings(place.writing.locale).get(match["month"].lower())
    if not (month and 1 <= day <= 31):
        return None
    slots: dict[str, Slot] = {"month": (month,), "d": named(day), "dth": named(day, kind="ordinal")}
    order = "md" if match.start("month") == match.start() else "dm"
    right, as_cardinal = place.say("named_date", **slots), place.say(f"cardinal_date_{order}", **slots)
    right = place.say(f"named_date_{order}", **slots) + right
    return Readings(right, as_cardinal) if match["ending"] else Readings(right + as_cardinal)


def read_short_month(match: Match, place: Place) -> Readings | None:
    """Read the abbreviation of a month, in full or as it is written."""
    written = match[0].lower()
    name = month_spellings(place.writing.locale).get(written, written)
    return Readings((name, written)) if name != written else None


def read_calendar_range(match: Match, place: Place) -> Readings | None:
    """Read a dash between two weekdays or two months."""
    ends = match["a"].lower(), match["b"].lower()
    for names in (weekday_spellings(place.writing.locale), month_spellings(place.writing.locale)):
        if all(end in names for end in ends):
            a, b = (unique((names[end], end)) for end in ends)
            return Readings(merged(place.say("calendar_range", "range", a=a, b=b), joined(a, b)))
    return None


def read_duration(match: Match, place: Place) -> Readings | None:
    """Read "2h 30m" or "5m 30s". Where "h" marks a time of day, "14h30min" is left to `read_time`."""
    parts = {part: int(match[part]) for part in ("hours", "minutes", "seconds") if match[part]}
    if match["hours"] and "hour" in place.writing.marks and match[0].endswith("min"):
        return None
    slots = dict(zip("abc", map(named, parts.values()), strict=False))
    return Readings(place.say("_".join(parts), **slots))


def read_date(match: Match, place: Place) -> Readings | None:
    """Read a date in digits, by the name of its month or as bare numbers."""
    first, second, year = match["first"], match["second"], match["year"] or ""
    is_version = len(year) == 2 and "." in match[0] and (len(first + second) < 4 or place.has("version"))
    if is_version and not place.has("date"):
        return None
    orders = ("md",) if match.start("year") == match.start() else place.writing.date_orders
    dates = calendar_dates(int(first), int(second), year, place, orders)
    if not (dates := dates or calendar_dates(int(first), int(second), year, place, ("md", "dm"))):
        return None
    groups = [
        _years(one, place) if one == year else _padded(one, place) for one in regex.findall(r"\d+", match[0])
    ]
    with_marks = (
        f" {mark} ".join(group[0] for group in groups)
        for key in ("slash_word", "hyphen", "version_point")
        for mark in place.templates(key)[:1]
    )
    return Readings(unique((*dates, *joined(*groups)[:8])), unique(with_marks))


def calendar_dates(first: int, second: int, year: str, place: Place, orders: tuple[str, ...]) -> SpokenForms:
    """Read two numbers as a day and a month in each possible order, such as "dm". The year may be empty."""
    dates = []
    for month, day in ((first, second) if order == "md" else (second, first) for order in orders):
        if 1 <= month <= 12 and 1 <= day <= 31:
            slots: dict[str, Slot] = {
                "month": (month_names(place.writing.locale)[month - 1],),
                "m": named(month),
                "mth": named(month, kind="ordinal"),
                "d": named(day),
                "dth": named(day, kind="ordinal"),
            }
            days = place.say(f"date_{day}", "date", **slots)
            if year:
                full = int(year) + 2000 * (len(year) == 2)
                names = merged(_years(year, place), _years(str(full), place))
                days = place.say("date_with_year", date=days, year=names, yth=named(full, kind="ordinal"))
            dates.append(days)
    return merged(*dates)


def read_time(match: Match, place: Place) -> Readings | None:
    """Read a time of day. With a colon and no sign that it is one, it may be a score or a duration."""
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    is_marked = bool(match["half"] or match["suffix"] or match["letter"]) or place.has("time")
    if match["colon"] != ":" and not (
        match["half"] or match["letter"] or (match["suffix"] and match["minute"])
    ):
        return None
    pair: dict[str, Slot] = {"a": named(hour), "b": named(minute)}
    clock = clock_time(hour, minute, match["half"], place)
    if match["second"]:
        seconds = _padded(match["second"], place)
        lasting = place.say("hours_minutes_seconds", **pair, c=named(int(match["second"])))
        on_clock = place.say("clock_with_seconds", time=clock[:4], s=seconds)
        return Readings(merged(on_clock, lasting, clock * (match["second"] == "00")))
    ratio = place.say("ratio", **pair)
    lasting = merged(place.say("hours_minutes", **pair), place.say("minutes_seconds", **pair))
    if match["letter"]:
        return Readings(merged(clock, place.say("hours_minutes", **pair) if minute else ()))
    if is_marked:
        wrong = ratio + place.say("colon", **pair) + place.say("misread_clock", **pair)
        return Readings(clock, wrong if match["minute"] else ())
    if place.has("score", "ratio") and match["minute"][0] != "0":
        return Readings(ratio + place.say("pair", **pair), clock[:4])
    right = merged(clock, lasting[:8], place.say("verse", **pair)) if minute else clock
    is_round = hour > 1 and (minute % 5 == 0 or minute < 10)
    return Readings(right if is_round else merged(right, ratio), ratio + place.say("colon", **pair))


def read_ratio(match: Match, place: Place) -> Readings:
    """Read two numbers with a colon that are no time of day."""
    pair: dict[str, Slot] = {"a": named(int(match["a"])), "b": _padded(match["b"], place)}
    keys = ["ratio", "score", "pair", "verse", *["divided"] * place.has("sum")]
    keys += ["minutes_seconds"] * (len(match["b"]) == 2 and int(match["b"]) < 60)
    right = merged(*(place.say(key, **pair) for key in keys), nil_scores(match["a"], match["b"], place))
    return Readings(right, place.say("colon", **pair))


def nil_scores(first: str, second: str, place: Place) -> SpokenForms:
    """Read a score with the words that only scores have, such as "two nil" and "one all"."""
    a, b = (place.templates("nil") if one == "0" else named(int(one)) for one in (first, second))
    return merged(place.say("score", a=a, b=b), place.say("draw", a=a) if first == second else ())


def clock_time(hour: int, minute: int, half: str | None, place: Place) -> SpokenForms:
    """Read a time of day on both clocks. `half` is its "am" or "pm", if it has one."""
    dial = hour % 12 or 12
    slots: dict[str, Slot] = {
        "h": named(hour, dial),
        "hh": tuple(in_one_group(f"{hour:02}", place.writing)),
        "dial": named(dial),
        "next": named(dial % 12 + 1),
        "nextth": named(dial % 12 + 1, kind="ordinal"),
        "m": named(minute),
        "mm": tuple(in_one_group(f"{minute:02}", place.writing)[::-1]),
        "rest": named(60 - minute),
    }
    keys = (
        ["clock", f"clock_{minute}", "clock_past" if minute <= 30 else "clock_to"] if minute else ["clock_0"]
    )
    of_day = hour % 12 + 12 * (half[0] in "pP") if half else hour % 24
    by_name = place.say(f"clock_{of_day}h{minute}", *[f"clock_{of_day}h"] * bool(minute), **slots)
    times = merged(*(place.say(key, **slots) for key in keys))
    if half:
        return merged(place.say(f"{half[0].lower()}m", time=times), by_name)
    slots |= {"h": named(dial), "hh": ()}
    on_dial = merged(*(place.say(key, **slots)[:2] for key in keys[:2]))
    return merged(times, by_name) + place.say("pm" if of_day >= 12 else "am", time=on_dial) * (hour != dial)


def _padded(digits: str, place: Place) -> SpokenForms:
    """Read a number with and without its leading zero."""
    return unique((place.writing.numerals.plain(int(digits))[0], *in_one_group(digits, place.writing)))


def _years(digits: str, place: Place) -> SpokenForms:
    numerals = place.writing.numerals
    if len(digits) == 2:
        return _padded(digits, place) + unique(one_by_one(digits, place.writing)) * (
            numerals.longest_group == 1
        )
    years = numerals.year(int(digits))
    return years if years and not digits.endswith("00") else years + numerals.plain(int(digits))
