"""A configuration's nights as one page."""

from pathlib import Path

from evalkit.nightly.history import REPORTS_FOLDER
from evalkit.nightly.reports import trend as trend_wording
from evalkit.nightly.reports.wording import configuration, fraction, outcome_phrase
from evalkit.nightly.results import Trend
from evalkit.reporting.html.charts import Axis, Plane, rate_axis
from evalkit.reporting.html.rendering import REPORT_FILE, link_to, render
from evalkit.store.outputs import write_output

DATES_SHOWN = 4


def write_trend_page(trend: Trend, out: Path, headline: str | None = None) -> Path:
    """Write the trend as a page. If it is among a night's reports, `headline` is that night's first line."""
    count = len(trend.nights)
    dated = range(count - 1, -1, -(1 + (count - 1) // DATES_SHOWN))
    dates = tuple(((place + 0.5) / count, _date(trend.nights[place].id)) for place in dated)
    rates = rate_axis(night.count.high for night in trend.nights if night.count)
    page = render(
        "nightly/reports/page",
        trend=trend,
        document=trend_wording.trend_document(trend, headline),
        configuration=configuration(trend.tags),
        plane=Plane(Axis(-0.5, count - 0.5, dates), rates),
        shifts=[shift.night for shift in trend.shifts],
        by_another_judge={again.night for again in trend.decided_again if not again.after},
        links=_links(trend, Path(out), of_a_night=headline is not None),
        wording=trend_wording,
        fraction=fraction,
        outcome_phrase=outcome_phrase,
    )
    return write_output(Path(out), page)


def _links(trend: Trend, out: Path, *, of_a_night: bool) -> dict[str, str]:
    """Link each night to its report, where it has one.

    A night's reports that lie outside the history travel alone, as a CI artifact, and link only each other.
    """
    folder, reports = out.resolve().parent, Path(trend.history, REPORTS_FOLDER).resolve()
    alone = of_a_night and folder.parent != reports
    pages = {} if alone else {night.id: reports / night.id / REPORT_FILE for night in trend.nights}
    if of_a_night:
        pages[trend.nights[-1].id] = folder / REPORT_FILE
    return {night: link_to(page, folder) for night, page in pages.items() if page.is_file()}


def _date(night: str) -> str:
    """Return the month and day with which a night's id begins, after its year."""
    return f"{night[4:6]}-{night[6:8]}"
