"""The English names of numbers."""

import regex

from evalkit.text.forms.numerals import Numerals, changed
from evalkit.text.tokens import SpokenForms, unique


class _EnglishNumerals(Numerals):
    def forms(self, value: int, kind: str) -> dict[str, SpokenForms]:
        """Name a number with no "and", each or the last, and also in hundreds, as in "twelve hundred"."""
        names = [self.name(value, kind)]
        if kind == "cardinal" and 1000 < value < 10_000 and value % 1000 >= 100:
            rest = f" and {self.name(value % 100, kind)}" if value % 100 else ""
            names.append(f"{self.name(value // 100, kind)} hundred{rest}")
        dropped = (" and ", "(?!)", " and (?=.* and )")
        both = unique(regex.sub(pattern, " ", name) for name in names for pattern in dropped)
        return {"plain": changed(both, self.variants, keep=True)}

    def year(self, value: int) -> SpokenForms:
        """Read a number in pairs of digits, like a year or a room number."""
        if value not in self.paired or value % 1000 == 0 or (value < 1000 and value % 100 == 0):
            return ()
        head, tail = self.plain(value // 100)[0], self.plain(value % 100)[0]
        pairs = f"{head} {'hundred' if value % 100 == 0 else f'oh {tail}' if value % 100 < 10 else tail}"
        if 2000 < value < 2010:
            return (*self.plain(value), pairs)
        if 1100 < value < 2000 and value % 100:
            return pairs, f"{head} hundred and {tail}", f"{head} hundred {tail}"
        return (pairs, *self.plain(value)) if 2010 <= value < 2100 else (pairs,)


NUMERALS = _EnglishNumerals(
    code="en",
    digits=tuple(f"{zero} one two three four five six seven eight nine" for zero in ("zero", "oh")),
    longest_group=2,
    paired=range(101, 10_000),
    variants=((r"^one (?=\w+th$)", ""), (r"^one (?=\w)", "a ")),
)

_ONES = "|".join(NUMERALS.name(value, kind) for value in range(1, 10) for kind in ("cardinal", "ordinal"))
_TENS = "|".join(NUMERALS.name(value, "cardinal") for value in range(20, 100, 10))
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion)\b"
_COUNT = rf"\b(?:{_ONES}|{_TENS}|zero|ten|eleven|twelve|\w+teen|[0-9]+)\b"
INSIDE_NUMBER = (
    rf"(?<=\b(?:{_TENS}))[ -](?:{_ONES})\b|(?<={_COUNT}|{_SCALE})[ -]{_SCALE}"
    rf"|(?<={_SCALE})(?: and)? {_COUNT}|(?<={_SCALE} and|{_COUNT} point|negative) {_COUNT}"
    rf"|(?<={_COUNT}) point {_COUNT}"
)
