"""Lay out a document for a terminal. A prompt, a notebook and a test's message show the same lines."""

import io
from collections.abc import Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from evalkit.reporting.document import (
    Abridged,
    Block,
    Bullets,
    Clips,
    Command,
    Document,
    Fact,
    Paragraph,
    Phrase,
    Statement,
    Table,
    Tone,
    blocks_for,
)
from evalkit.reporting.terminal.clip_list import clip_lines
from evalkit.reporting.terminal.layout import (
    GAP,
    LABEL_WIDTH,
    at_most,
    columns,
    cropped,
    labelled,
    plain,
    wrapped,
)

TEXT_WIDTH = 100
"""The width where there is no terminal to ask."""
SCREEN_LINES = 40
COLOURS: dict[Tone, str] = {"plain": "", "good": "green", "warning": "yellow", "bad": "red", "muted": "dim"}
_PREFORMATTED = '<pre style="white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.3">{code}</pre>'


class Printable:
    """A base for results that show their document at a prompt and in a notebook.

    A dataclass that derives from it needs `repr=False`.
    """

    def document(self) -> Document:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self.document())

    def _repr_html_(self) -> str:
        console = Console(file=io.StringIO(), record=True, force_jupyter=False)
        console.print(Text("\n").join(terminal_lines(self.document(), TEXT_WIDTH)), soft_wrap=True)
        return console.export_html(code_format=_PREFORMATTED, inline_styles=True)


def as_text(document: Document, width: int = TEXT_WIDTH) -> str:
    """Return the terminal's lines without their colours."""
    return "\n".join(line.plain for line in terminal_lines(document, width))


def terminal_lines(document: Document, width: int) -> list[Text]:
    """Lay out a document. A list of clips takes the lines of one screen that the other blocks leave."""
    blocks = list(blocks_for("terminal", document))
    laid_out = [[] if isinstance(block, Clips) else _lines(block, width) for block in blocks]
    for index, block in enumerate(blocks):
        if isinstance(block, Clips):
            laid_out[index] = clip_lines(block.clips, width, SCREEN_LINES - sum(map(len, laid_out)))
    return [line for lines in laid_out for line in lines]


def _lines(block: Block, width: int) -> list[Text]:
    match block:
        case Statement() | Paragraph():
            text = plain(block.text, "bold" if isinstance(block, Statement) else "")
            return wrapped(text, width) if block.wrap else [text]
        case Fact():
            return _fact_lines(block, width - LABEL_WIDTH)
        case Bullets():
            return [plain(f"  {item}".rstrip()) for item in block.items]
        case Table(label=None):
            return _table_lines(block, width)
        case Table(label=str(label)):
            return labelled(label, _table_lines(block, width - LABEL_WIDTH))
        case Command(label=None):
            return [plain(f"{block.introduction} {block.line}".lstrip())]
        case Command(label=str(label)):
            return labelled(label, [plain(block.line if label else f"$ {block.line}")])
    return [Text()]


def _fact_lines(fact: Fact, width: int) -> list[Text]:
    colour = COLOURS[fact.tone]
    text = plain(_fitting(fact.text, width), "" if fact.label else colour)
    if fact.figure:
        text = Text.assemble(plain(fact.figure, "bold"), GAP, text)
    if fact.max_lines:
        lines = at_most(fact.max_lines, text, width)
    else:
        lines = wrapped(text, width) if fact.wrap else [text]
    return labelled(fact.label, lines, f"bold {colour}")


def _table_lines(table: Table, width: int) -> list[Text]:
    before_last = _aligned(table.header[:-1], [row[:-1] for row in table.rows])
    room = width - max(line.cell_len for line in before_last) - len(GAP)
    rows = [[*row[:-1], _fitting(row[-1], room)] for row in table.rows]
    lines = _aligned(table.header, rows)
    if table.if_too_wide == "crop":
        lines = [cropped(line, width) for line in lines]
    elif table.if_too_wide == "number the rows" and any(line.cell_len > width for line in lines):
        numbered = list(enumerate(rows, start=1))
        lines = _aligned(table.header, [[f"#{number}", *row[1:]] for number, row in numbered])
        lines += [plain(f"#{number} is {row[0]}", "dim") for number, row in numbered]
    return lines + wrapped(plain(table.footnote, "dim"), width) if table.footnote else lines


def _aligned(header: Sequence[str], rows: Sequence[Sequence[Phrase]]) -> list[Text]:
    cells = [[plain(str(cell)) for cell in row] for row in rows]
    return columns([[plain(name, "dim") for name in header], *cells] if header else cells)


def _fitting(phrase: Phrase, width: int) -> str:
    """Return the longest version of a phrase that fits, or else the shortest."""
    if not isinstance(phrase, Abridged):
        return str(phrase)
    return next((version for version in phrase.versions if cell_len(version) <= width), phrase.versions[-1])
