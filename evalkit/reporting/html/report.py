"""A judged run as one page."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.errors import InputError
from evalkit.records import JudgedRun
from evalkit.reporting.commands import Advice
from evalkit.reporting.html import run_charts
from evalkit.reporting.html.charts import Plane, rate_axis
from evalkit.reporting.html.clip_kinds import KINDS, NEED_A_LOOK, ClipIndex, change_group
from evalkit.reporting.html.inputs import inputs_section
from evalkit.reporting.html.origin import Origin
from evalkit.reporting.html.packing import AUDIO_LEFT_OUT, Packed, pack
from evalkit.reporting.html.rendering import link_to, render
from evalkit.reporting.html.review import entry_bytes, review_of
from evalkit.reporting.results.summary import summary_document
from evalkit.reporting.settings import flat_settings
from evalkit.stats.summary import Summary
from evalkit.stats.trials import select_trials, worst_first
from evalkit.store.meta import RunMeta

NOTES_BYTES = 2_000
FEWEST_ROWS, MOST_ROWS = 5, 20
"""The list starts with the clips that need a look, within these bounds. A button shows more."""


@dataclass(frozen=True)
class NightNote:
    """The night of the nightly job that a run holds."""

    id: str
    headline: str
    trend: Path | None
    """The page of the trend as it was on that night."""
    pruned: bool = False


def report_page(
    run: JudgedRun,
    summary: Summary,
    page: Path,
    max_bytes: int,
    review_clips: int,
    night: NightNote | None = None,
    unused: Advice | None = None,
    slices: Mapping[str, str] | None = None,
) -> str:
    """Render a run's page. `page` is where it will be saved, so that it can link audio that has no room.

    `unused` is advice about a calibration that is not in use. `slices` gives each sample's value of
    `summary.by`, by its id.
    """
    origin, trend = Origin.at(Path(run.path)), night.trend if night else None
    trend_link = link_to(trend.resolve(), page.resolve().parent) if trend else None
    index = ClipIndex(run.results, summary.by, slices or {}, summary.worst)
    needing_a_look = sum(index.urgency(result) < len(NEED_A_LOOK) for result in run.results)
    values = _findings(run, summary, origin.folder.meta) | {
        "index": index,
        "kinds": KINDS,
        "first_rows": min(max(needing_a_look, FEWEST_ROWS), MOST_ROWS),
        "max_bytes": max_bytes,
        "night": night,
        "trend_link": trend_link,
        "listed_runs": [""],
        "nights_page": trend_link,
        "unused": unused,
        "inputs": inputs_section(origin.folder, run.results, page, max_bytes),
    }
    frame = render("report", **values, **_clips(run, Packed((), (), True)))
    reviewable = min(review_clips, len(run.results)) + len(summary.review)
    queued = reviewable * max(map(entry_bytes, run.results), default=0)
    room = max_bytes - len(frame.encode()) - NOTES_BYTES - queued
    if room <= 0:
        raise InputError(f"The report of {run.path} needs more than {max_bytes / 1e6:g} MB. Raise --max-mb.")
    packed = pack(run.results, index, origin, page, room, review_clips)
    return render("report", **values, **_clips(run, packed))


def _findings(run: JudgedRun, summary: Summary, meta: RunMeta) -> dict[str, Any]:
    trials, test = select_trials(run.results).results, summary.retry_test
    bars = run_charts.headline_bars(summary)
    languages = run_charts.language_rates(run.results, summary)
    garbled_and_wrong = zip(summary.garbled.cases, summary.wrong.cases, strict=True)
    cases = sorted(garbled_and_wrong, key=lambda pair: worst_first(pair[0]))
    return {
        "name": Path(run.path).resolve().name,
        "summary": summary,
        "document": summary_document(summary),
        "meta": meta,
        "judged_by": meta.panels.get(run.panel.key, {}),
        "settings": list(flat_settings(meta.settings)),
        "bars": bars,
        "bar_axis": rate_axis(bar.tally.high or bar.tally.rate for bar in bars),
        "fails": {name: run_charts.fails_by_verdict(trials, name) for name in summary.listeners},
        "cases": cases,
        "case_axis": rate_axis(garbled.high or garbled.rate for garbled, _ in cases),
        "languages": languages,
        "language_axis": rate_axis(one.garbled.high for one in languages.values()),
        "changes": run_charts.phone_changes(trials),
        "change_group": change_group,
        "retry_plane": Plane(rate_axis([1]), rate_axis([1])),
        "fresh_seeds": run_charts.retry_curve(test, same_seeds=False),
        "same_seeds": run_charts.retry_curve(test, same_seeds=True),
        "latency": run_charts.latency_of(run.results),
    }


def _clips(run: JudgedRun, packed: Packed) -> dict[str, Any]:
    left_out = [card for card in packed.cards if card.left_out]
    return {
        "packed": packed,
        "left_out_group": AUDIO_LEFT_OUT,
        "left_out": len(left_out),
        "left_out_failures": sum(card.result.judgement.verdict.counts_as("garbled") for card in left_out),
        "left_out_doubtful": sum(card.result.judgement.review for card in left_out),
        "review": review_of(
            run,
            [card.result for card in packed.random_subset],
            {card.result.sample.id: card.rank for card in packed.cards},
            [card.result for card in packed.cards if card.embedded],
        ),
    }
