"""A configuration's nights as one page."""

from pathlib import Path

from evalkit.nightly.reports.trend import BAR_COLUMN, shift_sentences, trend_rows
from evalkit.nightly.reports.wording import again_sentences, configuration
from evalkit.nightly.results import RED, Trend
from evalkit.reporting.html.charts import Axis, Plane, rate_axis
from evalkit.reporting.html.rendering import render, save_page

DATES_SHOWN = 4


def write_trend_page(trend: Trend, out: Path, headline: str | None = None) -> Path:
    """`headline` is the first line of the night that the page belongs to."""
    header, *rows = ([*row[:BAR_COLUMN], *row[BAR_COLUMN + 1 :]] for row in trend_rows(trend))
    count = len(trend.nights)
    dated = range(count - 1, -1, -(1 + (count - 1) // DATES_SHOWN))
    dates = tuple(((place + 0.5) / count, _date(trend.nights[place].id)) for place in dated)
    rates = rate_axis(night.count.high for night in trend.nights if night.count)
    page = render(
        "nightly/reports/page",
        trend=trend,
        headline=headline,
        red=RED,
        configuration=configuration(trend.tags),
        sentences=shift_sentences(trend),
        plane=Plane(Axis(-0.5, count - 0.5, dates), rates),
        shifts={shift.night for shift in trend.shifts},
        again=again_sentences(trend.decided_again),
        apart={one.night for one in trend.decided_again if not one.after},
        header=header,
        rows=rows,
    )
    return save_page(page, Path(out))


def _date(night: str) -> str:
    """The month and day with which a night's id begins, after its year."""
    return f"{night[4:6]}-{night[6:8]}"
