"""A configuration's nights as one page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.links import Link, links_in
from evalkit.nightly.history import REPORTS_FOLDER
from evalkit.nightly.reports import trend as trend_wording
from evalkit.nightly.reports.wording import configuration, outcome_phrase
from evalkit.nightly.results import Trend
from evalkit.reporting.commands import command
from evalkit.reporting.html.charts import Axis, Plane, rate_axis
from evalkit.reporting.html.rendering import REPORT_FILE, link_to, render
from evalkit.store.cache import short_digest
from evalkit.store.outputs import write_output
from evalkit.wording import kind_of_rate

DATES_SHOWN = 4
LIMIT_REACH = 4
"""A limit is drawn if it is at most this many times the top of the chart, so that it flattens no trend."""


def write_trend_page(
    trend: Trend, out: Path, headline: str | None = None, limit: float | None = None
) -> Path:
    """Write the trend as a page, with the `limit` on its rate.

    If the page is among a night's reports, `headline` is that night's first line.
    """
    count = len(trend.nights)
    dated = range(count - 1, -1, -(1 + (count - 1) // DATES_SHOWN))
    dates = tuple(((place + 0.5) / count, _date(trend.nights[place].id)) for place in dated)
    rates = rate_axis(night.count.high for night in trend.nights if night.count)
    if limit is not None and rates.high < limit <= LIMIT_REACH * rates.high:
        rates = rate_axis([limit])
    folder, of_a_night = Path(out).resolve().parent, headline is not None
    latest = latest_trend_file(trend)
    document = trend_wording.trend_document(trend, headline)
    sentences = [document.conclusion, *(trend_wording.shift_sentence(shift, trend) for shift in trend.shifts)]
    pooled = list(dict.fromkeys(replace(link, run="") for link in links_in(sentences) if link.nights))
    links = _links(trend, pooled, folder, of_a_night=of_a_night)
    # The report of a night that was decided again still shows its first verdicts.
    recounted = {again.night for again in trend.decided_again if again.after}
    page = render(
        "nightly/reports/page",
        trend=trend,
        document=document,
        configuration=configuration(trend.tags),
        plane=Plane(Axis(-0.5, count - 0.5, dates), rates),
        limit=limit,
        shifts={shift.night: shift for shift in trend.shifts},
        changes=trend_wording.changes_by_night(trend),
        date=_date,
        of_a_night=of_a_night,
        latest_link=link_to(latest, folder) if folder.parent == latest.parent and latest.is_file() else None,
        latest_command=_history_command(trend),
        by_another_judge={again.night for again in trend.decided_again if not again.after},
        links=links,
        counted_kind=kind_of_rate(trend.rate),
        run_pages={night: link for night, link in links.items() if night not in recounted},
        wording=trend_wording,
        nights_page="",
        pooled=pooled,
        outcome_phrase=outcome_phrase,
    )
    return write_output(Path(out), page)


def latest_trend_file(trend: Trend) -> Path:
    """Return where the history keeps its page of this configuration's trend, which each night renews."""
    suffix = f"-{short_digest(configuration(trend.tags))}" if trend.tags else ""
    return Path(trend.history, REPORTS_FOLDER).resolve() / f"trend{suffix}.html"


def _history_command(trend: Trend) -> str:
    tags = [word for key, value in sorted(trend.tags.items()) for word in ("--tag", f"{key}={value}")]
    return command(
        "evalkit", "history", "CONFIG", "--history", Path(trend.history), *tags, "--html", "trend.html"
    )


def _links(trend: Trend, pooled: Sequence[Link], folder: Path, *, of_a_night: bool) -> dict[str, str]:
    """Return the address of each night's report, for the nights in the trend or in the `pooled` counts.

    Nights without a report are left out.
    A night's reports that lie outside the history travel alone, as a CI artifact, and link only each other.
    """
    reports = Path(trend.history, REPORTS_FOLDER).resolve()
    alone = of_a_night and folder.parent != reports
    nights = [night.id for night in trend.nights] + [one.night for link in pooled for one in link.nights]
    pages = {} if alone else {night: reports / night / REPORT_FILE for night in nights}
    if of_a_night:
        pages[trend.nights[-1].id] = folder / REPORT_FILE
    return {night: link_to(page, folder) for night, page in pages.items() if page.is_file()}


def _date(night: str) -> str:
    """Return the month and day with which a night's id begins, after its year."""
    return f"{night[4:6]}-{night[6:8]}"
