"""A command's flags, made from the declared options, and the arguments that several commands share.

A parameter annotated with an Option becomes its flag. One annotated with a set of Options becomes a flag
for each, and receives their values by name.
"""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from evalkit import options
from evalkit.errors import Mention, spelling_options
from evalkit.schema import Option, Options

if TYPE_CHECKING:
    from evalkit.records import Rate, VerdictRate

Values = dict[str, Any]

Endpoint = Annotated[str, options.ENDPOINT.but(default=...)]
JudgingFlags = Annotated[Values, options.JUDGING]
LoadingFlags = Annotated[Values, options.LOADING]
LimitFlags = Annotated[Values, options.GATING]
By = Annotated[str | None, options.BY]
Start = Annotated[str | None, options.START]
MaxErrors = Annotated[float, options.MAX_ERRORS]
On = Annotated["Rate | None", options.ON]
VerdictOn = Annotated["VerdictRate | None", options.VERDICT_ON]

SuiteName = Annotated[
    str,
    typer.Argument(
        metavar="SUITE",
        help="A suite file, seed-tts-eval's meta.lst, or london, one-word, minimal-pairs, numbers, hard, "
        "sentences, seams or omni. one-word and sentences also come in de, es, fr, it, ja, ko, pt, ru and "
        "zh, as in one-word-de.",
    ),
]
Out = Annotated[
    Path | None,
    typer.Option("--out", metavar="RUN", help="The run folder. By default a new one in reports/."),
]
BuildsOut = Annotated[
    Path | None,
    typer.Option(
        "--out", metavar="FOLDER", help="Where to keep a run folder for each build. Name it again to resume."
    ),
]
Html = Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Also write it as an HTML page.")]


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command for typer. Values are checked against their bounds before it starts."""
    declared: dict[str, Option | Options] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        mark = next(reversed(get_args(parameter.annotation)), None)
        if isinstance(mark, Option | Options):
            declared[name] = mark
            parameters += map(_parameter, _each(mark))
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
    every = [option for mark in declared.values() for option in _each(mark)]

    def call(**parsed: Any) -> None:
        with spelling_options(Mention.flag):
            values = {option.name: _value(option, parsed.pop(option.name)) for option in every}
            command(**parsed, **{name: _share_of(mark, values) for name, mark in declared.items()})

    call.__doc__ = command.__doc__
    vars(call)["__signature__"] = inspect.Signature(parameters)
    return call


def _each(mark: Option | Options) -> Options:
    return Options(mark) if isinstance(mark, Option) else mark


def _share_of(mark: Option | Options, values: Mapping[str, Any]) -> Any:
    return values[mark.name] if isinstance(mark, Option) else mark.pick(values)


def _parameter(option: Option) -> inspect.Parameter:
    forms: dict[type, tuple[Any, Any]] = {bool: (bool, False), dict: (list[str], None)}
    kind, default = forms.get(option.kind, (option.kind, option.default))
    flag = typer.Option(
        default,
        option.flag,
        metavar=option.metavar,
        help=option.description,
        rich_help_panel=option.group,
    )
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=flag, annotation=kind)


def _value(option: Option, parsed: Any) -> Any:
    if option.kind is bool:
        return parsed != option.default
    value = option.read_pairs(parsed or ()) if option.kind is dict else parsed
    option.check(value)
    return value
