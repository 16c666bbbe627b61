"""The command line: a module for each command or family of commands, each thin over a workflow.

Command modules import workflows inside their functions, so that `--help` stays quick. A command that
has a result returns a `CommandResult`, and prints nothing of it itself.
"""

import gc
import io
import os
import sys
import traceback
import warnings
from collections.abc import Collection
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from evalkit.cli.flags import with_flags
from evalkit.cli.output import say
from evalkit.cli.result import with_result_forms
from evalkit.errors import EvalkitError
from evalkit.inputs.common import InputWarning
from evalkit.interrupts import interruptible
from evalkit.read_log import read_log
from evalkit.secrets import blank_message, remember_arguments

CRASH_STATUS = 3
INTERRUPTED_STATUS = 130
COMMANDS = {
    "demo": "demo",
    "run": "run",
    "judge": "judge",
    "report": "report",
    "export": "export",
    "words": "words",
    "pronounce": "hard_words",
    "hunt": "hard_words",
    "retry": "stats.retry",
    "compare": "stats.compare",
    "bisect": "stats.bisect",
    "plan": "stats.plan",
    "sweep": "stats.sweep",
    "nightly": "nightly",
    "history": "nightly",
    "baseline": "nightly",
    "merge": "merge",
    "calibrate": "calibrate",
    "measure": "calibrate",
    "diff": "waveforms.diff",
    "parity": "waveforms.parity",
    "determinism": "waveforms.determinism",
    "doctor": "doctor",
    "serve": "serve",
}
"""Each command, and the module that holds the function of that name."""


class _Commands(TyperGroup):
    """A usage error quotes its argument. It is blanked here, before typer wraps it over several lines."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = blank_message(error.message)
            raise


class _Command(TyperCommand):
    """A command whose help names no Python type, such as the `<bool>` that typer puts beside a switch."""

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for parameter in self.get_params(ctx):
            vars(parameter)["display_type"] = lambda *_, **__: ""
        super().format_help(ctx, formatter)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        say(f"evalkit {version('evalkit')}")
        raise typer.Exit


def _program_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Declare the options that come before a command."""


def build_app(named: Collection[str] = COMMANDS) -> typer.Typer:
    """Build the application. Only the `named` commands get their flags.

    With none, this is the overview. It is plain text, since loading rich would double the time that it takes.
    """
    app = typer.Typer(
        cls=_Commands,
        callback=_program_options,
        help="Speech QA: did the talker garble the answer, or did the judge mishear it?",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if named else None,
    )
    for command, module in COMMANDS.items():
        function = getattr(import_module(f"evalkit.cli.{module}"), command)
        register = app.command(command, cls=_Command, short_help=function.__doc__.splitlines()[0])
        register(with_flags(with_result_forms(function)) if command in named else lambda: None)
    return app


def main() -> None:
    """Run the program. After Ctrl-C, skip Python's shutdown, which a thread inside a talker could abort."""
    try:
        execute()
    except SystemExit as ending:
        if ending.code != INTERRUPTED_STATUS:
            raise
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(INTERRUPTED_STATUS)
    finally:
        gc.freeze()  # Otherwise the shutdown visits all of torch's objects several times.


def execute() -> None:
    """Run a command. Status 1 is kept for a failed gate, so a crash exits with 3."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As on stderr: for phonemes in cp1252 or ASCII.
    remember_arguments(sys.argv[1:])
    try:
        with interruptible(), read_log(), warnings.catch_warnings(action="default", category=InputWarning):
            warnings.showwarning = lambda message, *_, **__: say(f"evalkit: warning: {message}", err=True)
            build_app(COMMANDS.keys() & sys.argv[1:])()
    except KeyboardInterrupt:  # Within a command, typer ends with the same status.
        sys.exit(INTERRUPTED_STATUS)
    except EvalkitError as error:
        say(f"evalkit: {error}", err=True)
        sys.exit(error.exit_status)
    except Exception as error:
        if os.environ.get("EVALKIT_DEBUG"):
            say(traceback.format_exc(), err=True)
        say(
            f"evalkit: crashed with {type(error).__name__}: {error}. Set EVALKIT_DEBUG=1 for the traceback.",
            err=True,
        )
        sys.exit(CRASH_STATUS)
