"""A result as a sentence and labelled paragraphs, for a terminal, a test's message or a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from rich.text import Text

from evalkit.gates import Gate, Gated, Status
from evalkit.reporting.blocks import Table
from evalkit.reporting.summary import GATE_LABELS
from evalkit.reporting.terminal.layout import (
    labelled,
    lines_as_html,
    lines_as_text,
    paragraph,
    plain,
    wrapped,
)

TEXT_WIDTH = 100
COMMAND = "\n$ "
"""In a paragraph, it starts a command to copy, which is not wrapped."""


class Findings(Gated, ABC):
    """A dataclass that derives from this needs `repr=False`."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """The answer, in a sentence or two."""

    @abstractmethod
    def _details(self) -> Iterable[tuple[str, str]]:
        """Yield the evidence as paragraphs, each with its label. A label in capitals is shown in red."""

    def _paragraphs(self) -> Iterator[tuple[str, str]]:
        yield from self._details()
        yield from map(gate_paragraph, self.gates)

    def _pairs(self) -> Table | None:
        """The pairs of clips that differ, for a result that is pasted without its runs."""
        return None

    def __repr__(self) -> str:
        return lines_as_text(findings_lines(self, TEXT_WIDTH))

    def _repr_html_(self) -> str:
        return lines_as_html(findings_lines(self, TEXT_WIDTH))


def gate_paragraph(gate: Gate) -> tuple[str, str]:
    """Return a gate's label, with its reason or, for a pass, what was found to hold."""
    if gate.passed:
        return "passed", gate.name
    return GATE_LABELS[gate.status], "undecided: " * (gate.status is Status.UNDECIDED) + gate.reason


def findings_lines(findings: Findings, width: int) -> list[Text]:
    lines = [*wrapped(plain(findings.summary, "bold"), width), Text()]
    for label, text in findings._paragraphs():
        prose, *commands = text.split(COMMAND)
        lines += paragraph(label, prose, width, "bold red" if label.isupper() else "bold")
        lines += labelled("", [plain(f"$ {command}") for command in commands])
    return lines
