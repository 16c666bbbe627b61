"""Write a document as Markdown that fits in a GitHub comment."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from evalkit.reporting.clip_readings import excerpt, first_of_each_verdict, reading_columns
from evalkit.reporting.document import (
    Block,
    Bullets,
    Clips,
    Command,
    Document,
    Fact,
    Paragraph,
    Section,
    Statement,
    Table,
    in_page_order,
    listing_title,
)
from evalkit.reporting.markdown.escaping import cell, fenced, html_text, inline, prose

MAX_CHARACTERS = 60_000
"""GitHub takes 65,536 in a comment."""
LEFT_OUT = "Some parts are left out for length. `--json` has them all."


def as_markdown(document: Document, ending: Iterable[Block] = (), *, unfolded: bool = False) -> str:
    """Render a document. A part that does not fit is left out whole, but never the first or the `ending`."""
    blocks = in_page_order("markdown", document)
    if unfolded:
        blocks = [replace(block, folded=False) if isinstance(block, Section) else block for block in blocks]
    last_parts = list(_parts(ending))
    room = MAX_CHARACTERS - len("\n\n".join([LEFT_OUT, *last_parts]))
    parts, kept = list(_parts(blocks)), list[str]()
    for part in parts:
        if len(part) + 2 <= room or not kept:
            kept.append(part)
            room -= len(part) + 2
    if len(kept) < len(parts):
        kept.append(LEFT_OUT)
    return "\n\n".join([*kept, *last_parts]) + "\n"


def _parts(blocks: Iterable[Block]) -> Iterator[str]:
    """Yield Markdown's own blocks. Facts that follow one another become one list."""
    for are_facts, group in groupby(blocks, key=lambda block: isinstance(block, Fact)):
        parts = [part for block in group for part in _parts_of(block)]
        yield from ["\n".join(parts)] if are_facts else parts


def _parts_of(block: Block) -> Iterator[str]:
    match block:
        case Statement():
            yield f"**{inline(block.text)}**"
        case Paragraph():
            yield prose(block.text)
        case Fact():
            label = f"**{inline(block.label)}** " if block.label else ""
            text = f"{block.figure.strip()}, {block.text}" if block.figure else block.text
            yield f"- {label}{prose(text)}"
        case Bullets():
            yield "\n".join(f"- {prose(item)}" for item in block.items)
        case Table():
            yield from _table_parts(block)
        case Clips():
            yield from _table_parts(_clip_table(block))
        case Command():
            if introduction := block.introduction or block.label:
                yield prose(introduction)
            yield fenced(block.line)
        case Section(folded=True):
            body = "\n\n".join(_parts(block.blocks))
            yield f"<details><summary>{html_text(block.title)}</summary>\n\n{body}\n\n</details>"
        case Section():
            if block.title:
                yield f"### {inline(block.title)}"
            yield from _parts(block.blocks)


def _table_parts(table: Table) -> Iterator[str]:
    listed = table.rows[: table.open_rows]
    header = table.header or [""] * len(listed[0])
    lines = [[cell(str(text), table.longest_cell) for text in row] for row in (header, *listed)]
    lines.insert(1, ["---"] * len(header))
    if table.label:
        yield f"**{inline(table.label)}**"
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    if len(listed) < len(table.rows):
        yield f"And {len(table.rows) - len(listed):,} more."
    if table.footnote:
        yield prose(table.footnote)


def _clip_table(block: Clips) -> Table:
    clips = first_of_each_verdict(block.clips, block.listed)
    names, readings = reading_columns(clips)
    rows = [
        [clip.id, clip.verdict, clip.reason, *(excerpt(clip, text, Table.longest_cell) for text in row)]
        for clip, row in zip(clips, readings, strict=True)
    ]
    return Table(
        ["clip", "verdict", "reason", *names], rows, listing_title(block.title, len(rows), len(block.clips))
    )
