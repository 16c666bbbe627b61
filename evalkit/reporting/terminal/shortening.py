"""Shorten a crowded result step by step, until it fits a screen. `--details` shows whatever is left out."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from evalkit.reporting.document import Blank, Block, Blocks, Clips, Command, Fact, Table

NEXT = "Next"
ESSENTIAL_LINES = 2


def shorter_forms(blocks: Blocks) -> Iterator[Blocks]:
    """Yield ever shorter forms. Each keeps the conclusion, the first clip and the commands.

    Long facts are cut first. Then the tables are left out, and then the other facts, from the last to the
    first. Only after that is the rest made as short as it can be. As a last resort, fewer clips are named,
    and the essential facts are left out too, apart from the first that is bad news.
    """
    blocks = list(map(_shorter, blocks))
    spare = [place for place, block in enumerate(blocks) if _is_spare(block)]
    spare.sort(key=lambda place: (not isinstance(blocks[place], Table), -place))
    for count in range(len(spare) + 1):
        yield _without(blocks, spare[:count])
    blocks = list(map(_shortest, blocks))
    yield _without(blocks, spare)
    yield _tight(_without(blocks, spare))
    blocks = [replace(block, cuts_names=True) if isinstance(block, Clips) else block for block in blocks]
    essential = {place: one for place, one in enumerate(blocks) if isinstance(one, Fact) and one.essential}
    least_first = sorted(essential, key=lambda place: (essential[place].tone == "bad", -place))
    for count in range(max(len(essential), 1)):
        yield _tight(_without(blocks, [*spare, *least_first[:count]]))


def _is_spare(block: Block) -> bool:
    if isinstance(block, Fact):
        return not block.essential and block.label != NEXT
    return isinstance(block, Table)


def _shorter(block: Block) -> Block:
    match block:
        case Fact(wrap=True):
            return replace(block, max_lines=ESSENTIAL_LINES if block.essential else 1)
        case Command(label=label) if label == NEXT:
            return replace(block, introduction="")
    return block


def _shortest(block: Block) -> Block:
    match block:
        case Fact(wrap=True, essential=True):
            return replace(block, max_lines=1)
        case Clips():
            return replace(block, fewest_reasons=1)
    return block


def _tight(blocks: Blocks) -> Blocks:
    return [
        _shorter(block) if _is_spare(block) else block for block in blocks if not isinstance(block, Blank)
    ]


def _without(blocks: Blocks, places: Collection[int]) -> Blocks:
    """Leave out the blocks at these places, with a line that names them where the last one was."""
    if not places:
        return blocks
    last = max(places)
    names = dict.fromkeys(filter(None, (_name(blocks[place]) for place in sorted(places))))
    notice = Fact("More", f"--details shows {', '.join(names)}", "muted")
    kept: Blocks = [block for place, block in enumerate(blocks[:last]) if place not in places]
    return [*kept, notice, *blocks[last + 1 :]]


def _name(block: Block) -> str:
    return block.label if isinstance(block, Fact) else "the table"
