"""Blocks of GitHub's Markdown, in which text from a prompt, a model or a server stays text."""

import re
from collections.abc import Iterable, Sequence

from evalkit.reporting.safe_text import printable, printable_lines

SHOWN_ROWS = 10
LONGEST_CELL = 160
LONGEST_PROSE = 1_500
_OWN_COMMAND = r"`evalkit(?: [a-z-]+)+`"
_INLINE = r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])"
_BARE_LINK = r":(?=//)|(?<=www)\."
_ACTIVE = r"(?:@[\w/-]|#\d|(?<![^\W_])GH-\d|(?<![^\W_]):(?=[a-z0-9_+-]+:))[\w/@#:+-]*"
"""Mentions, addresses, references and emoji. GitHub finds these after unescaping, but not in code."""
_ESCAPED = f"(?P<active>{_ACTIVE})|{_INLINE}|{_BARE_LINK}"
_MARKUP = re.compile(_ESCAPED, re.IGNORECASE)
_MARKUP_OR_COMMAND = re.compile(rf"(?<!\S)(?P<command>{_OWN_COMMAND})(?![`@#]|:\S)|{_ESCAPED}", re.IGNORECASE)
_BLOCK_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#+-]))(.)")


def inline(text: str, longest: int = LONGEST_PROSE) -> str:
    """One line of a message. Our commands in it stay code."""
    return _MARKUP_OR_COMMAND.sub(_harmless, _line(text, longest))


def prose(text: str) -> str:
    """Text that starts a line, where it could also open a heading, a list or a rule."""
    return _BLOCK_MARK.sub(r"\1\\\2", inline(text))


def strong(text: str) -> str:
    return f"**{inline(text)}**"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {prose(line)}" for line in lines)


def table(header: Sequence[str], rows: Sequence[Sequence[str]], longest: int = LONGEST_CELL) -> str:
    cells = [[_MARKUP.sub(_harmless, _line(cell, longest)) for cell in row] for row in (header, *rows)]
    lines = [cells[0], ["---"] * len(header), *cells[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def listing(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], total: int = 0) -> list[str]:
    """A heading with the count, and the first rows. `total` is for when `rows` are not all there are."""
    shown, total = rows[:SHOWN_ROWS], total or len(rows)
    some = f", the first {len(shown)} shown" * (total > len(shown))
    return [f"### {inline(title, LONGEST_CELL)}: {total}{some}", table(header, shown)] if rows else []


def fenced(text: str, language: str = "text") -> str:
    """The fence is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable_lines(text)}\n{fence}"


def folded(title: str, block: str) -> str:
    """`title` is our own."""
    return f"<details><summary>{title}</summary>\n\n{block}\n\n</details>"


def _line(text: str, longest: int) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= longest else f"{line[:longest]}…"


def _harmless(found: re.Match[str]) -> str:
    if found.lastgroup == "active":
        return f"`{found[0]}`"
    return found[0] if found.lastgroup == "command" else f"\\{found[0]}"
