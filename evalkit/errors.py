"""The failures that evalkit explains to its user. Each message names the cause and the fix."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from evalkit.secrets import blank_message


@dataclass(frozen=True)
class Mention:
    """An option that an error names, with the value that it suggests, if any. A switch's value is a bool."""

    name: str
    """The option's Python keyword."""
    value: str | int | bool | None = None
    singular: str | None = None
    """The name of its flag, if that is repeated for each item."""
    spelling: str | None = None
    """How the caller's front end writes it. By default it is written as on the command line."""

    def flag(self, prefix: str = "--") -> str:
        """Write the option as a flag, with its value."""
        flag = (
            prefix + ("no-" if self.value is False else "") + (self.singular or self.name).replace("_", "-")
        )
        return flag if isinstance(self.value, bool | None) else f"{flag} {shlex.quote(str(self.value))}"

    def __str__(self) -> str:
        return self.spelling or self.flag()


Spelling = Callable[[Mention], str | None]
"""How a front end writes an option. None leaves it as it is."""


class EvalkitError(Exception):
    """The base class. The command line prints the message alone, and exits with `exit_status`.

    The message is given in parts: texts, the options that it mentions, and other errors whose message it
    includes. A front end can then name each option as its own users write it.
    """

    exit_status = 3

    def __init__(self, *parts: str | Mention | Exception) -> None:
        self.parts: list[str | Mention] = []
        for part in parts:
            if isinstance(part, EvalkitError):
                self.parts += part.parts
            else:
                self.parts.append(part if isinstance(part, Mention) else blank_message(str(part)))
        super().__init__("".join(map(str, self.parts)))

    @property
    def mentions(self) -> list[Mention]:
        return [part for part in self.parts if isinstance(part, Mention)]

    def spell(self, write: Spelling) -> None:
        """Write the options in the message as a front end does."""
        self.parts = [
            replace(part, spelling=write(part) or part.spelling) if isinstance(part, Mention) else part
            for part in self.parts
        ]
        self.args = ("".join(map(str, self.parts)),)

    def settle(self, prefix: str = "") -> None:
        """Make the message plain text, after `prefix`, so that no outer front end spells it again."""
        self.parts = [message := prefix + str(self)]
        self.args = (message,)


class InputError(EvalkitError):
    """Bad usage, or a suite, manifest, run folder or setting that cannot be used."""

    exit_status = 2


class EndpointError(EvalkitError):
    """The server cannot be reached, or refuses every request."""


class ModelError(EvalkitError):
    """A model, a voice or espeak-ng cannot be had."""


class UndecidedError(EvalkitError):
    """A gate has too little evidence either to pass or to fail."""


@contextmanager
def spelling_options(write: Spelling) -> Iterator[None]:
    """Spell the options of an error that leaves the block. An outer block has the last word."""
    try:
        yield
    except EvalkitError as error:
        error.spell(write)
        raise


def listed(mentions: Iterable[Mention], separator: str = ", ") -> list[str | Mention]:
    """Return the parts of a message that list these options."""
    parts: list[str | Mention] = []
    for mention in mentions:
        parts += [separator, mention]
    return parts[1:]
