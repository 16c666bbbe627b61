"""A language's data for spoken forms, and the filling of its templates at a place in a text."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import regex

from evalkit.text.forms.numerals import Changes, Numerals, changed, cue_pattern
from evalkit.text.tokens import MAX_READINGS, SpokenForms, Token, commonest_choices, interleaved, unique

CONTEXT_CHARACTERS = 40
MAX_MIXED_CHOICES = 12
"""A template with more readings may lose some, so those that keep to one style are moved forward."""
END = r"(?![\p{Latin}\p{Cyrillic}0-9])"
DECIMAL_POINT = ((",", "."),)
DECIMAL_COMMA = ((". '’", ","), *DECIMAL_POINT)

Match: TypeAlias = regex.Match[str]
WordRule: TypeAlias = tuple[str, Callable[[Match, Token | None], SpokenForms]]
"""A pattern, and a function that reads its match given the token before it, or returns nothing."""
Slot: TypeAlias = SpokenForms | Callable[["Place"], SpokenForms]
"""What fills a template's gap: readings, or a function that gives those which agree with the gap's place."""

_TEMPLATE_PART = regex.compile(
    r"\{(?P<slot>\w+)(?::(?P<form>[^}]*))?\}|\((?P<choices>[^)]*)\)|\[(?P<optional>[^]]*)\]|[^{(\[]+"
)


class Readings(NamedTuple):
    """The ways to read a token, commonest first."""

    right: SpokenForms
    wrong: SpokenForms = ()
    """The readings that the same characters would have as another class."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Writing:
    """How a language reads what is not written out in words. `docs/contributing.md` lists the keys."""

    locale: str
    """The locale in CLDR, which gives the names of months, units and currencies, and the rules of plurals."""
    numerals: Numerals
    separators: tuple[tuple[str, str], ...] = DECIMAL_POINT
    """The marks between thousands with the decimal mark. The first pair that fits a number is meant."""
    separators_vary: bool = False
    """Whether any pair that fits may be meant, because the custom differs between countries."""
    date_orders: tuple[str, ...] = ("dm",)
    templates: Mapping[str, SpokenForms]
    """Each class's readings, with `{slot}`, `{slot:form}`, `(one|other)` and `[optional]` parts."""
    corrections: Changes = ()
    """Changes to a filled template, for words that alter each other."""
    cues: Mapping[str, str]
    """The words around a token that show its class, for `numerals.cue_pattern`."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """Patterns for what a language writes onto its numbers, such as the ending of an ordinal."""
    units: Mapping[str, SpokenForms]
    """Names of units and currencies beyond CLDR's, as `singular/plural`. `{n}` places the number."""
    unit_spellings: Mapping[str, SpokenForms] = field(default_factory=dict)
    """The language's own ways to write the keys of `units` and of `units.CLDR_UNITS`."""
    cents: Mapping[str, SpokenForms] = field(default_factory=dict)
    scales: Mapping[str, SpokenForms] = field(default_factory=dict)
    other_plurals: str | None = None
    """A pattern for the forms of a number after which a unit may break the rule of plurals."""
    unit_endings: Changes = ()
    """The changes that give a unit's name in its other cases."""
    letters: Mapping[str, SpokenForms] = field(default_factory=dict)
    """The names of letters, where a capital alone does not give them all."""
    read_word: Callable[[str], SpokenForms]
    """Read a run of letters that is part of a code."""
    read_foreign_number: Callable[[str], SpokenForms] = lambda digits: ()
    """Read a number that stands beside Latin letters, as in "iPhone 15"."""
    word_rules: Sequence[WordRule]
    """The rules for whatever belongs to no class, in the order in which they are tried."""

    @cached_property
    def without_agreement(self) -> "Writing":
        """The same language as a careless reader has it, with any gender, case or counter."""
        return replace(self, numerals=replace(self.numerals, agreement=()))

    def mark(self, name: str) -> str:
        """Return one of `marks`, or a pattern that never matches."""
        return f"(?:{self.marks.get(name, '(?!)')})"


class Place(NamedTuple):
    """Some written characters, and the text on either side of them."""

    writing: Writing
    before: str
    written: str
    after: str
    form: str = ""
    """A pattern for the labels of the forms that a number may have here."""

    @classmethod
    def at(cls, writing: Writing, text: str, start: int, end: int) -> "Place":
        before = text[max(start - CONTEXT_CHARACTERS, 0) : start]
        return cls(writing, before, text[start:end], text[end : end + CONTEXT_CHARACTERS])

    @property
    def context(self) -> str:
        return f"{self.before}⟦{self.written}⟧{self.after}"

    def has(self, *cues: str) -> bool:
        """Return whether any of the named cues is here."""
        known = (self.writing.cues[cue] for cue in cues if cue in self.writing.cues)
        return any(cue_pattern(cue).search(self.context) for cue in known)

    def templates(self, *keys: str) -> SpokenForms:
        """Return the templates of the first key that the language has."""
        return next((self.writing.templates[key] for key in keys if key in self.writing.templates), ())

    def say(self, *keys: str, **slots: Slot) -> SpokenForms:
        """Fill the templates of the first key that the language has."""
        return self.fill(self.templates(*keys), slots)

    def fill(self, templates: Iterable[str], slots: Mapping[str, Slot]) -> SpokenForms:
        return merged(*(self._filled(template, slots) for template in templates))

    def _filled(self, template: str, slots: Mapping[str, Slot]) -> SpokenForms:
        parts = _parse(template)
        shown = [part.choices[0] for part in parts]
        options = []
        for index, part in enumerate(parts):
            slot = slots[part.slot] if part.slot else part.choices
            if callable(slot):
                before, after = "".join(shown[:index]), "".join(shown[index + 1 :])
                form = part.form or self.form
                slot = slot(Place(self.writing, self.before + before, "", after + self.after, form))
            options.append(slot)
        choices = commonest_choices(options, MAX_READINGS)
        if len(choices) > MAX_MIXED_CHOICES:
            choices = list(interleaved([choices, _in_one_style(parts, options)]))
        return changed(unique(map("".join, choices)), self.writing.corrections)


class _Part(NamedTuple):
    choices: tuple[str, ...]
    slot: str = ""
    form: str = ""


def _in_one_style(parts: Sequence[_Part], options: Sequence[SpokenForms]) -> list[tuple[str, ...]]:
    """Give every slot its first reading, then its second, and so on, as in "one twelve to one oh eight"."""
    ranked = [one if part.slot else one[:1] for part, one in zip(parts, options, strict=True)]
    return [tuple(one[min(i, len(one) - 1)] for one in ranked) for i in range(max(map(len, ranked)))]


@lru_cache(maxsize=10_000)
def _parse(template: str) -> list[_Part]:
    parts = []
    for part in _TEMPLATE_PART.finditer(template):
        if part["slot"]:
            parts.append(_Part(("0",), part["slot"], part["form"] or ""))
        elif part["optional"]:
            parts.append(_Part(("", *part["optional"].split("|"))))
        else:
            parts.append(_Part(tuple((part["choices"] or part[0]).split("|"))))
    return parts


def merged(*choices: SpokenForms) -> SpokenForms:
    """Merge lists of readings, so that each gives one before any gives a second, and keep the commonest."""
    return interleaved(choices)[:MAX_READINGS]


def named(*values: int, kind: str = "cardinal") -> Callable[[Place], SpokenForms]:
    """Return a slot for a number, or for any one of several."""

    def names(place: Place) -> SpokenForms:
        contexts = ((value, place._replace(written=place.written or str(value)).context) for value in values)
        return merged(*(place.writing.numerals.names(n, kind, text, place.form) for n, text in contexts))

    return names


def one_of(entries: Iterable[str]) -> str:
    """Return a pattern that matches the longest of the entries."""
    return "|".join(map(regex.escape, sorted(entries, key=len, reverse=True))) or "(?!)"
