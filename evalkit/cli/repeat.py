"""The command that is running, written so that anyone can run it again."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import typer

from evalkit.cli.result import was_typed
from evalkit.endpoints.address import parse_address
from evalkit.endpoints.loading import names_function
from evalkit.options import COLLECTING, START
from evalkit.reporting.commands import evalkit_command
from evalkit.reporting.document import Command, Paragraph, Section
from evalkit.secrets import KEY_VARIABLE, api_key, blank_fields, blank_message
from evalkit.waveforms.runs import is_endpoint
from evalkit.workflows.builds.build_list import PLACEHOLDER

FOLDER_METAVARS = ("RUN", "FOLDER")


def repeat_section(context: typer.Context, drawn_seed: int | None) -> Section:
    """Write the running command without its secrets, and with notes on what to know before running it."""
    resuming = _resuming_options(context)
    given = {name: value for name, value in context.params.items() if name not in resuming}
    if drawn_seed is not None:
        given["seed"] = drawn_seed
    values = {name: _without_secrets(name, value, context.info_name) for name, value in given.items()}
    notes = []
    if values != given:
        notes.append(
            "Credentials, and the query of an endpoint, are left out. Put back what the server needs."
        )
    if given.get("start"):
        values["start"] = START.metavar
        notes.append(f"The command that starts a build may hold secrets. Put it in place of {START.metavar}.")
    if (given.get("endpoint") or given.get("endpoints")) and api_key():
        notes.append(f"The API key is read from {KEY_VARIABLE}.")
    lines = [_command_line(context, values)]
    if values.get("side"):
        names = (f"{Path(context.params['out'])}-{number}" for number in count(2))
        out = next(name for name in names if not Path(name).exists())
        lines = [_command_line(context, values | {"side": side, "out": out}) for side in "ab"]
        notes[:0] = [
            "Restart the server between the two.",
            "Only the options of the side that was collected last are known. Change what sets the two apart.",
        ]
    return Section("To repeat", [Command("\n".join(lines)), *map(Paragraph, notes)])


def _resuming_options(context: typer.Context) -> set[str]:
    """Name the options with which the command would find its work done, and send nothing."""
    metavars = {parameter.name: parameter.metavar for parameter in context.command.params}
    return {"resend_errors", "out"} if metavars.get("out") in FOLDER_METAVARS else {"resend_errors"}


def _without_secrets(name: str, value: Any, command_name: str | None) -> Any:
    """Return an option's value with its secrets taken out."""
    if isinstance(value, list | tuple):
        return type(value)(_without_secrets(name, one, command_name) for one in value)
    if not isinstance(value, str):
        return value
    if name in ("endpoint", "endpoints") and PLACEHOLDER in value:  # It is no valid URL yet.
        return blank_message(value)
    if name in ("endpoint", "endpoints") or (
        name == "sources" and command_name != "judge" and is_endpoint(value)
    ):
        has_secret = not names_function(value) and any(mark in value for mark in "@?#")
        return parse_address(value).root if has_secret else value
    if name in ("tags", "extra_body"):
        pair = COLLECTING[name].read_pairs([value])
        ((key, safe),) = blank_fields(pair).items()
        return value if safe == pair[key] else f"{key}={safe if isinstance(safe, str) else json.dumps(safe)}"
    return blank_message(value) if name in ("system_prompt", "vary", "builds") else value


def _command_line(context: typer.Context, values: Mapping[str, Any]) -> str:
    arguments: list[str] = []
    flags: list[str] = []
    for parameter in context.command.params:
        value = values.get(parameter.name or "")
        if parameter.param_type_name == "argument":
            arguments += _each(value)
        elif value != parameter.default or was_typed(context, parameter.name or ""):
            flag = parameter.opts[0]
            flags += [flag] if value is True else [word for one in _each(value) for word in (flag, one)]
    return evalkit_command(str(context.info_name), arguments, flags)


def _each(value: Any) -> Iterator[str]:
    return map(str, value if isinstance(value, list | tuple) else [] if value is None else [value])
