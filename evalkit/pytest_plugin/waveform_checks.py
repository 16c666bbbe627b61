"""Helpers for the waveform assertions: add the session's options to a call, and save plots of a failure."""

import hashlib
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.options import PROBING
from evalkit.pytest_plugin.workbench import Workbench
from evalkit.reporting.document import Fact
from evalkit.store.outputs import write_output
from evalkit.waveforms.diff.check import AudioDiff, RunDiff
from evalkit.waveforms.runs import is_endpoint

EVIDENCE_FOLDER = "waveforms"
MOST_PLOTS = 3


def evidence_path(bench: Workbench, name: str, kind: str = EVIDENCE_FOLDER) -> Path:
    """Name a folder for one assertion alone, within the session's run folder.

    A resumed session gets new ones. Audio from before the interruption says nothing of the talker now.
    """
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()
    folder = bench.run.path / kind / (bench.resumed_as or "")
    return folder / f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[-80:]}+{digest[:12]}"


def saved_plots(folder: Path, *diffs: AudioDiff | RunDiff) -> list[Fact]:
    """Plot the first comparisons that failed, and return a line that names each file."""
    clips = [diff for diff in diffs if isinstance(diff, AudioDiff)]
    pairs = [pair for diff in diffs if isinstance(diff, RunDiff) for pair in diff.pairs]
    clips += [pair.diff for pair in pairs if pair.diff is not None]
    lines = []
    for number, clip in enumerate([clip for clip in clips if not clip.passed][:MOST_PLOTS], 1):
        image = io.BytesIO()
        clip.plot().savefig(image, format="png")
        try:
            outcome = str(write_output(folder / f"plot-{number}.png", image.getvalue()))
        except InputError as error:
            outcome = str(error)
        lines.append(Fact("Plot", outcome, wrap=False))
    return lines


def with_session_settings(
    bench: Workbench, name: str, source: Any, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Add the session's options to a call's. A stored run takes no request options, and a function few."""
    options: dict[str, Any] = {"out": evidence_path(bench, name), "progress": False}
    options["max_errors"] = bench.max_errors(given.get("max_errors"))
    if is_endpoint(source):
        taken = PROBING.without("repeats") if isinstance(source, str) else PROBING.only("tags", "timeout")
        options |= taken.pick(bench.settings) | {"seed": bench.seed}
    options |= given
    if options.get("as_deployed") and "seed" not in given:
        options.pop("seed", None)
    return options
