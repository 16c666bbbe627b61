"""How a command that has gates ends."""

from collections.abc import Iterable

import typer

from evalkit.cli.output import say
from evalkit.gates import Gate, Status, conclude


def exit_by_gates(gates: Iterable[Gate]) -> None:
    """End the command with its gates' status. Why nothing could be concluded goes to stderr too."""
    conclusion = conclude(gates)
    if conclusion.status is Status.UNDECIDED:
        say(f"evalkit: undecided: {conclusion.reason}.", err=True)
    raise typer.Exit(conclusion.exit_status)
