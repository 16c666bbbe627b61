"""Decide as 0.2.0 did: by its weighing, and by two rules that count phones for what 0.1.0 stored."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from evalkit.readings import Reading
from evalkit.upgrade.mandarin_keys import MANDARIN
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.calibration_json import parse_calibration
from evalkit.verdicts.decide import Decider, Rules, decide
from evalkit.verdicts.explain import Finding, difference_at, extra_speech, finding_at, phones_at, time_of
from evalkit.verdicts.odds import Odds, weigh
from evalkit.verdicts.phone_evidence import distance_excess, extra_excess, extra_phones

LOG_ODDS_PER_PHONE = 3.0
"""What each rule adds for each phone beyond its limit."""


def released_decider(calibration: Mapping[str, Any], source: str) -> Decider:
    """Return the function that decides under a stored calibration. `source` names that in errors."""
    rules = Rules(_weigh_and_count_phones, _finding_by_phones)
    return partial(decide, calibration=parse_calibration(calibration, source), rules=rules)


def _weigh_and_count_phones(reading: Reading, calibration: Calibration) -> Odds:
    """Count extra phones where no check has evidence, and wrong phones where the model has no weights."""
    odds = weigh(reading, calibration)
    if not (reading.phonemes and (words := reading.phonemes.words)):
        return odds
    if not odds.checks:
        odds = odds.raised_to(LOG_ODDS_PER_PHONE * extra_excess(words))
    if calibration.fused is None and reading.language != MANDARIN:
        odds = odds.raised_to(LOG_ODDS_PER_PHONE * distance_excess(words))
    return odds


def _finding_by_phones(reading: Reading, odds: Odds, index: int) -> Finding:
    """Name extra speech that only the count of phones has found."""
    phones = phones_at(reading, index)
    if not phones or odds.checks or difference_at(reading, index) or extra_excess([phones])[0] <= 0:
        return finding_at(reading, odds, index)
    side = "before" if phones.stray_before and not phones.stray_after else "after"
    return extra_speech(reading.words[index], side, time_of(reading, index), " ".join(extra_phones(phones)))
