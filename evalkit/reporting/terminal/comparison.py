"""The former entry points of a comparison."""

from rich.text import Text

from evalkit.reporting.results.comparison import comparison_document
from evalkit.reporting.results.comparison import rate_sentence as sentence
from evalkit.reporting.terminal.render import terminal_lines
from evalkit.stats.compare import Comparison

__all__ = ["comparison_lines", "sentence"]


def comparison_lines(comparison: Comparison, width: int) -> list[Text]:
    return terminal_lines(comparison_document(comparison), width)
