"""Writing the HTML pages. No model is loaded."""

from pathlib import Path

from evalkit.errors import InputError
from evalkit.nightly.reports.page import trend_page
from evalkit.nightly.results import Trend
from evalkit.records import JudgedRun
from evalkit.reporting.html.comparison import comparison_page
from evalkit.reporting.html.report import report_page
from evalkit.stats.compare import Comparison
from evalkit.store.files import write_atomically
from evalkit.waveforms.diff.check import AudioDiff, RunDiff
from evalkit.waveforms.diff.page import Compared, diff_page
from evalkit.workflows.summary import summarise

REPORT_FILE = "report.html"
MAX_MB = 20.0
"""The time that a page takes to open grows with its size."""
REVIEW_CLIPS = 100


def write_report(
    run: JudgedRun, out: Path | None = None, *, max_mb: float = MAX_MB, review_clips: int = REVIEW_CLIPS
) -> Path:
    """Write a run's page, by default to RUN/report.html. It says what it left out to stay within `max_mb`.

    The review mode's random subset has up to `review_clips` clips.
    """
    if not 0 < max_mb < float("inf"):
        raise InputError(f"A page's size must be a number of MB above 0, not {max_mb:g}.")
    if review_clips < 0:
        raise InputError(f"The random subset needs 0 clips or more, not {review_clips}.")
    page = Path(run.path) / REPORT_FILE if out is None else Path(out)
    return _save(report_page(run, summarise(run), page, int(max_mb * 1e6), review_clips), page)


def write_comparison_page(comparison: Comparison, out: Path) -> Path:
    """Write the page of a comparison of runs or counts."""
    return _save(comparison_page(comparison), Path(out))


def write_diff_page(diff: AudioDiff | RunDiff, out: Path) -> Path:
    """Write the page of a waveform diff of two clips, or of two runs."""
    if isinstance(diff, AudioDiff):
        return _save(diff_page(diff.summary, [Compared("", diff.summary, diff)]), Path(out))
    pairs = [Compared(pair.a or pair.b or "", pair.summary, pair.diff) for pair in diff.pairs]
    return _save(diff_page(diff.summary, pairs, (diff.a, diff.b)), Path(out))


def write_trend_page(trend: Trend, out: Path) -> Path:
    """Write the page of a configuration's nights."""
    return _save(trend_page(trend), Path(out))


def _save(page: str, out: Path) -> Path:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Name a file, such as {out / REPORT_FILE}.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out, page.encode())
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Choose another place.") from error
    return out
