"""Write evalkit/keywords.py from the declared options.

python tools/make_keywords.py
"""

import inspect
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import evalkit
from evalkit.options import GATING, REQUESTING
from evalkit.schema import Option

MODULE = Path(__file__).parents[1] / "evalkit" / "keywords.py"
HEAD = '''"""What each Python function takes beyond its explicit parameters, for editors and type checkers.

tools/make_keywords.py writes this file from `options`. Do not edit it.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict
'''


def further_options(function: Callable[..., Any]) -> list[Option]:
    explicit = inspect.signature(function).parameters
    return [option for option in vars(function)["_options"] if option.name not in explicit]


def typed_dict(name: str, options: Iterable[Option]) -> str:
    lines = [f"\n\nclass {name}Keywords(TypedDict, total=False):\n"]
    for option in options:
        annotation = re.sub(r"[\w.]+\.", "", inspect.formatannotation(option.annotation))
        lines.append(f"    {option.name}: {annotation}\n")
    return "".join(lines)


def module() -> str:
    names = ("collect", "judge", "run", "hunt", "bisect", "sweep", "parity", "determinism", "replay")
    taken: dict[str, Iterable[Option]] = {
        name.capitalize(): further_options(getattr(evalkit, name)) for name in names
    }
    taken |= {"Gate": GATING, "Request": REQUESTING}
    return HEAD + "".join(typed_dict(name, options) for name, options in taken.items())


if __name__ == "__main__":
    MODULE.write_text(module(), encoding="utf-8")
