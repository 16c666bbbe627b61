"""Writing a night's reports and pages into one folder."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from evalkit.nightly.reports.junit import junit_xml
from evalkit.nightly.reports.markdown import markdown
from evalkit.nightly.reports.page import write_trend_page
from evalkit.nightly.results import NightReport
from evalkit.records import JudgedRun
from evalkit.reporting.json_text import to_json
from evalkit.store.files import write_atomically
from evalkit.workflows.report import REPORT_FILE, write_report

TREND_FILE = "trend.html"
TEXTS: Mapping[str, Callable[[NightReport], str]] = {
    "nightly.md": markdown,
    "nightly.xml": junit_xml,
    "nightly.json": lambda own: to_json(own) + "\n",
}


def write_reports(report: NightReport, judged: JudgedRun | None, folder: Path) -> NightReport:
    """The report as it was written. Raises OSError, and then leaves no report that it could remove."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _write_texts(report, folder)  # First, since the pages may take all the room there is.
        if notes := _write_pages(report, judged, folder):
            report = replace(report, notes=(*report.notes, *notes))
            _write_texts(report, folder)
    except OSError:
        for name in (*TEXTS, REPORT_FILE, TREND_FILE):
            (folder / name).unlink(missing_ok=True)  # An earlier night's must not pass for tonight's.
        raise
    return report


def _write_texts(report: NightReport, folder: Path) -> None:
    for name, render in TEXTS.items():
        write_atomically(folder / name, render(report).encode("utf-8", "backslashreplace"))


def _write_pages(report: NightReport, judged: JudgedRun | None, folder: Path) -> list[str]:
    """A page that cannot be made is a note, and never changes a night's result."""
    try:
        for name in (REPORT_FILE, TREND_FILE):
            (folder / name).unlink(missing_ok=True)
        if report.trend:
            write_trend_page(report.trend, folder / TREND_FILE, report.headline)
        if judged and report.summary:
            allowed = report.summary.completeness.max_errors
            write_report(judged, folder / REPORT_FILE, max_errors=allowed, headline=report.headline)
    except Exception as error:
        return [f"The HTML pages were not all written. {error}"]
    return []
