"""A result's document, and the blocks that it is built from.

A result words itself once, as a `Document`: its conclusion, and these blocks. The terminal, Markdown and HTML
each render any document, and know nothing of the result. All text is plain: the renderers escape it.
A page also follows the links that a text carries, which `evalkit.links` describes.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from evalkit.links import counted, separated
from evalkit.wording import NAMED, NOTHING, kind_of_rate

if TYPE_CHECKING:
    from evalkit.stats.summary import FailingClip

Form = Literal["terminal", "markdown", "html"]
Tone = Literal["plain", "good", "warning", "bad", "muted"]
LISTED_ROWS = 10


@dataclass(frozen=True)
class ClipIds:
    """Ids of clips, which a page with a player links to those clips."""

    ids: Sequence[str]

    def __str__(self) -> str:
        return ", ".join(self.ids)


@dataclass(frozen=True)
class InLanguage:
    """Text that a page marks with its language, so that a browser draws Chinese and Japanese correctly."""

    text: str
    language: str

    def __str__(self) -> str:
        return self.text


Cell = str | ClipIds | InLanguage


@dataclass(frozen=True)
class Statement:
    """A finding that stands out from the blocks around it."""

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
    text: str
    tone: Tone = "plain"
    figure: str = ""
    """A number that stands out before the text."""
    max_lines: int | None = None
    """The terminal cuts the text off after this many lines."""
    wrap: bool = True
    essential: bool = False
    """Whether it stays in view when a document is shortened to one screen."""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    """Empty for a table of names and values."""
    rows: Sequence[Sequence[Cell]]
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
    """Garbled clips with their reasons. Markdown and the terminal's details add what each listener heard."""

    title: str
    clips: Sequence["FailingClip"]
    listed: int = LISTED_ROWS
    """How many of them Markdown lists."""
    fewest_reasons: int = 3
    """How many of them keep their reasons on a crowded screen."""
    cuts_names: bool = False
    """Whether the terminal names fewer than ten, if it must to fit a screen."""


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

    The terminal shows the blocks in their place, and the heading only of a section among the details.
    """

    title: str
    blocks: Sequence["Block"]
    anchor: str = ""
    folded: bool = False
    """Whether it is folded away. `blocks_for` sets this for each section inside `Details`."""


@dataclass(frozen=True)
class Details:
    """Blocks that the terminal shows only with `--details`. Otherwise it shows `brief` in their place."""

    blocks: Sequence["Block"]
    brief: Sequence["Block"] = ()


@dataclass(frozen=True)
class IfRoom:
    """Blocks that the terminal replaces with the shorter `otherwise` when a result would not fit a screen."""

    blocks: Sequence["Block"]
    otherwise: Sequence["Block"]


@dataclass(frozen=True)
class Drawing:
    """A chart or a player, which a page draws with its macro of this name. Other forms show `otherwise`."""

    name: str
    arguments: Sequence[Any] = ()
    otherwise: Sequence["Block"] = ()


Block = (
    Statement
    | Paragraph
    | Fact
    | Bullets
    | Table
    | Clips
    | Command
    | Blank
    | Section
    | Details
    | IfRoom
    | Drawing
)
Blocks = list[Block]


@dataclass(frozen=True)
class Document:
    """What a result says. Every form opens with the conclusion, and `--json` has it as `conclusion`."""

    conclusion: str
    """The answer, in a few plain sentences that need nothing else to be understood."""
    blocks: Sequence[Block] = ()
    one_line: bool = False
    """Whether scripts read the conclusion as a line, so that it is neither wrapped nor marked as bold."""
    one_screen: bool = False
    """Whether the terminal leaves facts and tables to `--details`, if it must to fit a screen."""

    def followed_by(self, *blocks: Block) -> "Document":
        return replace(self, blocks=[*self.blocks, *blocks])


def blocks_for(
    form: Form, blocks: Iterable[Block], *, details: bool = True, has_room: bool = True, folded: bool = False
) -> Iterator[Block]:
    """Yield the blocks that a form shows, with or without the details, and with empty ones left out."""
    shown_of = partial(blocks_for, form, details=details, has_room=has_room, folded=folded)
    for block in blocks:
        match block:
            case Details():
                yield from shown_of(block.blocks, folded=True) if details else shown_of(block.brief)
            case IfRoom():
                yield from shown_of(block.blocks if has_room else block.otherwise)
            case Drawing() if form != "html":
                yield from shown_of(block.otherwise)
            case Section():
                if shown := list(shown_of(block.blocks, folded=False)):
                    yield replace(block, blocks=shown, folded=folded)
            case Blank() if form != "terminal":
                pass
            case Table(rows=[]) | Bullets(items=[]) | Clips(clips=[]):
                pass
            case _:
                yield block


def in_page_order(form: Form, document: Document) -> Blocks:
    """Return the conclusion, the blocks that are in no section, the open sections, and the folded ones."""

    def place(block: Block) -> int:
        return 1 + block.folded if isinstance(block, Section) else 0

    is_plain = document.one_line and form == "markdown"
    opening = Paragraph(document.conclusion) if is_plain else Statement(document.conclusion)
    return [opening, *sorted(blocks_for(form, document.blocks), key=place)]


def commonest_counted(counts: Mapping[str, int], kind: str, group: Callable[[str], str]) -> str:
    """List the first few counts as `wording.commonest` does, each linked to the `group` of its name."""
    named = [counted(count, f"{name} {count}", kind, group(name)) for name, count in counts.items()]
    return separated(", ", [*named[:NAMED], *["…"] * (len(named) > NAMED)])


def clip_count(failures: int, trials: int, rate: str, among: str = "", run: str = "") -> str:
    """Write a count as in `3/30`, which a page links to the clips that count toward that rate."""
    return counted(failures, f"{failures}/{trials}" if trials else NOTHING, kind_of_rate(rate), among, run)


def listing(title: str, header: Sequence[str], rows: Sequence[Sequence[Cell]], total: int = 0) -> Section:
    """Build a section of the first rows, with their count in its title. Give `total` if there are more."""
    listed = rows[:LISTED_ROWS]
    return Section(listing_title(title, len(listed), total or len(rows)), [Table(header, listed)])


def listing_title(title: str, listed: int, total: int) -> str:
    return f"{title}: {total:,}" + f", of which {listed} are shown" * (total > listed)


def after_blank(blocks: Sequence[Block]) -> Blocks:
    """Put an empty line before the blocks, if there are any."""
    return [Blank(), *blocks] if blocks else []
