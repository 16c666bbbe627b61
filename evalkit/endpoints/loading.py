"""A Python function named on the command line, as `python:MODULE:FUNCTION` or `python:FILE.py:FUNCTION`."""

import re
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.secrets import blank_message

_SPEC = re.compile(r"python:(?P<source>[^@]+):(?P<name>[^\W\d][\w.]*)")
"""No URL has this form: `python:8091` is a host and a port."""


def names_function(endpoint: str) -> bool:
    return _SPEC.fullmatch(endpoint) is not None


def name_of(function: Callable[..., Any]) -> str:
    """The function in the form that `load_function` takes."""
    while isinstance(function, partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"python:{named.__module__}:{named.__qualname__}"


def load_function(spec: str) -> Callable[..., Any]:
    """Import it. A module is looked for in the working folder too, and a file's neighbours in its own."""
    match = _SPEC.fullmatch(spec)
    if match is None:
        raise InputError(f"{spec!r} names no function. Write python:MODULE:FUNCTION.")
    try:
        found = reduce(getattr, match["name"].split("."), _import(match["source"]))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        # A traceback would print the cause's message as it is.
        cause = error if blank_message(str(error)) == str(error) else None
        raise InputError(f"Cannot load {spec}: {type(error).__name__}: {error}.") from cause
    if not callable(found):
        raise InputError(f"{spec} is a {type(found).__name__}. Name a function of a text and a seed.")
    function: Callable[..., Any] = found
    return function


def _import(source: str) -> Any:
    file = Path(source).resolve() if source.endswith(".py") else None
    if file and not file.is_file():
        raise InputError(f"There is no file {source}.")
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    module = import_module(file.stem if file else source)
    if file and Path(getattr(module, "__file__", None) or "").resolve() != file:
        raise InputError(f"Another module is named {file.stem!r} already. Rename {source}.")
    return module
