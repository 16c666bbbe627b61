"""Write a night's reports and pages into one folder."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from evalkit.errors import InputError
from evalkit.links import Part, from_parts
from evalkit.nightly.audio import with_audio_state
from evalkit.nightly.history import REPORTS_FOLDER, History, Night
from evalkit.nightly.reports.junit import junit_xml
from evalkit.nightly.reports.night import night_document
from evalkit.nightly.reports.page import latest_trend_file, write_trend_page
from evalkit.nightly.results import NightReport, Trend
from evalkit.records import JudgedRun
from evalkit.reporting.html.report import NightNote
from evalkit.reporting.json_text import to_json, with_conclusion
from evalkit.reporting.markdown.render import as_markdown
from evalkit.store.outputs import write_output
from evalkit.workflows.report import REPORT_FILE, write_report

TREND_FILE = "trend.html"
JSON_FILE = "nightly.json"
TEXTS: Mapping[str, Callable[[NightReport], str]] = {
    "nightly.md": lambda report: as_markdown(night_document(report)),
    "nightly.xml": junit_xml,
    JSON_FILE: lambda report: to_json(with_conclusion(report.headline, report)) + "\n",
}


def write_reports(report: NightReport, judged: JudgedRun | None, folder: Path) -> NightReport:
    """Write the reports, and return the report as written. After an InputError, none is left behind."""
    try:
        _write_texts(report, folder)  # First, since the pages may take all the room there is.
        if notes := _write_pages(report, judged, folder):
            report = replace(report, notes=(*report.notes, *notes))
            _write_texts(report, folder)
    except InputError:
        remove_reports(folder)
        raise
    return report


def remove_reports(folder: Path) -> None:
    """Remove a night's reports as far as possible, so that they cannot pass for a later night's."""
    for name in (*TEXTS, REPORT_FILE, TREND_FILE):
        with suppress(OSError):
            (folder / name).unlink()


def refresh_trend_pages(history: History, oldest_pruned: Night) -> None:
    """Write again the history's trend pages that may link to pruned clips. One that fails stays as it is."""
    adapter, parts_adapter = TypeAdapter(Trend), TypeAdapter(list[Part])
    for night in history.nights(oldest_pruned.tags):
        folder = history.path / REPORTS_FOLDER / night.id
        if night.collected_at >= oldest_pruned.collected_at and (folder / TREND_FILE).exists():
            with suppress(InputError, OSError, ValueError, KeyError):
                stored = json.loads((folder / JSON_FILE).read_bytes())
                trend = with_audio_state(adapter.validate_python(stored["trend"]), history)
                limits = {gate["on"]: gate["limit"] for gate in stored["limits"]}
                parts = stored.get("headline_parts") or [{"text": stored["headline"]}]
                headline = from_parts(parts_adapter.validate_python(parts))
                write_trend_page(trend, folder / TREND_FILE, headline, limits.get(trend.rate))


def _write_texts(report: NightReport, folder: Path) -> None:
    for name, render in TEXTS.items():
        write_output(folder / name, render(report))


def _write_pages(report: NightReport, judged: JudgedRun | None, folder: Path) -> list[str]:
    """Write the pages, and return a note if that fails. A failure never changes a night's result."""
    try:
        for name in (REPORT_FILE, TREND_FILE):
            (folder / name).unlink(missing_ok=True)
        try:
            if judged and report.summary:
                night = NightNote(
                    report.night, report.headline, folder / TREND_FILE if report.trend else None
                )
                write_report(judged, folder / REPORT_FILE, summary=report.summary, night=night)
        finally:  # Last, since it links only to a page that is there.
            if report.trend:
                _write_trend_pages(report, report.trend, folder)
    except Exception as error:
        return [f"The HTML pages were not all written. {error}"]
    return []


def _write_trend_pages(report: NightReport, trend: Trend, folder: Path) -> None:
    """Write the trend up to this night. If it is the latest, also renew the history's own page."""
    limit = next((gate.limit for gate in report.limits if gate.on == trend.rate), None)
    latest = latest_trend_file(trend)
    if folder.resolve().parent == latest.parent or latest.exists():
        with suppress(InputError):  # The night's own page matters more.
            nights = History(Path(trend.history)).nights(trend.tags)
            if nights and nights[-1].id == report.night:
                write_trend_page(trend, latest, limit=limit)
    write_trend_page(trend, folder / TREND_FILE, report.headline, limit)
