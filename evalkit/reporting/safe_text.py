"""Make text from a prompt, a model, a server or a file harmless. It imports nothing slow.

The characters that go are those that act instead of showing: controls, which start every terminal escape;
line separators; marks that reorder text; and those that XML or UTF-8 cannot hold. Joiners stay, since
Persian, Hindi and emoji are spelt with them.
"""

import re

_CONTROLS = r"\x00-\x1f"
_OTHERS = r"\x7f-\x9f\u2028\u2029\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
_UNSAFE = re.compile(f"[{_CONTROLS}{_OTHERS}]+")
_RAW_IN_JSON = re.compile(f"[{_OTHERS}]")


def printable(text: str) -> str:
    """Make one line for a terminal or for XML, with a space for each run of unsafe characters."""
    return _UNSAFE.sub(" ", text)


def printable_lines(text: str) -> str:
    """Make each line of a message printable, and keep its line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def printable_json(document: str) -> str:
    """Escape the unsafe characters that JSON allows unescaped. The value stays the same."""
    return _RAW_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", document)
