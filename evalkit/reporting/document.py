"""The blocks that a result is built from.

A result words itself once, as a list of these blocks. The terminal, Markdown and HTML each render any such
list, and know nothing of the result. All text in a block is plain: the renderers escape it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from evalkit.stats.summary import FailingClip

Form = Literal["terminal", "markdown", "html"]
Tone = Literal["plain", "good", "warning", "bad", "muted"]
LISTED_ROWS = 10


@dataclass(frozen=True)
class Abridged:
    """Text with shorter versions, longest first. The terminal shows the first version that fits."""

    text: str
    versions: Sequence[str]

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class ClipIds:
    """Ids of clips, which a page with a player links to those clips."""

    ids: Sequence[str]

    def __str__(self) -> str:
        return ", ".join(self.ids)


@dataclass(frozen=True)
class ClipFilter:
    """Text that a page with a player links to the clips of one `kind`, such as `error`."""

    text: str
    kind: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class InLanguage:
    """Text that a page marks with its language, so that a browser draws Chinese and Japanese correctly."""

    text: str
    language: str

    def __str__(self) -> str:
        return self.text


Phrase = str | Abridged | ClipIds | ClipFilter | InLanguage


@dataclass(frozen=True)
class Statement:
    """A conclusion. Markdown and HTML open with a document's first statement, wherever it stands."""

    text: str
    wrap: bool = True


@dataclass(frozen=True)
class Paragraph:
    text: str
    wrap: bool = True


@dataclass(frozen=True)
class Fact:
    """A paragraph beside a short label. With an empty label, it continues the fact above it."""

    label: str
    text: Phrase
    tone: Tone = "plain"
    figure: str = ""
    """A number that stands out before the text."""
    max_lines: int | None = None
    """The terminal cuts the text off after this many lines."""
    wrap: bool = True


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    """Empty for a table of names and values."""
    rows: Sequence[Sequence[Phrase]]
    label: str | None = None
    """Optional, and works as a fact's."""
    footnote: str = ""
    if_too_wide: Literal["overflow", "crop", "number the rows"] = "overflow"
    """What the terminal does. Numbered rows have their names listed under the table."""
    open_rows: int | None = None
    """HTML folds the rows after these away, and Markdown leaves them out."""
    longest_cell: int = 160
    """Markdown cuts a cell off after this many characters."""


@dataclass(frozen=True)
class Clips:
    """Failing clips with what each listener heard. In a terminal they fill the rest of the screen."""

    title: str
    clips: Sequence["FailingClip"]
    listed: int = LISTED_ROWS
    """How many of them Markdown lists."""


@dataclass(frozen=True)
class Command:
    """A shell command to copy, which is never wrapped or cut. Its optional label works as a fact's."""

    line: str
    introduction: str = ""
    label: str | None = None


@dataclass(frozen=True)
class Blank:
    """An empty line in the terminal. Markdown and HTML space their blocks themselves."""


@dataclass(frozen=True)
class Section:
    """Blocks under a heading, which Markdown and HTML put after the blocks that are in no section.

    The terminal shows the blocks in their place, without the heading.
    """

    title: str
    blocks: Sequence["Block"]
    anchor: str = ""
    folded: bool = False
    """Whether Markdown folds it away."""


@dataclass(frozen=True)
class Details:
    """Blocks that a screen has no room for. The terminal shows `brief` in their place."""

    blocks: Sequence["Block"]
    brief: Sequence["Block"] = ()


@dataclass(frozen=True)
class Drawing:
    """A chart or a player, which a page draws with its macro of this name. Other forms show `otherwise`."""

    name: str
    arguments: Sequence[Any] = ()
    otherwise: Sequence["Block"] = ()


Block = Statement | Paragraph | Fact | Bullets | Table | Clips | Command | Blank | Section | Details | Drawing
Document = list[Block]


def blocks_for(form: Form, blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks that a form shows, with all details resolved and empty sections left out."""
    for block in blocks:
        match block:
            case Details():
                yield from blocks_for(form, block.brief if form == "terminal" else block.blocks)
            case Drawing() if form != "html":
                yield from blocks_for(form, block.otherwise)
            case Section() if form == "terminal":
                yield from blocks_for(form, block.blocks)
            case Section():
                if shown := list(blocks_for(form, block.blocks)):
                    yield replace(block, blocks=shown)
            case Blank() if form != "terminal":
                pass
            case Table(rows=[]) | Bullets(items=[]) | Clips(clips=[]):
                pass
            case _:
                yield block


def in_page_order(form: Form, document: Document) -> Document:
    """Return the blocks that a form shows: the first statement, the other loose blocks, then the sections."""
    blocks = list(blocks_for(form, document))
    headline = next((block for block in blocks if isinstance(block, Statement)), None)
    return sorted(blocks, key=lambda block: (block is not headline, isinstance(block, Section)))


def listing(title: str, header: Sequence[str], rows: Sequence[Sequence[Phrase]], total: int = 0) -> Section:
    """Build a section of the first rows, with their count in its title. Give `total` if there are more."""
    listed, total = rows[:LISTED_ROWS], total or len(rows)
    first = f", the first {len(listed)} shown" if total > len(listed) else ""
    return Section(f"{title}: {total}{first}", [Table(header, listed)])


def after_blank(blocks: Sequence[Block]) -> Document:
    """Put an empty line before the blocks, if there are any."""
    return [Blank(), *blocks] if blocks else []
