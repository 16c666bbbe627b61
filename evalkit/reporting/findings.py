"""The parts that the documents of the waveform checks share."""

from collections.abc import Iterable, Iterator

from evalkit.gates import Gate, Status
from evalkit.reporting.document import Block, Command, Fact

COMMAND = "\n$ "
"""The marker in a note after which comes a shell command for the user to copy."""


def note_blocks(notes: Iterable[str]) -> Iterator[Block]:
    for note in notes:
        text, *commands = note.split(COMMAND)
        yield Fact("note", text)
        yield from (Command(line, label="") for line in commands)


def gate_fact(gate: Gate) -> Fact:
    """Say why a gate did not pass or, for a pass, what was found to hold."""
    if gate.passed:
        return Fact("passed", gate.name, "good")
    if gate.status is Status.FAILED:
        return Fact("FAILED", gate.reason, "bad")
    return Fact("NO PASS", f"undecided: {gate.reason}", "bad")
