"""What the commands print, and how."""

import codecs
import ctypes
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import typer

from evalkit.errors import EvalkitError
from evalkit.reporting.safe_text import printable_lines

if TYPE_CHECKING:
    from rich.text import Text

    from evalkit.records import JudgedRun
    from evalkit.stats.gates.completeness import Completeness

GATE_FAILED_STATUS = 1
PIPED_WIDTH = 100
NARROWEST = 60
WIDEST = 140


def tell(
    run: "JudgedRun",
    *,
    as_json: bool = False,
    markdown: typer.Context | None = None,
    notes: Sequence[str] = (),
    **limits: Any,
) -> None:
    """Print a run's summary, with `notes` among its warnings, and exit as its gates decide.

    `markdown` is the command that asked for that form.
    """
    from evalkit.reporting.terminal.summary import summary_lines
    from evalkit.workflows.summary import summarise

    summary = summarise(run, **limits)
    summary = replace(summary, warnings=(*notes, *summary.warnings))
    if as_json:
        emit_json(summary)
    elif markdown:
        from evalkit.cli.markdown.output import emit_summary

        emit_summary(markdown, summary)
    else:
        show(lambda width: summary_lines(summary, width))
    if summary.only_errors:
        raise EvalkitError(f"every sample is an error. The first: {summary.errors[0].reason}")
    if any(gate.decided and not gate.passed for gate in summary.gates):
        raise typer.Exit(GATE_FAILED_STATUS)
    if summary.gates:
        require_complete(summary.completeness)
    if undecided := next((gate for gate in summary.gates if not gate.decided), None):
        raise EvalkitError(f"the {undecided.on} rate cannot be gated: {'; '.join(undecided.reasons)}.")


def require_complete(found: "Completeness") -> None:
    """End with status 3 if a gate cannot rest on this run."""
    if not found.complete:
        raise EvalkitError(f"too incomplete to gate: {found.finding}. --max-errors sets the allowance.")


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


@contextmanager
def printing_aside() -> Iterator[None]:
    """What a Python talker prints goes to stderr, as does what its libraries and child processes do."""
    stdout = sys.stdout
    stdout.flush()
    ours = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stdout.flush()
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)  # C's own buffer would be written at exit, after our JSON.
        os.dup2(ours, 1)
        os.close(ours)


def say(message: str, *, err: bool = False) -> None:
    """Print a message that may quote a server, a model or a file."""
    typer.echo(printable_lines(message), err=err)


def emit(text: str) -> None:
    """Write a document to stdout: exactly, in UTF-8, to a file or a pipe, and made harmless to a terminal."""
    if sys.stdout.isatty():
        text = printable_lines(text)
    elif isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    _write(text)


def emit_json(value: Any) -> None:
    """In ASCII where stdout is not UTF-8, so that every reader decodes it alike."""
    from evalkit.reporting.json_text import to_json

    emit(to_json(value, ascii_only=codecs.lookup(sys.stdout.encoding or "utf-8").name != "utf-8") + "\n")


def _write(text: str) -> None:
    """A reader that leaves early, as `head` does, must not look like a failed gate."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
