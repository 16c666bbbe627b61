"""Wrap, crop and align text. All is built as `Text`, so nothing that a model wrote is read as markup."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from evalkit.reporting.safe_text import printable

GAP = "  "
LABEL_WIDTH = 10


def plain(text: str, style: str = "") -> Text:
    """Put text on one line, without the control characters that could drive a terminal."""
    return Text(printable(text), style=style)


def cropped(text: Text, width: int) -> Text:
    text = text.copy()
    text.truncate(width, overflow="ellipsis")
    return text


def wrapped(text: Text, width: int) -> list[Text]:
    lines = list(text.wrap(Console(), width))
    for line in lines:
        line.rstrip()
    return lines


def at_most(max_lines: int, text: Text, width: int) -> list[Text]:
    """Wrap text, with an ellipsis in place of what does not fit in `max_lines`."""
    if max_lines == 1:
        return [cropped(text, width)]
    lines = wrapped(text, width)
    if len(lines) <= max_lines:
        return lines
    return [*lines[: max_lines - 1], cropped(Text(" ").join(lines[max_lines - 1 :]), width)]


def labelled(label: str, lines: Sequence[Text], style: str = "bold") -> list[Text]:
    """Put lines in a column to the right of a label."""
    margins = [Text(f"{label} ".ljust(LABEL_WIDTH), style=style)] + [Text(" " * LABEL_WIDTH)] * len(lines)
    return [Text.assemble(margin, line) for margin, line in zip(margins, lines, strict=False)]


def columns(rows: Sequence[Sequence[Text]]) -> list[Text]:
    """Align cells in columns that are as wide as their contents, with one line for each row."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        padded = [Text.assemble(cell, " " * (w - cell.cell_len)) for cell, w in zip(row, widths, strict=True)]
        line = Text(GAP).join(padded)
        line.rstrip()
        lines.append(line)
    return lines
