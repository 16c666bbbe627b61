"""Shorten a crowded result step by step, until it fits a screen. `--details` shows whatever is left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalkit.reporting.document import Blank, Block, Blocks, Clips, Command, Fact, Table

NEXT = "Next"
ESSENTIAL_LINES = 2


def shorter_forms(blocks: Blocks) -> Iterator[Blocks]:
    """Yield ever shorter forms. Each keeps the essential facts, the clips' names and the commands.

    Long facts are cut first. Then the tables are left out, and then the other facts, from the last to the
    first. Only after that is the rest made as short as it can be.
    """
    blocks = form = list(map(_shorter, blocks))
    yield form
    spare = [place for place, block in enumerate(blocks) if _is_spare(block)]
    spare.sort(key=lambda place: (not isinstance(blocks[place], Table), -place))
    for count in range(1, len(spare) + 1):
        yield (form := _without(blocks, sorted(spare[:count])))
    yield (form := list(map(_shortest, form)))
    yield [_shorter(block) if _is_spare(block) else block for block in form if not isinstance(block, Blank)]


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


def _without(blocks: Blocks, places: Sequence[int]) -> Blocks:
    """Leave out the blocks at these places, with a line that names them where the last one was."""
    names = dict.fromkeys(filter(None, (_name(blocks[place]) for place in places)))
    notice = Fact("More", f"--details shows {', '.join(names)}", "muted")
    kept: Blocks = [block for place, block in enumerate(blocks[: places[-1]]) if place not in places]
    return [*kept, notice, *blocks[places[-1] + 1 :]]


def _name(block: Block) -> str:
    return block.label if isinstance(block, Fact) else "the table"
