"""Write the commands and options of docs/commands.md from their declarations.

python tools/make_reference.py
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

from evalkit.cli import build_app
from evalkit.nightly.config import SHARED_KEYS
from evalkit.pytest_plugin.options import OPTIONS as PYTEST_OPTIONS
from evalkit.pytest_plugin.options import PREFIX as PYTEST_PREFIX
from evalkit.schema import Option

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
MARK = "<!-- tools/make_reference.py writes the rest, from the declarations. -->\n"

Row = tuple[str, str]


def table(heading: str, rows: Iterable[Row]) -> Iterator[str]:
    yield from (f"| {heading} | meaning |", "|---|---|")
    for row in rows:
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
    yield ""


def option_row(name: str, metavar: str | None, meaning: str, default: object) -> Row:
    """Return an option's usage and its meaning, which ends with the default if that is a number or a text."""
    if isinstance(default, int | float | str) and not isinstance(default, bool):
        meaning += f" Default: {str(default).removesuffix('.0')}."
    return f"`{name} {metavar}`" if metavar else f"`{name}`", meaning


def command_lines(name: str, command: Any) -> Iterator[str]:
    """Describe a command: its usage, its arguments, and a table for each group of options in its --help."""
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    usage = " ".join(["evalkit", name, *(one.metavar for one in arguments), "[OPTIONS]"])
    yield from (f"### {name}", "", command.help, "", "```text", usage, "```", "")
    if described := [(f"`{one.metavar}`", one.help) for one in arguments if one.help]:
        yield from table("argument", described)
    groups: dict[str, list[Row]] = {"option": []}
    for one in command.params:
        if one not in arguments:
            heading = f"option: {one.rich_help_panel.lower()}" if one.rich_help_panel else "option"
            groups.setdefault(heading, []).append(option_row(one.opts[0], one.metavar, one.help, one.default))
    for heading, rows in groups.items():
        yield from table(heading, rows)


def lines() -> Iterator[str]:
    commands = typer.main.get_command(build_app()).commands
    yield from ("", "## Commands", "")
    yield from table("command", [(f"[`{name}`](#{name})", one.short_help) for name, one in commands.items()])
    for name, command in commands.items():
        yield from command_lines(name, command)

    yield from ("## Options of pytest", "", "[Gate in pytest](pytest.md#options) says how to set these.", "")
    flags = (
        option_row(one.mention.flag(PYTEST_PREFIX), one.metavar, one.description, one.default)
        for one in PYTEST_OPTIONS
    )
    yield from table("option", flags)

    yield from ("## Keys of the nightly config", "")
    yield from ("A nightly config takes these keys in addition to [its own](nightly.md#the-config).", "")
    shared = SHARED_KEYS.without("wait")  # The nightly job has its own default for it.
    keys = (option_row(f"{one.name}:", nightly_value(one), one.description, one.default) for one in shared)
    yield from table("key", keys)


def nightly_value(option: Option) -> str:
    """Return a placeholder for a key's value in YAML. A switch gets the value that changes its default."""
    if option.kind is bool:
        return str(not option.default).lower()
    return "{" + option.metavar.replace("=", ": ") + "}" if option.kind is dict else option.metavar


def page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + "\n".join(lines())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
