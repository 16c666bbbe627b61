"""Lines for a terminal. Everything is built as `Text`, so nothing a model wrote is ever read as markup."""

import io
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from evalkit.reporting.safe_text import printable

GAP = "  "
LABEL_WIDTH = 9
_PREFORMATTED = '<pre style="white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.3">{code}</pre>'


def plain(text: str, style: str = "") -> Text:
    """Text on one line, without the control characters that could drive a terminal."""
    return Text(printable(text), style=style)


def lines_as_text(lines: Iterable[Text]) -> str:
    return "\n".join(line.plain for line in lines)


def lines_as_html(lines: Iterable[Text]) -> str:
    """The same lines with their colours, for a notebook."""
    console = Console(file=io.StringIO(), record=True, force_jupyter=False)
    console.print(Text("\n").join(lines), soft_wrap=True)
    return console.export_html(code_format=_PREFORMATTED, inline_styles=True)


def cropped(text: Text, width: int) -> Text:
    text = text.copy()
    text.truncate(width, overflow="ellipsis")
    return text


def wrapped(text: Text, width: int) -> list[Text]:
    lines = list(text.wrap(Console(), width))
    for line in lines:
        line.rstrip()
    return lines


def at_most(lines: int, text: Text, width: int) -> list[Text]:
    """Wrapped, with an ellipsis in place of what does not fit in `lines`."""
    found = wrapped(text, width)
    if len(found) <= lines:
        return found
    return [*found[: lines - 1], cropped(Text(" ").join(found[lines - 1 :]), width)]


def labelled(label: str, lines: Sequence[Text], style: str = "bold") -> list[Text]:
    """Lines in a column to the right of a label."""
    margins = [Text(label.ljust(LABEL_WIDTH), style=style)] + [Text(" " * LABEL_WIDTH)] * len(lines)
    return [Text.assemble(margin, line) for margin, line in zip(margins, lines, strict=False)]


def paragraph(label: str, text: str, width: int, style: str = "bold") -> list[Text]:
    return labelled(label, wrapped(plain(text), width - LABEL_WIDTH), style)


def table(header: Sequence[str], rows: Sequence[Sequence[str | Text]]) -> list[Text]:
    """Columns as wide as their contents, one line per row."""
    cells = [[plain(name, "dim") for name in header]]
    cells += [[plain(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    widths = [max(cell_len(cell.plain) for cell in column) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = [Text.assemble(cell, " " * (w - cell.cell_len)) for cell, w in zip(row, widths, strict=True)]
        line = Text(GAP).join(padded)
        line.rstrip()
        lines.append(line)
    return lines
