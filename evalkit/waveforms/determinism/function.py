"""Check a Python function: wrap one that takes no text as a talker, and call it in fresh processes."""

import inspect
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import cloudpickle

from evalkit.endpoints.function import Speak
from evalkit.endpoints.loading import function_of, name_of
from evalkit.errors import EndpointError, InputError, Mention

_CHILD = "import pickle, sys; pickle.load(sys.stdin.buffer)()"


def has_fixed_input(endpoint: str | Speak) -> bool:
    """Tell whether it is a function that needs no arguments, and has no `text` among its optional ones."""
    function = function_of(endpoint)
    if function is None:
        return False
    try:
        signature = inspect.signature(function)
        signature.bind()
    except (TypeError, ValueError):
        return False
    return "text" not in signature.parameters


def as_talker(endpoint: str | Speak, rate: int) -> str | Speak:
    """Wrap a function of a fixed input as one of a text. A bare array or tensor is stored at `rate`."""
    function = function_of(endpoint)
    if function is None or not has_fixed_input(function):
        return endpoint

    def talker(text: str) -> Any:
        audio = function()
        return (audio, rate) if hasattr(audio, "shape") else audio

    _, talker.__module__, talker.__qualname__ = name_of(function).split(":", 2)
    return talker


def packed(call: Callable[[], object]) -> bytes:
    """Pickle a call as it stands now. A notebook's function is pickled with the values that it uses."""
    try:
        return bytes(cloudpickle.dumps(call))
    except Exception as error:  # Pickling runs the objects' own code.
        raise InputError(
            f"The function cannot be sent to a fresh process ({type(error).__name__}: {error}). Put "
            "it in a module and name it as python:MODULE:FUNCTION, or check this process alone "
            "with ",
            Mention("processes", 0),
            ".",
        ) from error


def call_in_fresh_process(call: bytes) -> None:
    """Make a pickled call in a new interpreter with this one's import path. What it prints is dropped."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", _CHILD]
    ended = subprocess.run(command, input=call, capture_output=True, env=environment, check=False)
    if ended.returncode:
        last_line = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise EndpointError(f"A fresh process ended with status {ended.returncode}. {last_line}".strip())
