"""The phrases that a night's reports share."""

from collections.abc import Mapping, Sequence

from evalkit.links import Link, joined, linked, separated
from evalkit.nightly.history import BASELINES_FILE, Baseline, Tags
from evalkit.nightly.regression import RiseTest
from evalkit.nightly.results import Builds, Canary, DecidedAgain, Figures, NightReport, Outcome
from evalkit.records import FlawKind
from evalkit.stats.difference import POWER
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.gates.measures import MeasureGate
from evalkit.wording import NOTHING, count_of, percent, some_of

TITLES: Mapping[str, str] = {
    Outcome.INFRASTRUCTURE: "Infrastructure",
    Outcome.TALKER_REGRESSION: "Talker regression",
    Outcome.THINKER_FAULT: "Thinker fault",
    Outcome.JUDGE_NOISE: "Judge noise",
    Outcome.KNOWN_WEAKNESS: "Known weakness at its usual rate",
    Outcome.NO_BASELINE: "No baseline",
    Outcome.CLEAN: "Clean",
    Outcome.OVER_LIMIT: "Over the limit",
    Outcome.HIGHER: "Higher, not yet significant",
    Outcome.DRIFT: "Another voice or level",
}
UNPINNED = "No baseline is pinned."
LOST_PIN = f"A pin was lost: its line in {BASELINES_FILE} was cut short. Pin again with `evalkit baseline`."
REFERENCES = {"baseline": "in the baseline", "recent": "on recent nights", "case": "before"}
CANARY_REFERENCES = {"baseline": "the baseline", "previous": "the previous night"}
DRIFTS = {FlawKind.OTHER_VOICE: "voice", FlawKind.LEVEL: "loudness"}
SOURCES = {
    "readings": "from stored readings",
    "audio": "by listening to the audio",
    "history": "from figures in the history",
}


def fraction(failures: int, trials: int, link: Link | None = None) -> str:
    share = linked(f"{failures}/{trials}", link if failures else None)
    return joined(share, f" ({percent(failures / trials if trials else None)})")


def configuration(tags: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(tags.items())) or "no tags"


def rise_phrase(test: RiseTest, rate: str | None, links: Sequence[Link | None] = (None, None)) -> str:
    """Word a test. `links` are those of its count and of its reference."""
    place = f" in {test.case}" if test.case else ""
    nights = f" over {test.nights} nights" if test.nights > 1 else ""
    observed = joined(fraction(test.failures, test.trials, links[0]), f" {test.on or rate}{place}{nights}")
    if test.never_passed:
        return joined(observed, ", with no good clip to compare with")
    reference = fraction(test.reference_failures, test.reference_trials, links[1])
    return joined(observed, ", against ", reference, f" {REFERENCES[test.test]}, p = {test.p_value:.2g}")


def limit_phrase(gate: LimitGate | MeasureGate) -> str:
    reasons = separated(", and ", gate.reasons)
    if isinstance(gate, MeasureGate):
        return joined(f"{gate.name}: ", reasons)
    return joined(reasons or "passed", f" (at most {percent(gate.limit)} {gate.on.replace('_', ' ')})")


def drift_phrase(report: NightReport) -> str:
    """Say how the whole night's voice or level differs from the baseline's. Empty if neither does."""
    return "; ".join(reason for _, reason in report.drift.changes) if report.drift else ""


def uncompared_sentence(report: NightReport) -> str | None:
    if not (report.drift and report.drift.unchecked):
        return None
    parts = [f"{DRIFTS[kind]} ({reason})" for kind, reason in report.drift.unchecked.items()]
    return f"This night could not be compared with the baseline in {' and '.join(parts)}."


def reach_sentence(report: NightReport) -> str:
    """Say how large a rise a pass of the pooled tests rules out."""
    if report.detectable_rate is None:
        return "There are too few samples to detect any rise. Raise `samples`, or pin more nights."
    return (
        f"With this many samples, a rise to {percent(report.detectable_rate)} is detected on {POWER:.0%} of "
        "nights."
    )


def builds_phrase(builds: Builds) -> str:
    """Name the builds around a change of rate, as a clause to end its sentence."""
    if builds.before == builds.after:
        return f", with no change from build {builds.after}" if builds.after else ""
    if builds.before and builds.after:
        return f", between build {builds.before} and build {builds.after}"
    return f", first on build {builds.after}" if builds.after else f", after build {builds.before}"


def unpinned_sentence(tags: Tags, others: Sequence[Baseline]) -> str:
    """Say that no baseline is pinned, and name the other baselines, those with the nearest tags first."""
    if not others:
        return UNPINNED
    nearest = sorted(others, key=lambda other: len(other.tags.items() ^ tags.items()))
    named = [f"{configuration(other.tags)} (night {other.nights[-1].id})" for other in nearest]
    return (
        f"No baseline is pinned for {configuration(tags)}, only for {some_of(named)}. Each set of tags has "
        "its own, so give a commit or an image as --build."
    )


def over_limit_sentence(nights: Sequence[str]) -> str:
    return f"The baseline is itself over the limit, on night {some_of(nights)}, so it can hide a rise."


def judge_phrase(figures: Figures) -> str:
    return f"{figures.panel}, calibration {figures.calibration}"


def again_sentences(again: Sequence[DecidedAgain]) -> list[str]:
    """Say which nights were decided again and how, which rates moved, and which nights could not be."""
    sentences = []
    if pairs := [(one.before, one.after) for one in again if one.after]:
        counts = {how: sum(one.source == source for one in again) for source, how in SOURCES.items()}
        ways = ", ".join(f"{count_of(count, 'night')} {how}" for how, count in counts.items() if count)
        sentences.append(f"The panel {judge_phrase(pairs[0][1])} decided earlier nights again: {ways}.")
        groups = {"the baseline": True, "the other nights": False}
        for name, pinned in groups.items():
            if group := [(one.before, one.after) for one in again if one.after and one.baseline == pinned]:
                moves = " and ".join(_move(group, rate) for rate in ("wrong", "garbled"))
                sentences.append(f"In {name}, {moves}.")
    if left := [one.night for one in again if not one.after]:
        sentences.append(
            "These nights could not be decided again, so they are kept apart from the latest judge's "
            f"nights: {some_of(left)}."
        )
    return sentences


def _move(pairs: Sequence[tuple[Figures, Figures]], rate: str) -> str:
    before, after = (
        fraction(sum(getattr(night, rate) for night in side), sum(night.trials for night in side))
        for side in zip(*pairs, strict=True)
    )
    return f"{rate} stayed at {after}" if before == after else f"{rate} went from {before} to {after}"


def outcome_phrase(outcome: str | None) -> str:
    return TITLES.get(outcome or "", outcome or NOTHING).lower()


def canary_sentence(report: NightReport) -> str | None:
    states = set(report.canary.values())
    if not states:
        return None
    for state, phrase in ((Canary.CHANGED, "audio changed"), (Canary.UNCHANGED, "audio unchanged")):
        if since := [CANARY_REFERENCES[name] for name, seen in report.canary.items() if seen is state]:
            return f"Canary: {phrase} since {' and '.join(since)}. It never gates."
    if Canary.UNREPEATABLE in states:
        return "Canary: one seed gave different audio tonight, so this server cannot show a change."
    return (
        "Canary: not collected."
        if Canary.MISSING in states
        else "Canary: recorded, with nothing to compare yet."
    )
