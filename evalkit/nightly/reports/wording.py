"""The phrases that a night's reports share."""

from collections.abc import Mapping, Sequence

from evalkit.nightly.regression import RiseTest
from evalkit.nightly.results import Canary, DecidedAgain, Figures, NightReport, Outcome
from evalkit.wording import NOTHING, count_of, percent, some_of

TITLES: Mapping[str, str] = {
    Outcome.INFRASTRUCTURE: "Infrastructure",
    Outcome.TALKER_REGRESSION: "Talker regression",
    Outcome.THINKER_FAULT: "Thinker fault",
    Outcome.JUDGE_NOISE: "Judge noise",
    Outcome.KNOWN_WEAKNESS: "Known weakness at its usual rate",
    Outcome.NO_BASELINE: "No baseline",
    Outcome.CLEAN: "Clean",
}
REFERENCES = {"baseline": "in the baseline", "recent": "on recent nights", "case": "before"}
CANARY_REFERENCES = {"baseline": "the baseline", "previous": "the previous night"}
SOURCES = {
    "readings": "from stored readings",
    "audio": "by listening to the audio",
    "history": "from figures in the history",
}


def fraction(failures: int, trials: int) -> str:
    return f"{failures}/{trials} ({percent(failures / trials)})"


def configuration(tags: Mapping[str, str]) -> str:
    return ", ".join(f"{key}={value}" for key, value in sorted(tags.items())) or "no tags"


def rise_phrase(test: RiseTest, rate: str | None) -> str:
    place = f" in {test.case}" if test.case else ""
    nights = f" over {test.nights} nights" if test.nights > 1 else ""
    reference = f"{fraction(test.reference_failures, test.reference_trials)} {REFERENCES[test.test]}"
    found = f"{fraction(test.failures, test.trials)} {rate}{place}{nights}"
    return f"{found}, against {reference}, p = {test.p_value:.2g}"


def judge_phrase(figures: Figures) -> str:
    return f"{figures.panel}, calibration {figures.calibration}"


def again_sentences(again: Sequence[DecidedAgain]) -> list[str]:
    """Which nights were decided again and how, what moved, and which could not be."""
    sentences = []
    if pairs := [(one.before, one.after) for one in again if one.after]:
        counts = {how: sum(one.source == source for one in again) for source, how in SOURCES.items()}
        ways = ", ".join(f"{count_of(count, 'night')} {how}" for how, count in counts.items() if count)
        sentences.append(f"Decided again by the panel {judge_phrase(pairs[0][1])}: {ways}.")
        groups = {"the baseline": True, "the other nights": False}
        for name, pinned in groups.items():
            if own := [(one.before, one.after) for one in again if one.after and one.baseline == pinned]:
                moves = " and ".join(_move(own, rate) for rate in ("wrong", "garbled"))
                sentences.append(f"In {name}, {moves}.")
    if left := [one.night for one in again if not one.after]:
        sentences.append(
            f"Not decided again, and kept apart from the latest judge's nights: {some_of(left)}."
        )
    return sentences


def _move(pairs: Sequence[tuple[Figures, Figures]], rate: str) -> str:
    before, after = (
        fraction(sum(getattr(own, rate) for own in side), sum(own.trials for own in side))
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
        if since := [CANARY_REFERENCES[name] for name, found in report.canary.items() if found is state]:
            return f"Canary: {phrase} since {' and '.join(since)}. It never gates."
    if Canary.UNREPEATABLE in states:
        return "Canary: one seed gave different audio tonight, so this server cannot show a change."
    return (
        "Canary: not collected."
        if Canary.MISSING in states
        else "Canary: recorded, with nothing to compare yet."
    )
