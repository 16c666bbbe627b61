"""`evalkit.compare_builds` and `evalkit.bisect`, and what they return."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from evalkit.api.compare import ShownComparison
from evalkit.api.results import Location
from evalkit.api.runs import session_for
from evalkit.gates import conclude
from evalkit.keywords import BisectKeywords, HuntKeywords
from evalkit.options import (
    BISECT_BUDGET,
    BISECTING,
    COMPARE_BUDGET,
    HUNTING,
    JUDGING,
    MAX_ERRORS,
    MAX_INCREASE,
    ON,
    PROGRESS,
    Collecting,
    Gating,
    Judging,
)
from evalkit.records import Rate
from evalkit.reporting.document import Document
from evalkit.reporting.terminal.render import Printable
from evalkit.spelling import takes
from evalkit.workflows.builds import first_bad, until_no_worse
from evalkit.workflows.builds.bisection_report import bisection_document, write_bisection_page
from evalkit.workflows.builds.build_list import Builds, list_builds
from evalkit.workflows.builds.build_sampling import build_job
from evalkit.workflows.sweep import Varied


class ShownBisection(Printable, first_bad.Bisection):
    """The figures of `evalkit bisect --json`, as attributes. It is true only if it names a build."""

    def __bool__(self) -> bool:
        return conclude(self.gates).passed

    def write_html(self, out: Location) -> Path:
        """Write the page that draws each build's probability."""
        return write_bisection_page(self, Path(out))

    def document(self) -> Document:
        return bisection_document(self)


@takes(MAX_INCREASE, COMPARE_BUDGET, *HUNTING, *JUDGING, ON, MAX_ERRORS, PROGRESS)
def compare_builds(
    suite: Location,
    builds: Builds,
    endpoint: str | None = None,
    *,
    max_increase: float,
    start: str | None = None,
    budget: int | None = None,
    out: Location | None = None,
    on: Rate | None = None,
    by: str | None = None,
    max_errors: float = Gating.max_errors,
    panel: str = Judging.panel,
    device: str = Judging.device,
    calibration: Location | None = None,
    exact: bool = Judging.exact,
    **options: Unpack[HuntKeywords],
) -> ShownComparison:
    """Ask two builds for pairs until it is decided whether the second is no worse. It is true only if so.

    `builds` are two URLs or functions, or a dict that names them. With `endpoint` they are names, which
    replace `{build}` in it, and which the shell command `start` reads from EVALKIT_BUILD.
    """
    judge = session_for(panel, device, calibration, exact, {**options, "progress": False})
    search: Mapping[str, Any] = {"start": start, "budget": budget, "on": on, "max_errors": max_errors}
    job = build_job(
        suite,
        list_builds(builds, endpoint, start),
        Collecting.options().pick(options),
        judge,
        out,
        by=by,
        **search,
    )
    found = until_no_worse.compare_builds(job, max_increase)
    return ShownComparison.of(found.comparison, found.runs)


@takes(BISECT_BUDGET, *BISECTING, *JUDGING, ON, MAX_ERRORS, PROGRESS)
def bisect(
    suite: Location,
    builds: Builds,
    endpoint: str | None = None,
    *,
    start: str | None = None,
    budget: int | None = None,
    vary: Varied | None = None,
    out: Location | None = None,
    on: Rate | None = None,
    max_errors: float = Gating.max_errors,
    panel: str = Judging.panel,
    device: str = Judging.device,
    calibration: Location | None = None,
    exact: bool = Judging.exact,
    **options: Unpack[BisectKeywords],
) -> ShownBisection:
    """Find the first bad one of some builds, which are given oldest first, and as for `compare_builds`.

    The settings in `vary`, such as `{"temperature": [0.5, 0.7]}`, are then tried on that build.
    """
    judge = session_for(panel, device, calibration, exact, {**options, "progress": False})
    search: Mapping[str, Any] = {"start": start, "budget": budget, "on": on, "max_errors": max_errors}
    job = build_job(
        suite, list_builds(builds, endpoint, start), Collecting.options().pick(options), judge, out, **search
    )
    return ShownBisection(**vars(first_bad.bisect(job, vary)))
