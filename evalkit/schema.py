"""What an option is: its type, default, bounds and flag. The options themselves are in `options`."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Real
from pathlib import Path
from types import UnionType
from typing import Any, ClassVar, NamedTuple, get_args, get_origin

from evalkit.errors import InputError, Mention


class Bounds(NamedTuple):
    """The values that an option takes: numbers in a range, or texts that match a pattern."""

    wording: str
    """Completes "must be ..."."""
    low: float = -math.inf
    high: float = math.inf
    pattern: str | None = None
    advice: str = ""

    def allows(self, value: Any) -> bool:
        try:
            return bool(re.fullmatch(self.pattern, value) if self.pattern else self.low <= value <= self.high)
        except TypeError:
            return False


def at_least(low: float) -> Bounds:
    """Return bounds that allow any finite number from `low` up."""
    return Bounds(f"{low:g} or more", low, math.nextafter(math.inf, 0))


def seconds(low: float) -> Bounds:
    """Return bounds for a length of time, up to 31 years. Sockets and locks refuse much longer timeouts."""
    return Bounds(f"from {low:g} to 1e9", low, 1e9)


def one_of(*choices: str) -> Bounds:
    wording = " or ".join(choices) if len(choices) == 2 else f"one of {', '.join(choices)}"
    return Bounds(wording, pattern="|".join(map(re.escape, choices)))


SHARE = Bounds("from 0 to 1", 0, 1, advice="Write 5% as 0.05.")
PART = Bounds("from 0 to below 1", 0, math.nextafter(1, 0), advice=SHARE.advice)
OPEN_SHARE = Bounds("above 0 and below 1", math.nextafter(0, 1), math.nextafter(1, 0), advice=SHARE.advice)


@dataclass(frozen=True)
class Option:
    name: str
    """The Python keyword, and the nightly config's key."""
    annotation: Any
    default: Any = None
    metavar: str | None = None
    help: str = ""
    bounds: Bounds | None = None
    singular: str | None = None
    """The flag's name, where it is repeated for each item."""
    may_be_path: bool = False
    """Whether its text is taken as a path when a file or folder of that name exists."""
    group: str | None = None
    """The heading in `--help`."""

    @property
    def kind(self) -> type:
        """Return the type that its flag takes: bool, int, float, Path, str, or dict for KEY=VALUE pairs."""
        members = get_args(self.annotation) if isinstance(self.annotation, UnionType) else [self.annotation]
        if any(get_origin(member) is Mapping for member in members):
            return dict
        return next((kind for kind in (bool, int, float, Path) if kind in members), str)

    @property
    def holds_json(self) -> bool:
        """Tell whether the values of its KEY=VALUE pairs are read as JSON, and not as plain text."""
        return Any in get_args(self.annotation)

    @property
    def holds_numbers(self) -> bool:
        """Tell whether the values of its KEY=VALUE pairs are numbers."""
        return get_args(self.annotation) == (str, float)

    @property
    def mention(self) -> Mention:
        """Name the option for an error message. A switch is named by the value that changes its default."""
        return Mention(self.name, not self.default if self.kind is bool else None, self.singular)

    @property
    def flag(self) -> str:
        return self.mention.flag()

    @property
    def description(self) -> str:
        """Return its help text, followed by the values that it takes."""
        choices = f" Takes {self.bounds.wording}." if self.bounds and self.bounds.pattern else ""
        return self.help + choices + " Repeatable." * (self.kind is dict)

    def but(self, **changes: Any) -> "Option":
        return replace(self, **changes)

    def check(self, value: Any) -> None:
        if self.bounds and not (value is None and self.default is None) and not self.bounds.allows(value):
            rule = f" must be {self.bounds.wording}, not {value!r}. {self.bounds.advice}"
            raise InputError(self.mention, rule.rstrip())
        if self.holds_numbers:
            self._check_numbers(value)

    def _check_numbers(self, pairs: Any) -> None:
        if not (isinstance(pairs, Mapping) and all(isinstance(key, str) for key in pairs)):
            raise InputError(self.mention, f" takes a mapping from names to numbers, not {pairs!r}.")
        for key, value in pairs.items():
            if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
                raise InputError(
                    self.mention, f" needs a number such as 0.5 for {key}, with no unit, not {value!r}."
                )

    def read_pairs(self, written: Iterable[str]) -> dict[str, Any]:
        """Parse KEY=VALUE texts. Where the option holds JSON or numbers, each valid one is decoded."""
        pairs: dict[str, Any] = {}
        for pair in written:
            key, equals, value = (part.strip() for part in pair.partition("="))
            if not key or not equals:
                raise InputError(self.mention, f" takes {self.metavar}, not {pair!r}.")
            if pairs.setdefault(key, value) != value:
                raise InputError(
                    self.mention, f" gives {key} as both {pairs[key]!r} and {value!r}. Keep one."
                )
        for key in pairs if self.holds_json or self.holds_numbers else ():
            with suppress(ValueError):
                pairs[key] = (json.loads if self.holds_json else float)(pairs[key])
        return pairs


class Options:
    """A set of options, in order. If two have the same name, the later one replaces the earlier."""

    def __init__(self, *options: Option) -> None:
        self._by_name = {option.name: option for option in options}

    def __iter__(self) -> Iterator[Option]:
        return iter(self._by_name.values())

    def __getitem__(self, name: str) -> Option:
        return self._by_name[name]

    def only(self, *names: str) -> "Options":
        return Options(*(self[name] for name in names))

    def without(self, *names: str) -> "Options":
        dropped = [self[name] for name in names]
        return Options(*(option for option in self if option not in dropped))

    def but(self, name: str, **changes: Any) -> "Options":
        return Options(*self, self[name].but(**changes))

    def by_name(self) -> Mapping[str, Option]:
        return self._by_name

    def pick(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the entries of `values` that belong to these options."""
        return {name: value for name, value in values.items() if name in self._by_name}

    def check(self, values: Mapping[str, Any]) -> None:
        for name, value in self.pick(values).items():
            self[name].check(value)


def option(default: Any, metavar: str | None, help_: str, bounds: Bounds | None = None, **more: Any) -> Any:
    """Declare a field of a Group. `more` are further fields of Option."""
    metadata = {"option": {"default": default, "metavar": metavar, "help": help_, "bounds": bounds, **more}}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Group:
    """Options that go together, as the fields of a dataclass. An instance holds values within bounds."""

    heading: ClassVar[str]

    def __post_init__(self) -> None:
        self.options().check(vars(self))

    @classmethod
    @cache
    def options(cls) -> Options:
        declared = [one for one in fields(cls) if one.metadata]
        return Options(
            *(Option(one.name, one.type, group=cls.heading, **one.metadata["option"]) for one in declared)
        )
