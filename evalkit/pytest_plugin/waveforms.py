"""What the assertions about waveforms share: their settings, and the evidence that a failure leaves."""

import hashlib
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.options import COLLECTING, PROBING
from evalkit.pytest_plugin.workbench import Workbench
from evalkit.reporting.terminal.layout import LABEL_WIDTH
from evalkit.store.outputs import write_output
from evalkit.waveforms.diff.check import AudioDiff, RunDiff
from evalkit.waveforms.runs import is_endpoint

EVIDENCE_FOLDER = "waveforms"
MOST_PLOTS = 3


def evidence_path(bench: Workbench, name: str) -> Path:
    """A folder in the session's run folder, for one assertion alone."""
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()
    return bench.run.path / EVIDENCE_FOLDER / f"{re.sub(r'[^A-Za-z0-9]+', '_', name)[-80:]}+{digest[:12]}"


def saved_plots(folder: Path, *found: AudioDiff | RunDiff) -> list[str]:
    """Plot the first comparisons that failed. Returns a line for each file."""
    clips = [one for one in found if isinstance(one, AudioDiff)]
    clips += [
        pair.diff for one in found if isinstance(one, RunDiff) for pair in one.pairs if pair.diff is not None
    ]
    lines = []
    for number, clip in enumerate([clip for clip in clips if not clip.passed][:MOST_PLOTS], 1):
        path = folder / f"plot-{number}.png"
        image = io.BytesIO()
        clip.plot().savefig(image, format="png")
        try:
            lines.append(f"{'plot':<{LABEL_WIDTH}}{write_output(path, image.getvalue())}")
        except InputError as error:
            lines.append(f"{'plot':<{LABEL_WIDTH}}{error}")
    return lines


def with_session_settings(
    bench: Workbench, name: str, source: Any, given: Mapping[str, Any]
) -> dict[str, Any]:
    """The call's options over the session's. A stored run takes no request options, and a function few."""
    options: dict[str, Any] = {"out": evidence_path(bench, name), "progress": False}
    options["max_errors"] = bench.max_errors(given.get("max_errors"))
    if is_endpoint(source):
        taken = PROBING.without("repeats") if isinstance(source, str) else PROBING.only("tags", "timeout_s")
        options |= taken.pick(bench.settings) | {"seed": bench.seed}
    options |= COLLECTING.without_aliases(given)
    if options.get("as_deployed") and "seed" not in given:
        options.pop("seed", None)
    return options
