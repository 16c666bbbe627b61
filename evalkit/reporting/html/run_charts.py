"""Compute the figures that a run's charts draw."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.records import Result, Verdict
from evalkit.reporting.html.charts import Plane, axis
from evalkit.reporting.html.clip_kinds import sound_changes
from evalkit.stats.listeners import CI_JUDGE, by_listener
from evalkit.stats.retry import RetryTest, retry_odds
from evalkit.stats.slices import Slice, slice_rates
from evalkit.stats.summary import Summary
from evalkit.stats.trials import RunTally

HEARD_VERDICTS = (Verdict.CORRECT, Verdict.DEGRADED, Verdict.WRONG, Verdict.BROKEN)
CURVE_POINTS = 101
PERCENTILES = (50, 90, 99, 100)
MAX_DOTS = 2_000


@dataclass(frozen=True)
class Bar:
    """A rate, and the counts that make it up: wrong or broken, degraded, correct, and flawed."""

    name: str
    kind: str
    """The kind of clip that it counts."""
    tally: RunTally
    parts: tuple[int, int, int, int]


@dataclass(frozen=True)
class PhoneChange:
    expected: str | None
    heard: str | None
    garbled: int
    """The number of garbled clips in which it was heard."""
    correct: int


@dataclass(frozen=True)
class Latency:
    percentiles: Mapping[str, Sequence[float]]
    plane: Plane
    totals: Sequence[tuple[float, float]]
    """Position in the send order, and seconds."""
    firsts: Sequence[tuple[float, float]]


def headline_bars(summary: Summary) -> list[Bar]:
    wrong, garbled = summary.wrong.failures, summary.garbled.failures
    bars = [
        Bar("Garbled", "garbled", summary.garbled, (wrong, garbled - wrong, 0, 0)),
        Bar("Wrong or broken", "wrong or broken", summary.wrong, (wrong, 0, 0, 0)),
    ]
    if summary.flawed.trials:
        bars.append(Bar("Flawed", "flawed", summary.flawed, (0, 0, 0, summary.flawed.failures)))
    if (ci := summary.listeners.get(CI_JUDGE)) and ci.reported.trials:
        bars.append(Bar("CI judge fails", "CI judge fails", ci.reported, (*ci.failures_by_verdict, 0)))
    return bars


def fails_by_verdict(trials: Sequence[Result], listener: str) -> dict[Verdict, tuple[int, int]]:
    """Count, for each verdict that occurs, the clips that a listener failed and those that it judged."""
    failed = by_listener(listener)
    calls = Counter((result.judgement.verdict, failed(result)) for result in trials)
    occurring = {verdict for verdict, _ in calls}
    return {v: (calls[v, True], calls[v, True] + calls[v, False]) for v in HEARD_VERDICTS if v in occurring}


def phone_changes(trials: Sequence[Result]) -> list[PhoneChange]:
    """Count the clips with each change that good speech does not make, most garbled clips first."""
    counts = Counter(
        (*change, result.judgement.verdict.counts_as("garbled"))
        for result in trials
        for change in sound_changes(result.judgement.words, result.sample.language)
    )
    pairs = dict.fromkeys((expected, heard) for expected, heard, _ in counts)
    changes = [PhoneChange(a, b, counts[a, b, True], counts[a, b, False]) for a, b in pairs]
    return sorted(changes, key=lambda change: (-change.garbled, -change.correct))


def language_rates(results: Sequence[Result], summary: Summary) -> dict[str, Slice]:
    """Give the rates of each language, if there are several and the summary is not already sliced by them."""
    languages = {r.sample.id: r.sample.language_tag or r.sample.language for r in results}
    if len(set(languages.values())) < 2 or summary.by == "language":
        return {}
    return slice_rates(results, languages, "garbled")


def retry_curve(test: RetryTest, *, same_seeds: bool) -> list[tuple[float, float]]:
    rates = map(float, np.linspace(0, 1, CURVE_POINTS))
    return [(rate, retry_odds(rate, test, same_seeds=same_seeds).test_pass) for rate in rates]


def latency_of(results: Sequence[Result]) -> Latency | None:
    """Gather the latencies of the requests that were answered. Return None if nothing was timed."""
    samples = [result.sample for result in results if result.sample.error is None]
    firsts = [(s.order + 1.0, s.first_audio_s) for s in samples if s.first_audio_s is not None]
    totals = [(s.order + 1.0, s.total_s) for s in samples if s.total_s is not None]
    if not totals:
        return None
    percentiles = {
        name: np.percentile([seconds for _, seconds in points], PERCENTILES).tolist()
        for name, points in (("First audio", firsts), ("Whole reply", totals))
        if points
    }
    places, seconds = zip(*firsts, *totals, strict=True)
    step = -(-len(totals) // MAX_DOTS)
    return Latency(percentiles, Plane(axis(places, least=1), axis(seconds)), totals[::step], firsts[::step])
