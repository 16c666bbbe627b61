"""Write to stdout and stderr, with secrets blanked and nothing that could drive a terminal."""

import codecs
import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any

import typer

from evalkit.reporting.safe_text import printable_lines
from evalkit.secrets import blank, blank_message

if TYPE_CHECKING:
    from evalkit.reporting.document import Document


NARROWEST = 60
WIDEST = 140


def show(document: "Document", *, details: bool = False) -> None:
    """Print a document at the terminal's width, in colour where there is a terminal."""
    from rich.console import Console

    from evalkit.reporting.terminal.render import TEXT_WIDTH, terminal_lines

    console = Console()
    is_width_known = console.is_terminal or "COLUMNS" in os.environ
    width = min(max(console.width, NARROWEST), WIDEST) if is_width_known else TEXT_WIDTH
    with console.capture() as captured:
        for line in terminal_lines(document, width, details=details):
            console.print(line, soft_wrap=True)
    _write(captured.get())


@contextmanager
def printing_aside() -> Iterator[None]:
    """Send all that is printed to stderr, even by a Python talker's libraries and child processes."""
    stdout = sys.stdout
    stdout.flush()
    saved_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)  # C's own buffer would be written at exit, after our JSON.
        os.dup2(saved_stdout, 1)
        os.close(saved_stdout)


def say(message: str, *, err: bool = False) -> None:
    """Print a message that may quote a server, a model or a file."""
    typer.echo(printable_lines(blank_message(message) if err else blank(message)), err=err)


def emit(text: str) -> None:
    """Write a document to stdout: exactly, in UTF-8, to a file or a pipe, and made harmless to a terminal."""
    if sys.stdout.isatty():
        text = printable_lines(text)
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    _write(text)


def emit_json(value: Any) -> None:
    """Print JSON. It is ASCII where stdout is not UTF-8, so that every reader decodes it alike."""
    from evalkit.reporting.json_text import to_json

    emit(to_json(value, ascii_only=codecs.lookup(sys.stdout.encoding or "utf-8").name != "utf-8") + "\n")


def _write(text: str) -> None:
    """Write to stdout. A reader that leaves early, as `head` does, must not look like a failed gate."""
    try:
        sys.stdout.write(blank(text))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
