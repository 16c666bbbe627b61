"""The log-odds that each word, and the clip, is garbled."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.readings import require_finite
from evalkit.upgrade.frozen.check_features import CUT, check_features
from evalkit.upgrade.frozen.old_readings import Reading, WordPhones
from evalkit.upgrade.frozen.phone_counts import distance_excess, extra_excess
from evalkit.upgrade.frozen.weights import Calibration, Fusion
from evalkit.upgrade.frozen.word_features import Features, discounted, word_features

LOG_ODDS_PER_PHONE = 3.0
"""What a rule that counts phones adds for each phone beyond its limit."""
RULED_OUT_NATS = 3.0
"""A reading that the sentence rules out fails once it is this much the likelier one. Not fitted."""
LONGEST_FITTED = 40
"""The most words that were fitted. A longer text counts as this long, or its faint doubts would add up."""


@dataclass(frozen=True)
class Odds:
    clip: float
    words: np.ndarray
    """The log-odds of each word. One word above 0 is enough to make the clip garbled."""
    checks: Mapping[str, np.ndarray]
    """The part of `words` that each check gives. `added` has a value for each gap, and so one more."""

    def less(self, threshold: float) -> "Odds":
        checks = {kind: places - threshold for kind, places in self.checks.items()}
        return Odds(self.clip - threshold, self.words - threshold, checks)

    def raised_to(self, by_rule: np.ndarray) -> "Odds":
        """Apply a rule that gives each word log-odds. They count only where they are above 0."""
        failing = np.where(by_rule > 0, by_rule, -np.inf)
        return Odds(max(self.clip, float(failing.max())), np.maximum(self.words, failing), self.checks)


def probability(log_odds: float) -> float:
    small = math.exp(-abs(log_odds))
    return (1 if log_odds > 0 else small) / (1 + small)


def weigh(reading: Reading, calibration: Calibration) -> Odds:
    """Combine the evidence into log-odds. Phones are counted where 0.1.0 left no evidence or no weights."""
    odds = _fused_odds(reading, calibration)
    if not (reading.phonemes and (words := reading.phonemes.words)):
        return odds
    odds = odds.raised_to(_ruled_out_readings(words))
    if not odds.checks:
        odds = odds.raised_to(LOG_ODDS_PER_PHONE * extra_excess(words))
    if calibration.fused is None and not reading.is_mandarin:
        odds = odds.raised_to(LOG_ODDS_PER_PHONE * distance_excess(words))
    return odds


def _fused_odds(reading: Reading, calibration: Calibration) -> Odds:
    weights, changes = calibration.weights(reading), word_features(reading)
    if weights.checks and reading.phonemes and reading.phonemes.gaps:
        changes = discounted(changes, reading, weights.guessed_share)
    features = check_features(reading, changes)
    require_finite({"changed": changes, **features}, "features")
    words = _fuse(changes, weights.whisper_only)
    if weights.fused and reading.phonemes and "phones_rival" in changes:
        scored = [word.scores is not None for word in reading.phonemes.words]
        words = np.where(scored, _fuse(changes, weights.fused), words)
    checks = {
        kind: _fuse(features[kind], fusion) for kind, fusion in weights.checks.items() if kind in features
    }
    beyond = max(math.log(len(words) / LONGEST_FITTED), 0.0)
    checks = {kind: places - beyond * (kind != CUT) for kind, places in checks.items()}
    if CUT in checks:
        checks[CUT] = np.pad(checks[CUT], (len(words) - 1, 0), constant_values=-np.inf)
    for places in checks.values():
        words = np.logaddexp(words, places[: len(words)])
        words[-1] = np.logaddexp.reduce([words[-1], *places[len(words) :]])
    odds = Odds(float(np.logaddexp.reduce(words)), words, checks)
    require_finite((odds.clip, odds.words), "the log-odds of p_garbled")
    return odds


def _fuse(features: Features, fusion: Fusion) -> np.ndarray:
    """Return the logarithm of each place's share of the clip's odds."""
    total = np.array(list(fusion.weights.values())) @ np.array([features[name] for name in fusion.weights])
    return total + fusion.bias - fusion.length_power * math.log(len(total))


def _ruled_out_readings(words: Sequence[WordPhones]) -> np.ndarray:
    """Return each word's log-odds of having been read in a way that the sentence rules out."""
    others = (word.other_reading for word in words)
    return np.array([other.nats - RULED_OUT_NATS if other and other.ruled_out else 0.0 for other in others])
