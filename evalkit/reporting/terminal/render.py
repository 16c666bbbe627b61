"""Lay out a document for a terminal. A prompt, a notebook and a test's message show the same lines."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich.console import Console
from rich.text import Text

from evalkit.reporting.document import (
    Blank,
    Block,
    Blocks,
    Bullets,
    Cell,
    Clips,
    Command,
    Document,
    Fact,
    Paragraph,
    Section,
    Statement,
    Table,
    Tone,
    blocks_for,
)
from evalkit.reporting.terminal.clip_list import clip_lines, clips_with_readings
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
from evalkit.reporting.terminal.shortening import shorter_forms

TEXT_WIDTH = 100
"""The width where there is no terminal to ask."""
SCREEN_LINES = 20
"""A result of more lines than this is shortened, unless its details were asked for."""
COLOURS: dict[Tone, str] = {"plain": "", "good": "green", "warning": "yellow", "bad": "red", "muted": "dim"}
_PREFORMATTED = '<pre style="white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.3">{code}</pre>'


class Printable:
    """A base for results that show their document at a prompt and in a notebook.

    A dataclass that derives from it needs `repr=False`.
    """

    def document(self) -> Document:
        raise NotImplementedError

    @property
    def conclusion(self) -> str:
        """The plain sentences that the result opens with."""
        return str(self.document().conclusion)

    def details(self) -> "WithDetails":
        """Return the whole result for printing, as `--details` shows it."""
        return WithDetails(self.document())

    def __repr__(self) -> str:
        return as_text(self.document())

    def _repr_html_(self) -> str:
        return _as_html(terminal_lines(self.document(), TEXT_WIDTH))


@dataclass(frozen=True, repr=False)
class WithDetails:
    """A document that shows its details at a prompt and in a notebook."""

    document: Document

    def __repr__(self) -> str:
        return as_text(self.document, details=True)

    def _repr_html_(self) -> str:
        return _as_html(terminal_lines(self.document, TEXT_WIDTH, details=True))


def _as_html(lines: Sequence[Text]) -> str:
    console = Console(file=io.StringIO(), record=True, force_jupyter=False)
    console.print(Text("\n").join(lines), soft_wrap=True)
    return console.export_html(code_format=_PREFORMATTED, inline_styles=True)


def as_text(document: Document, width: int = TEXT_WIDTH, *, details: bool = False) -> str:
    """Return the terminal's lines without their colours."""
    return "\n".join(line.plain for line in terminal_lines(document, width, details=details))


def terminal_lines(document: Document, width: int, *, details: bool = False) -> list[Text]:
    """Lay out a document. Without `details`, use its first form that fits a screen, or else its shortest."""
    if details:
        return _layout(_shown(document, details=True), width, details=True)
    for blocks in _brief_forms(document):
        if len(lines := _layout(blocks, width, details=False)) <= SCREEN_LINES:
            break
    return lines


def _brief_forms(document: Document) -> Iterator[Blocks]:
    yield _shown(document, details=False)
    yield (crowded := _shown(document, details=False, has_room=False))
    if document.one_screen:
        yield from shorter_forms(crowded)


def _shown(document: Document, *, details: bool, has_room: bool = True) -> Blocks:
    shown = _without_sections(blocks_for("terminal", document.blocks, details=details, has_room=has_room))
    return _spaced([Statement(document.conclusion, wrap=not document.one_line), Blank(), *shown])


def _layout(blocks: Blocks, width: int, *, details: bool) -> list[Text]:
    """Lay out each block. Without `details`, a list of clips adapts to the lines that the rest leaves."""
    laid_out = [_lines(_in_full(block) if details else block, width) for block in blocks]
    for index, block in enumerate(blocks):
        if isinstance(block, Clips) and details:
            laid_out[index] = clips_with_readings(block.clips, width)
        elif isinstance(block, Clips):
            laid_out[index] = clip_lines(block, width, SCREEN_LINES - sum(map(len, laid_out)))
    return [line for lines in laid_out for line in lines]


def _without_sections(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks in order, with space around each folded section and each table that has no label."""
    for block in blocks:
        if isinstance(block, Table) and block.label is None:
            yield from (Blank(), block, Blank())
        elif not isinstance(block, Section):
            yield block
        elif block.folded:
            yield from (Blank(), Statement(block.title), *_without_sections(block.blocks), Blank())
        else:
            yield from _without_sections(block.blocks)


def _spaced(blocks: Blocks) -> Blocks:
    """Drop each empty line that comes last, or before another."""
    pairs = zip(blocks, [*blocks[1:], Blank()], strict=True)
    return [block for block, after in pairs if not (isinstance(block, Blank) and isinstance(after, Blank))]


def _in_full(block: Block) -> Block:
    return replace(block, max_lines=None) if isinstance(block, Fact) else block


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
        case Table(label=str(label)) if len(label) >= LABEL_WIDTH:
            return [plain(label, "bold"), *labelled("", _table_lines(block, width - LABEL_WIDTH))]
        case Table(label=str(label)):
            return labelled(label, _table_lines(block, width - LABEL_WIDTH))
        case Command(label=None):
            return [plain(f"{block.introduction} {block.line}".lstrip())]
        case Command(label=str(label)):
            introduction = (
                wrapped(plain(block.introduction), width - LABEL_WIDTH) if block.introduction else []
            )
            return labelled(label, [*introduction, plain(block.line)])
        case Blank():
            return [Text()]
    return []


def _fact_lines(fact: Fact, width: int) -> list[Text]:
    colour = COLOURS[fact.tone]
    text = plain(fact.text, "" if fact.label else colour)
    if fact.figure:
        text = Text.assemble(plain(fact.figure, "bold"), GAP, text)
    if fact.max_lines:
        lines = at_most(fact.max_lines, text, width)
    else:
        lines = wrapped(text, width) if fact.wrap else [text]
    return labelled(fact.label, lines, f"bold {colour}")


def _table_lines(table: Table, width: int) -> list[Text]:
    lines = _aligned(table.header, table.rows)
    if table.if_too_wide == "crop":
        lines = [cropped(line, width) for line in lines]
    elif table.if_too_wide == "number the rows" and any(line.cell_len > width for line in lines):
        numbered = list(enumerate(table.rows, start=1))
        lines = _aligned(table.header, [[f"#{number}", *row[1:]] for number, row in numbered])
        lines += [plain(f"#{number} is {row[0]}", "dim") for number, row in numbered]
    return lines + wrapped(plain(table.footnote, "dim"), width) if table.footnote else lines


def _aligned(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> list[Text]:
    cells = [[plain(str(cell)) for cell in row] for row in rows]
    return columns([[plain(name, "dim") for name in header], *cells] if header else cells)
