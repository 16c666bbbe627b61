"""Write the options and commands of docs/commands.md from their declarations.

python tools/make_reference.py
"""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import typer

from evalkit import options
from evalkit.cli import build_app
from evalkit.nightly.config import SHARED_KEYS
from evalkit.pytest_plugin.options import OPTIONS as PYTEST_OPTIONS
from evalkit.schema import Group, Option

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
MARK = "<!-- tools/make_reference.py writes the rest, from the declarations. -->\n"
FRONT_ENDS = {
    "Beside [its own keys](nightly.md#the-config), the nightly config": SHARED_KEYS,
    "Beside `require` and `out`, pytest": PYTEST_OPTIONS,
}


def declared() -> dict[str, list[Option]]:
    """By heading. Only Python has `progress`."""
    groups = [own for own in Group.__subclasses__() if own.__module__ == options.__name__]
    found = {own.heading: [one for one in own.options() if one.name != "progress"] for own in groups}
    found[options.Collecting.heading].insert(0, options.ENDPOINT)
    return found


def entry(flags: Collection[str], metavar: str | None, meaning: str, default: object) -> str:
    usage = " or ".join(f"`{' '.join(filter(None, (flag, metavar)))}`" for flag in flags)
    shown = isinstance(default, int | float | str) and not isinstance(default, bool)
    return f"- {usage}: {meaning}" + f" Default: {str(default).removesuffix('.0')}." * shown


def named(flags: Collection[str]) -> str:
    return ", ".join(f"`{flag}`" for flag in flags)


def groups_taken(flags: Collection[tuple[str | None, str]]) -> str:
    """From headings and flags. Each group is given by its name, or by its flags where that is shorter."""
    parts = []
    for heading, group in declared().items():
        taken = [own.flag for own in group if (heading, own.flag) in flags]
        left = [own.flag for own in group if own.flag not in taken]
        link = f"[{heading}](#{heading.lower().replace(' ', '-')})"
        if len(taken) > len(left) + 1:
            parts.append(link + f" without {named(left)}" * bool(left))
        elif taken:
            parts.append(named(taken))
    return "; ".join(parts)


def command_lines(name: str, command: Any, described: dict[tuple[str, str], str]) -> Iterator[str]:
    """`described` has the command that first had each flag and help, which later ones refer to."""
    arguments = [own for own in command.params if own.param_type_name == "argument"]
    usage = " ".join(["evalkit", name, *(own.metavar for own in arguments)])
    shared = {(own.flag, own.description) for group in declared().values() for own in group}
    taken, entries, borrowed = [], [], {}
    for own in (own for own in command.params if own not in arguments):
        if (key := (own.opts[0], own.help)) in shared and own.rich_help_panel:
            taken.append((own.rich_help_panel, own.opts[0]))
        elif described.setdefault(key, name) == name:
            entries.append(entry(own.opts, own.metavar, own.help, own.default))
        else:
            borrowed.setdefault(described[key], []).append(own.opts[0])
    entries += [f"- As for [{other}](#{other}): {named(flags)}." for other, flags in borrowed.items()]
    entries += [f"- Also: {groups_taken(taken)}."] * bool(taken)
    yield from (f"### {name}", "", f"`{usage}`. {command.help.splitlines()[0]}", "", *entries, "")


def lines() -> Iterator[str]:
    yield ""
    for front_end, own in FRONT_ENDS.items():
        yield from (f"{front_end} takes {groups_taken([(one.group, one.flag) for one in own])}.", "")
    for heading, group in declared().items():
        entries = (entry([own.flag], own.metavar, own.description, own.default) for own in group)
        yield from (f"### {heading}", "", *entries, "")
    yield from ("## Commands", "")
    described: dict[tuple[str, str], str] = {}
    for name, command in typer.main.get_command(build_app()).commands.items():
        yield from command_lines(name, command, described)


def page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
