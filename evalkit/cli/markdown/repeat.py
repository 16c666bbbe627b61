"""The command that is running, written so that anyone can run it again."""

import json
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import typer

from evalkit.endpoints.address import parse_address
from evalkit.endpoints.loading import names_function
from evalkit.options import COLLECTING
from evalkit.reporting.commands import command
from evalkit.reporting.markdown.document import Repeat
from evalkit.secrets import KEY_VARIABLE, api_key, blank_fields, blank_message
from evalkit.waveforms.runs import is_endpoint

RESUMING = ("out", "resend_errors")
"""With these it would find its work done, and send nothing."""


def repeat_of(context: typer.Context, seed: int | None = None) -> Repeat:
    """`seed` is the one that the command drew, if it did."""
    given = {name: value for name, value in context.params.items() if name not in RESUMING}
    if seed is not None:
        given["seed"] = seed
    values = {name: _published(name, value, context.info_name) for name, value in given.items()}
    notes = []
    if values != given:
        notes.append(
            "Credentials, and the query of an endpoint, are left out. Put back what the server needs."
        )
    if given.get("endpoint") and api_key():
        notes.append(f"The API key is read from {KEY_VARIABLE}.")
    if not values.get("side"):
        return Repeat(_line(context, values), notes)
    names = (f"{Path(context.params['out'])}-{number}" for number in count(2))
    out = next(name for name in names if not Path(name).exists())
    first, second = (_line(context, values | {"side": side, "out": out}) for side in "ab")
    other = "Only the options of the side that was collected last are known. Change what sets the two apart."
    return Repeat(f"{first}\n{second}", ["Restart the server between the two.", other, *notes])


def _published(name: str, value: Any, within: str | None) -> Any:
    """The value itself where it holds no secret."""
    if isinstance(value, list | tuple):
        return type(value)(_published(name, one, within) for one in value)
    if not isinstance(value, str):
        return value
    if name == "endpoint" or (name == "sources" and within != "judge" and is_endpoint(value)):
        has_secret = not names_function(value) and any(mark in value for mark in "@?#")
        return parse_address(value).root if has_secret else value
    if name in ("tags", "extra_body"):
        pair = COLLECTING[name].read_pairs([value])
        ((key, safe),) = blank_fields(pair).items()
        return value if safe == pair[key] else f"{key}={safe if isinstance(safe, str) else json.dumps(safe)}"
    return blank_message(value) if name == "system_prompt" else value


def _line(context: typer.Context, values: Mapping[str, Any]) -> str:
    arguments: list[str] = []
    flags: list[str] = []
    for parameter in context.command.params:
        value = values.get(parameter.name or "")
        if parameter.param_type_name == "argument":
            arguments += _each(value)
        elif value != parameter.default:
            flag = parameter.opts[0]
            flags += [flag] if value is True else [word for one in _each(value) for word in (flag, one)]
    is_like_a_flag = any(argument.startswith("-") for argument in arguments)
    words = [*flags, "--", *arguments] if is_like_a_flag else [*arguments, *flags]
    return command("evalkit", str(context.info_name), *words)


def _each(value: Any) -> Iterator[str]:
    return map(str, value if isinstance(value, list | tuple) else [] if value is None else [value])
