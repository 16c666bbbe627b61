"""`evalkit.serve`: the sandbox, in the background of a notebook or a script."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from evalkit.inputs.suites.suite import load_suite
from evalkit.sandbox.server import USUAL_FAULTS, Sandbox, SandboxOptions
from evalkit.spelling import takes


class Server:
    """A stand-in talker at `url`. It serves until `close`, the end of its `with` block, or the process's."""

    def __init__(self, options: SandboxOptions) -> None:
        self._stack = ExitStack()
        self.url = self._stack.enter_context(Sandbox(options)).url

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<evalkit sandbox at {self.url}>"


@takes()
def serve(
    *,
    garble_rate: float = SandboxOptions.garble_rate,
    faults: Sequence[str] = (),
    defects: Sequence[str] = (),
    suites: Sequence[str | Path] = (),
    port: int = 0,
    media_root: Path | None = None,
) -> Server:
    """Start the talker of `evalkit serve` on loopback, by default on a free port, and return at once."""
    known = [load_suite(suite, media_root) for suite in suites]
    return Server(SandboxOptions(port, garble_rate, faults or USUAL_FAULTS, suites=known, defects=defects))
