"""evalkit: did the talker garble the answer, or did the judge mishear it?

The names in `__all__` are the public Python interface. They load on first use, because pytest imports this
package at every start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalkit.api.builds import bisect, compare_builds
    from evalkit.api.compare import compare
    from evalkit.api.hard_words import hunt, pronounce
    from evalkit.api.runs import Report, collect, judge, load, run
    from evalkit.api.serve import serve
    from evalkit.api.sweep import sweep
    from evalkit.errors import EndpointError, EvalkitError, InputError, ModelError, UndecidedError
    from evalkit.listeners.determinism import deterministic
    from evalkit.records import Verdict
    from evalkit.waveforms.determinism.check import determinism, replay
    from evalkit.waveforms.diff.check import diff
    from evalkit.waveforms.parity.check import parity

__all__ = [
    "EndpointError",
    "EvalkitError",
    "InputError",
    "ModelError",
    "Report",
    "UndecidedError",
    "Verdict",
    "bisect",
    "collect",
    "compare",
    "compare_builds",
    "determinism",
    "deterministic",
    "diff",
    "hunt",
    "judge",
    "load",
    "parity",
    "pronounce",
    "replay",
    "run",
    "serve",
    "sweep",
]
_MODULES = {
    **dict.fromkeys(
        ("EndpointError", "EvalkitError", "InputError", "ModelError", "UndecidedError"), "errors"
    ),
    **dict.fromkeys(("Report", "collect", "judge", "load", "run"), "api.runs"),
    **dict.fromkeys(("hunt", "pronounce"), "api.hard_words"),
    **dict.fromkeys(("bisect", "compare_builds"), "api.builds"),
    "Verdict": "records",
    "compare": "api.compare",
    "determinism": "waveforms.determinism.check",
    "deterministic": "listeners.determinism",
    "diff": "waveforms.diff.check",
    "parity": "waveforms.parity.check",
    "replay": "waveforms.determinism.check",
    "serve": "api.serve",
    "sweep": "api.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'evalkit' has no attribute {name!r}")
    return getattr(import_module(f"evalkit.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
