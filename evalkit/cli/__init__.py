"""The command line: a module a command or family of commands, each thin over a workflow.

Command modules import workflows inside their functions, so that `--help` stays quick.
"""

import os
import sys
import traceback
from importlib import import_module

import typer

from evalkit.cli.output import say
from evalkit.errors import EvalkitError

CRASH_STATUS = 3
COMMANDS = {
    "demo": "demo",
    "run": "run",
    "judge": "judge",
    "report": "report",
    "export": "export",
    "retry": "stats.retry",
    "compare": "stats.compare",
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


def build_app(overview: bool = False) -> typer.Typer:
    """The `overview` of commands is plain text, since loading rich would double the time that it takes."""
    app = typer.Typer(
        help="Speech QA: did the talker garble the answer, or did the judge mishear it?",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None if overview else "rich",
    )
    for command, module in COMMANDS.items():
        function = getattr(import_module(f"evalkit.cli.{module}"), command)
        app.command(command, short_help=function.__doc__.splitlines()[0])(function)
    return app


def main() -> None:
    """Run a command. Status 1 is kept for a failed gate, so a crash exits with 3."""
    try:
        build_app(overview=sys.argv[1:] in ([], ["--help"]))()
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
