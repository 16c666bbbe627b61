"""Commands for a reader to paste into a shell."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder


@dataclass(frozen=True)
class Advice:
    sentence: str
    command: str


def command(*words: str | Path) -> str:
    return " ".join(map(_shell_word, words))


def evalkit_command(name: str, arguments: Sequence[str], flags: Sequence[str]) -> str:
    """Write a command. If an argument looks like a flag, the arguments come last, after `--`."""
    is_like_a_flag = any(argument.startswith("-") for argument in arguments)
    return command("evalkit", name, *([*flags, "--", *arguments] if is_like_a_flag else [*arguments, *flags]))


def run_command(name: str, run: JudgedRun, *words: str | Path) -> str:
    """Write an evalkit command for this run. It names the panel unless the run opens with that one."""
    is_last = RunFolder(Path(run.path)).meta.current_panel in (None, run.panel.key)
    return command("evalkit", name, Path(run.path), *words, *([] if is_last else ["--panel", run.panel.name]))


def is_reachable(endpoint: str) -> bool:
    """Tell whether a command can reach a run's endpoint.

    It cannot import a lambda, a nested function, or a function of a script or a notebook.
    """
    return not re.match(r"python:(__main__:|[^:]*:.*<)", endpoint)


def _shell_word(word: str | Path) -> str:
    """Quote a word for a shell. A path never looks like a flag, and control characters become escapes."""
    text = f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
    if text.isprintable():
        return shlex.quote(text)
    data = text.encode("utf-8", "surrogatepass")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in data) + "'"
