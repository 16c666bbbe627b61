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

_SPEC = re.compile(r"python:[^@]+:[^\W\d][\w.]*")
"""Matches `python:MODULE:FUNCTION`, but no URL: `python:8091` is a host and a port."""


def names_function(endpoint: str) -> bool:
    return _SPEC.fullmatch(endpoint) is not None


def function_of(endpoint: str | Callable[..., Any]) -> Callable[..., Any] | None:
    """Return the function that an endpoint is or names, or None for a server."""
    if not isinstance(endpoint, str):
        return endpoint
    return _load_function(endpoint) if names_function(endpoint) else None


def name_of(function: Callable[..., Any]) -> str:
    """Name a function in the form `python:MODULE:FUNCTION`."""
    while isinstance(function, partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"python:{named.__module__}:{named.__qualname__}"


def _load_function(spec: str) -> Callable[..., Any]:
    """Import a function. The working folder, or the named file's folder, is added to the import path."""
    source, _, name = spec.removeprefix("python:").rpartition(":")
    try:
        function: Callable[..., Any] = reduce(getattr, name.split("."), _import(source))
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        # A traceback would print the cause's message as it is.
        cause = error if blank_message(str(error)) == str(error) else None
        raise InputError(f"Cannot load {spec}: {type(error).__name__}: {error}.") from cause
    if not callable(function):
        raise InputError(f"{spec} is a {type(function).__name__}. Name a function of a text and a seed.")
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
