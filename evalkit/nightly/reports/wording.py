"""The phrases that a night's reports share."""

from collections.abc import Mapping

from evalkit.nightly.regression import RiseTest
from evalkit.nightly.results import Canary, NightReport, Outcome
from evalkit.wording import percent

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
