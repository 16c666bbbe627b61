"""Naming an option in an error as the caller wrote it.

Every layer writes its errors with the command line's flags: `Use --device cpu.` A front end says how it
spells each option, and the flags in an error that passes through it are reworded: `Use device="cpu".`
A value follows its flag if it is in double quotes or within the option's bounds.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal, NamedTuple, ParamSpec, TypeVar

from evalkit.errors import EvalkitError
from evalkit.options import COLLECTING, JUDGING
from evalkit.schema import Option, Options

P = ParamSpec("P")
T = TypeVar("T")
Style = Literal["flag", "ini", "key", "keyword"]

_COMMAND = r"\bevalkit [a-z]+ (?:[^`)\n.]|\.(?=\S))*"
"""The flags in a suggested command, up to the end of its sentence, stay flags."""
_MENTION = rf"""{_COMMAND}|(?<![\w/'"=-])(--[a-z][a-z0-9-]*)(?: ("[^"]*"|\w+(?:[.:-]\w+)*))?"""


class Spelling(NamedTuple):
    option: Option
    name: str
    style: Style

    def text(self, value: str | None = None) -> str:
        """The option alone, or set to a value."""
        if self.style in ("flag", "ini"):
            return (
                self.name if value is None else self.name + (" " if self.style == "flag" else " = ") + value
            )
        if self.option.kind is bool:
            value = str(not self.option.default)
            value = value.lower() if self.style == "key" else value
        if value is None:
            return f"`{self.name}`"
        if self.style == "key":
            return f"`{self.name}: {value}`"
        is_bare_text = self.option.kind is str and not value.startswith('"')
        return f'{self.name}="{value}"' if is_bare_text else f"{self.name}={value}"


def as_names(options: Iterable[Option], written: Iterable[str], style: Style = "keyword") -> list[Spelling]:
    """Each option by the name or alias that is among `written`, or else by its name."""
    used = set(written)
    return [Spelling(one, next((n for n in one.names if n in used), one.name), style) for one in options]


def as_flags(options: Iterable[Option], arguments: Sequence[str], prefix: str = "--") -> list[Spelling]:
    """Each option by the flag that is among `arguments`, or else by its usual one."""
    typed = {argument.partition("=")[0] for argument in arguments}
    return [
        Spelling(one, min(one.flags(prefix), key=lambda flag: flag not in typed), "flag") for one in options
    ]


def reword(message: str, spellings: Iterable[Spelling]) -> tuple[str, list[Spelling]]:
    """The message in these spellings, and those that it used. Of two for one option, the later stands."""
    by_flag = {flag: spelling for spelling in spellings for flag in spelling.option.flags()}
    used = []

    def replacement(match: re.Match[str]) -> str:
        flag, word = match.groups()
        if flag not in by_flag:
            return match[0]
        used.append(spelling := by_flag[flag])
        if word and _is_value(word, spelling.option):
            return spelling.text(word)
        return spelling.text() + match[0].removeprefix(flag)

    return re.sub(_MENTION, replacement, message), used


def _is_value(word: str, option: Option) -> bool:
    if word.startswith('"'):
        return option.kind is not bool
    try:
        return option.bounds is not None and option.bounds.allows(option.kind(word))
    except ValueError:
        return False


@contextmanager
def spelled(spellings: Iterable[Spelling], *, alone: bool = False) -> Iterator[None]:
    """Reword an error from the block. These override an inner block's spellings: all of them if `alone`."""
    try:
        yield
    except EvalkitError as error:
        message, inner = vars(error).get("_spelled", (str(error), []))
        every = [*([] if alone else inner), *spellings]
        vars(error)["_spelled"] = message, every
        error.args = (reword(message, every)[0],)
        raise


def takes(*declared: Option) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a public Python function: resolve aliases, check keywords, and name keywords in its errors."""
    options = Options(*declared)

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        parameters = inspect.signature(function).parameters.values()
        explicit = {one.name: one.default for one in parameters if one.kind is not one.VAR_KEYWORD}
        further = [name for name in options.spellings() if name not in explicit]
        own = [  # A list such as `faults` has a repeatable flag in the singular.
            Option(name, bool if default is False else str, default, aliases=(name.removesuffix("s"),))
            for name, default in explicit.items()
        ]

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> T:
            if unknown := [name for name in keywords if name not in (*explicit, *further)]:
                listed = f" The further options are {', '.join(sorted(further))}." * bool(further)
                raise TypeError(f"{function.__name__}() has no option {unknown[0]!r}.{listed}")
            with spelled(as_names([*own, *COLLECTING, *JUDGING, *options], keywords)):
                named = options.without_aliases(keywords)
                options.check(named)
                return function(*arguments, **named)

        if further:
            checked.__doc__ = f"{inspect.getdoc(function)}\n\nFurther options: {', '.join(further)}."
        vars(checked)["_options"] = options
        return checked

    return decorate
