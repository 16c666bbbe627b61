"""The blocks for a gate and for notes, which many documents share."""

from collections.abc import Iterable, Iterator

from evalkit.gates import Gate
from evalkit.links import joined, separated
from evalkit.reporting.document import Block, Command, Fact

COMMAND = "\n$ "
"""The marker in a note after which comes a shell command for the user to copy."""


def note_blocks(notes: Iterable[str]) -> Iterator[Block]:
    for note in notes:
        text, *commands = note.split(COMMAND)
        yield Fact("Note", text)
        yield from (Command(line, label="") for line in commands)


def gate_fact(gate: Gate) -> Fact:
    """Say how a gate ended, what it demands, and why it ended so."""
    text = joined(f"{gate.name}: ", separated("; ", gate.reasons)) if gate.reasons else gate.name
    return Fact(gate.status.upper(), text, "good" if gate.passed else "bad", essential=True)
