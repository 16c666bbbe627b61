"""The names of whole numbers, and the forms of them that agree with their context."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache

import regex
from num2words import num2words

from evalkit.text.regexes import compiled
from evalkit.text.tokens import SpokenForms, unique

MAX_CARDINAL_DIGITS = 15
ALONE = r"^⟦⟧$"
"""The cue for a number that is the whole text. As an answer, 1 must not be found in the article "eine"."""

Changes = tuple[tuple[str, str], ...]
"""Regular expressions, each with its replacements between commas."""


@cache
def cue_pattern(cue: str) -> regex.Pattern[str]:
    """Compile a cue: a pattern for a token between ⟦ and ⟧ in its text, where `⟦⟧` stands for any token."""
    return regex.compile(cue.replace("⟦⟧", "⟦[^⟧]*⟧"), regex.IGNORECASE)


def changed(names: SpokenForms, changes: Changes, keep: bool = False) -> SpokenForms:
    """Apply each change in turn. With `keep`, the changes are optional."""
    for pattern, replacements in changes:
        old = compiled(pattern)
        if any(map(old.search, names)):
            results = (old.sub(new, name) for new in replacements.split(", ") for name in names)
            names = unique((*names, *results) if keep else results)
    return names


@dataclass(frozen=True, kw_only=True, eq=False)
class Numerals:
    """How a language names numbers. A `kind` is "cardinal" or "ordinal"."""

    code: str
    """The language's code in num2words."""
    digits: tuple[str, ...]
    """Each way to name the ten digits one by one, with spaces between the names."""
    longest_group: int = 5
    """The most digits of a code or a telephone number that may be read together as one number."""
    paired: range = range(0)
    """The numbers that have another name as a year, such as "nineteen eighty-four"."""
    corrections: Changes = ()
    """Changes to the names that num2words gets wrong."""
    variants: Changes = ()
    """Optional changes to any name."""
    inflections: Mapping[str, Changes] = field(default_factory=dict)
    """The changes that give each form other than "plain", such as "feminine"."""
    agreement: tuple[tuple[str, str], ...] = ()
    """Cues, each with a pattern for the labels of the forms that it allows."""

    def names(self, value: int, kind: str = "cardinal", context: str = "", form: str = "") -> SpokenForms:
        """Name a number in the forms that `context` allows. `form` is one more pattern for their labels."""
        forms = _cached_forms(self, value, kind)
        if len(forms) > 1:
            demands = [labels for cue, labels in self.agreement if cue_pattern(cue).search(context)]
            for labels in map(compiled, (form, *demands)):
                forms = {label: one for label, one in forms.items() if labels.search(label)} or forms
        return unique(name for names in forms.values() for name in names)

    def form_of(self, value: int, name: str) -> str:
        """Return a pattern for the labels under which a cardinal has this name."""
        forms = _cached_forms(self, value, "cardinal")
        return "|".join(label for label, names in forms.items() if name in names and len(forms) > 1)

    def plain(self, value: int, kind: str = "cardinal") -> SpokenForms:
        """Name a number as in counting."""
        return next(iter(_cached_forms(self, value, kind).values()))

    def year(self, value: int) -> SpokenForms:
        """Return a number's names as a year, or nothing if those are its usual names."""
        return (self.name(value, "year"),) if value in self.paired else ()

    def name(self, value: int, kind: str) -> str:
        return compiled("[-, ]+").sub(" ", num2words(value, lang=self.code, to=kind)).lower()

    def forms(self, value: int, kind: str) -> dict[str, SpokenForms]:
        """Return a number's names under the label of each form, with the plain form first."""
        names = changed(changed((self.name(value, kind),), self.corrections), self.variants, keep=True)
        return {"plain": names} | {label: changed(names, one) for label, one in self.inflections.items()}


@lru_cache(maxsize=20_000)
def _cached_forms(numerals: Numerals, value: int, kind: str) -> dict[str, SpokenForms]:
    forms = numerals.forms(value, kind)
    return forms if len(set(forms.values())) > 1 else {"plain": next(iter(forms.values()))}
