"""The names of months and weekdays, from CLDR, and the ways in which they are written."""

from collections.abc import Mapping
from functools import cache

import regex

_IN_LETTERS = regex.compile(r"[\p{Latin}\p{Cyrillic}-]+")


@cache
def month_names(locale: str) -> tuple[str, ...]:
    from babel.dates import get_month_names

    return tuple(get_month_names(locale=locale)[month].lower() for month in range(1, 13))


@cache
def month_spellings(locale: str) -> dict[str, str]:
    """Map each way to write a month, in lower case, to its name."""
    from babel.dates import get_month_names

    return _spellings(get_month_names(locale=locale), get_month_names("abbreviated", locale=locale))


@cache
def weekday_spellings(locale: str) -> dict[str, str]:
    """Map each way to write a weekday, in lower case, to its name."""
    from babel.dates import get_day_names

    return _spellings(get_day_names(locale=locale), get_day_names("abbreviated", locale=locale))


def _spellings(names: Mapping[int, str], abbreviations: Mapping[int, str]) -> dict[str, str]:
    """Accept a name, its abbreviation, and its first three or four letters, as in "Sept"."""
    return {
        spelling.lower().rstrip("."): name.lower().replace("-", " ")
        for key, name in names.items()
        if _IN_LETTERS.fullmatch(name)
        for spelling in (name[:3], name[:4], abbreviations[key], name)
    }
