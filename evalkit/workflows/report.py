"""Write the pages of a run and of a comparison. No model is loaded."""

from collections.abc import Mapping
from pathlib import Path

from evalkit.errors import InputError
from evalkit.read_log import read_log
from evalkit.records import JudgedRun
from evalkit.reporting.html.comparison import comparison_page
from evalkit.reporting.html.rendering import REPORT_FILE
from evalkit.reporting.html.report import NightNote, report_page
from evalkit.reporting.html.review import blind_page
from evalkit.stats.compare import Comparison
from evalkit.stats.means import ColumnComparison
from evalkit.stats.summary import Summary
from evalkit.store.outputs import write_output
from evalkit.workflows.calibrate.unused import unused_calibration
from evalkit.workflows.slice_labels import labels_by
from evalkit.workflows.summary import summarise

MAX_MB = 20.0
"""The time that a page takes to open grows with its size."""
REVIEW_CLIPS = 100
REVIEW_FILE = "review.html"


@read_log()  # Python calls it outside any command.
def write_report(
    run: JudgedRun,
    out: Path | None = None,
    *,
    max_mb: float = MAX_MB,
    review_clips: int = REVIEW_CLIPS,
    summary: Summary | None = None,
    night: NightNote | None = None,
) -> Path:
    """Write a run's page, by default to RUN/report.html. It says what it left out to stay within `max_mb`.

    The review mode's random subset has up to `review_clips` clips. A nightly run names its `night`.
    Give the run's `summary` if it was made under limits, so that the page shows their gates.
    """
    max_bytes = _checked_bytes(max_mb, review_clips)
    page = Path(run.path) / REPORT_FILE if out is None else Path(out)
    summary = summary or summarise(run)
    slices = labels_by(summary.by, [run])[0] if summary.by else {}
    unused = unused_calibration(run)
    return write_output(page, report_page(run, summary, page, max_bytes, review_clips, night, unused, slices))


def write_blind_review(
    run: JudgedRun, out: Path | None = None, *, max_mb: float = MAX_MB, review_clips: int = REVIEW_CLIPS
) -> Path:
    """Write the review as a page that holds no verdict, by default to RUN/review.html."""
    page = blind_page(run, _checked_bytes(max_mb, review_clips), review_clips)
    return write_output(Path(run.path) / REVIEW_FILE if out is None else Path(out), page)


def write_comparison_page(
    comparison: Comparison | ColumnComparison, out: Path, runs: Mapping[str, JudgedRun] | None = None
) -> Path:
    """Write the page of a comparison. Given the sides' `runs`, it plays the pairs that differ."""
    runs, by = runs or {}, comparison.by if isinstance(comparison, Comparison) else None
    slices = dict(zip(runs, labels_by(by, list(runs.values())), strict=True)) if by and runs else {}
    return write_output(Path(out), comparison_page(comparison, runs, Path(out), slices))


def _checked_bytes(max_mb: float, review_clips: int) -> int:
    if not 0 < max_mb < float("inf"):
        raise InputError(f"A page's size must be a number of MB above 0, not {max_mb:g}.")
    if review_clips < 0:
        raise InputError(f"The random subset needs 0 clips or more, not {review_clips}.")
    return int(max_mb * 1e6)
