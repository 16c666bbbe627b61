"""A configuration's nights as one page."""

from pathlib import Path

from evalkit.nightly.history import REPORTS_FOLDER
from evalkit.nightly.reports import trend as trend_words
from evalkit.nightly.reports.wording import again_sentences, configuration, fraction, outcome_phrase
from evalkit.nightly.results import Trend
from evalkit.reporting.html.charts import Axis, Plane, rate_axis
from evalkit.reporting.html.rendering import REPORT_FILE, link_to, render
from evalkit.store.outputs import write_output

DATES_SHOWN = 4


def write_trend_page(trend: Trend, out: Path, headline: str | None = None) -> Path:
    """`headline` is the first line of the night that the page belongs to, if it belongs to one."""
    count = len(trend.nights)
    dated = range(count - 1, -1, -(1 + (count - 1) // DATES_SHOWN))
    dates = tuple(((place + 0.5) / count, _date(trend.nights[place].id)) for place in dated)
    rates = rate_axis(night.count.high for night in trend.nights if night.count)
    page = render(
        "nightly/reports/page",
        trend=trend,
        headline=headline,
        configuration=configuration(trend.tags),
        plane=Plane(Axis(-0.5, count - 0.5, dates), rates),
        shifts=[shift.night for shift in trend.shifts],
        again=again_sentences(trend.decided_again),
        apart={one.night for one in trend.decided_again if not one.after},
        links=_links(trend, Path(out), of_a_night=headline is not None),
        words=trend_words,
        fraction=fraction,
        outcome_phrase=outcome_phrase,
    )
    return write_output(Path(out), page)


def _links(trend: Trend, out: Path, *, of_a_night: bool) -> dict[str, str]:
    """Each night's report, where there is one.

    A night's reports that lie outside the history travel alone, as a CI artifact, and link only each other.
    """
    folder, reports = out.resolve().parent, Path(trend.history, REPORTS_FOLDER).resolve()
    alone = of_a_night and folder.parent != reports
    pages = {} if alone else {night.id: reports / night.id / REPORT_FILE for night in trend.nights}
    if of_a_night:
        pages[trend.nights[-1].id] = folder / REPORT_FILE
    return {night: link_to(page, folder) for night, page in pages.items() if page.is_file()}


def _date(night: str) -> str:
    """The month and day with which a night's id begins, after its year."""
    return f"{night[4:6]}-{night[6:8]}"
