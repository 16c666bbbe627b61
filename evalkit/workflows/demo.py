"""The demo's run: the `london` suite against the sandbox."""

from pathlib import Path
from urllib.parse import urlsplit

from evalkit.errors import InputError
from evalkit.sandbox.server import Sandbox, SandboxOptions
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions, collect

SUITE = "london"
REPEATS = 30
GARBLE_RATE = 0.2
PANEL = "small"
SEED = 1
TAGS = {"talker": "sandbox"}


def collect_demo(out: Path | None = None) -> RunFolder:
    """Start the sandbox, collect, and stop it. The same `out` again resumes."""
    with Sandbox(SandboxOptions(port=_port(out), garble_rate=GARBLE_RATE)) as sandbox:
        return collect(SUITE, CollectOptions(sandbox.url, repeats=REPEATS, seed=SEED, tags=TAGS), out)


def _port(out: Path | None) -> int:
    """Return the recorded port, since a run resumes only at the same endpoint, or 0 for any free one."""
    if out is None or not RunFolder.exists(out):
        return 0
    meta = RunFolder.open(out).meta
    if meta.tags != TAGS:
        raise InputError(f"{out} holds a run that is not the demo's. Choose a new folder.")
    return urlsplit(meta.endpoint or "").port or 0
