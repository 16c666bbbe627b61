"""Escape text from a prompt, a model or a server, so that it stays text in GitHub's Markdown."""

import html
import re

from evalkit.reporting.safe_text import printable, printable_lines
from evalkit.secrets import blank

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


def inline(text: str) -> str:
    """Escape one line of a message. An evalkit command in backticks stays code."""
    return _MARKUP_OR_COMMAND.sub(_escape, _one_line(text, LONGEST_PROSE))


def prose(text: str) -> str:
    """Escape text that starts a line, where it could also open a heading, a list or a rule."""
    return _BLOCK_MARK.sub(r"\1\\\2", inline(text))


def cell(text: str, longest: int) -> str:
    return _MARKUP.sub(_escape, _one_line(text, longest))


def html_text(text: str) -> str:
    """Escape one line for use inside an HTML tag, where Markdown's own escapes do not work."""
    return html.escape(_one_line(text, LONGEST_PROSE))


def fenced(script: str) -> str:
    """Put a shell script in a fence that is longer than any run of backticks inside it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", script))])
    return f"{fence}sh\n{printable_lines(script)}\n{fence}"


def _one_line(text: str, longest: int) -> str:
    """Blank secrets first, since one that has been cut or escaped can no longer be recognised."""
    line = " ".join(printable(blank(text)).split())
    return line if len(line) <= longest else f"{line[:longest]}…"


def _escape(match: re.Match[str]) -> str:
    if match.lastgroup == "active":
        return f"`{match[0]}`"
    return match[0] if match.lastgroup == "command" else f"\\{match[0]}"
