"""What the commands print, and how."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, redirect_stdout
from typing import TYPE_CHECKING

import typer

from evalkit.errors import EvalkitError
from evalkit.reporting.safe_text import printable_lines

if TYPE_CHECKING:
    from rich.text import Text

    from evalkit.records import JudgedRun

GATE_FAILED_STATUS = 1
PIPED_WIDTH = 100
NARROWEST = 60
WIDEST = 140


def tell(
    run: "JudgedRun",
    *,
    max_wrong: float | None = None,
    max_garbled: float | None = None,
    as_json: bool = False,
) -> None:
    """Print a run's summary. Exit with 3 if every sample is an error, and with 1 if a gate failed."""
    from evalkit.reporting.json_text import to_json
    from evalkit.reporting.terminal.summary import summary_lines
    from evalkit.workflows.summary import summarise

    summary = summarise(run, max_wrong=max_wrong, max_garbled=max_garbled)
    if as_json:
        emit(to_json(summary) + "\n")
    else:
        show(lambda width: summary_lines(summary, width))
    if summary.only_errors:
        say(f"evalkit: every sample is an error. The first: {summary.errors[0].reason}", err=True)
        raise typer.Exit(EvalkitError.exit_status)
    if not summary.gates_passed:
        raise typer.Exit(GATE_FAILED_STATUS)


def show(lay_out: Callable[[int], Iterable["Text"]]) -> None:
    """Print the lines that `lay_out` gives for the terminal's width, in colour where there is one."""
    from rich.console import Console

    console = Console()
    known = console.is_terminal or "COLUMNS" in os.environ
    width = min(max(console.width, NARROWEST), WIDEST) if known else PIPED_WIDTH
    with console.capture() as captured:
        for line in lay_out(width):
            console.print(line, soft_wrap=True)
    _write(captured.get())


def printing_aside() -> AbstractContextManager[object]:
    """What a Python talker prints goes to stderr, and stdout stays ours."""
    return redirect_stdout(sys.stderr)


def say(message: str, *, err: bool = False) -> None:
    """Print a message that may quote a server, a model or a file."""
    typer.echo(printable_lines(message), err=err)


def emit(text: str) -> None:
    """Write a document to stdout: exactly to a file or a pipe, and made harmless to a terminal."""
    _write(printable_lines(text) if sys.stdout.isatty() else text)


def _write(text: str) -> None:
    """A reader that leaves early, as `head` does, must not look like a failed gate."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
