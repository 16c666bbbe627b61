"""`evalkit.sweep`, and what it returns."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from evalkit.api.compare import ShownComparison
from evalkit.api.results import Location
from evalkit.api.runs import Talker, session_for
from evalkit.errors import InputError
from evalkit.keywords import SweepKeywords
from evalkit.options import JUDGING, MAX_ERRORS, MEASURING, ON, PROGRESS, Collecting, Gating, Judging
from evalkit.records import Rate
from evalkit.spelling import takes
from evalkit.stats.best_setting import RankedComparison
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.slice_labels import suite_to_slice
from evalkit.workflows.sweep import Varied, collect_sweep, plan_sweep, rank_settings, require_answers


class ShownSweep(RankedComparison, ShownComparison):
    """The figures of `evalkit sweep --json`, as attributes. It prints as that command's result."""

    __repr__ = ShownComparison.__repr__


@takes(*MEASURING, *JUDGING, ON, MAX_ERRORS, PROGRESS)
def sweep(
    suite: Location,
    endpoint: Talker | Sequence[Talker],
    *,
    vary: Varied | None = None,
    out: Location | None = None,
    on: Rate | None = None,
    by: str | None = None,
    max_errors: float = Gating.max_errors,
    panel: str = Judging.panel,
    device: str = Judging.device,
    calibration: Location | None = None,
    exact: bool = Judging.exact,
    **options: Unpack[SweepKeywords],
) -> ShownSweep:
    """Run a suite under every combination of the endpoints and the values in `vary`, and name the `best`.

    `vary` gives each key a list, as in `{"temperature": [0.5, 0.9]}`. The same `out` again resumes.
    """
    endpoints = [endpoint] if isinstance(endpoint, str) or callable(endpoint) else list(endpoint)
    if not endpoints:
        raise InputError("There is nothing to sweep: the list of endpoints is empty.")
    session = session_for(panel, device, calibration, exact, options)
    base = CollectOptions(endpoints[0], **Collecting.options().pick(options))
    settings = plan_sweep(base, endpoints=endpoints, vary=vary)
    loaded = suite_to_slice(suite, base.media_root, by)
    folders = collect_sweep(loaded, settings, None if out is None else Path(out))
    require_answers(folders)
    runs = {name: session.judge(folder) for name, folder in folders.items()}
    notes = [folder.note for folder in folders.values() if folder.note]
    return ShownSweep.of(rank_settings(runs, on, max_errors, notes, by), runs)
