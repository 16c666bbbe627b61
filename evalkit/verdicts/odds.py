"""The log-odds that each word, and the clip, is garbled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evalkit.readings import Reading, require_finite
from evalkit.verdicts.calibration import Calibration, Fusion, Weights
from evalkit.verdicts.checks import CUT, check_features
from evalkit.verdicts.features import Features, discounted, word_features

CHANGED = "changed"
RULED_OUT_NATS = 3.0
"""A reading that the sentence rules out fails once it is this much the likelier one. Not fitted."""
LONGEST_FITTED = 40
"""Words. The checks of a longer text share the odds of so many, or its faint doubts would add up."""


@dataclass(frozen=True)
class Odds:
    clip: float
    words: np.ndarray
    """On the clip's scale: a word above 0 is enough to make it garbled."""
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
    """Combine the evidence into log-odds, by the calibration's fusions and the rule for other readings."""
    weights = calibration.weights(reading.language)
    features = evidence(reading, weights)
    require_finite(features, "features")
    words = fuse(features[CHANGED], weights.whisper_only)
    if weights.fused and reading.phonemes and "phones_rival" in features[CHANGED]:
        scored = [word.scores is not None for word in reading.phonemes.words]
        words = np.where(scored, fuse(features[CHANGED], weights.fused), words)
    checks = {
        kind: fuse(features[kind], fusion) for kind, fusion in weights.checks.items() if kind in features
    }
    beyond = max(math.log(len(words) / LONGEST_FITTED), 0.0)
    checks = {kind: places - beyond * (kind != CUT) for kind, places in checks.items()}
    if CUT in checks:
        checks[CUT] = np.pad(checks[CUT], (len(words) - 1, 0), constant_values=-np.inf)
    for places in checks.values():
        words = np.logaddexp(words, places[: len(words)])
        words[-1] = np.logaddexp.reduce([words[-1], *places[len(words) :]])
    odds = Odds(float(np.logaddexp.reduce(words)), words, checks).raised_to(_ruled_out_readings(reading))
    require_finite((odds.clip, odds.words), "the log-odds of p_garbled")
    return odds


def evidence(reading: Reading, weights: Weights) -> dict[str, Features]:
    """Return the features for each kind of fault that the reading can show."""
    changes = word_features(reading)
    if weights.checks and reading.phonemes and reading.phonemes.gaps:
        changes = discounted(changes, reading, weights.guessed_share)
    return {CHANGED: changes, **check_features(reading, changes)}


def fuse(features: Features, fusion: Fusion) -> np.ndarray:
    """Return the logarithm of each place's share of the clip's odds."""
    total = np.array(list(fusion.weights.values())) @ np.array([features[name] for name in fusion.weights])
    return total + fusion.bias - fusion.length_power * math.log(len(total))


def _ruled_out_readings(reading: Reading) -> np.ndarray:
    """Return each word's log-odds of having been read in a way that the sentence rules out."""
    if not (reading.phonemes and reading.phonemes.words):
        return np.zeros(1)
    others = (word.other_reading for word in reading.phonemes.words)
    return np.array([other.nats - RULED_OUT_NATS if other and other.ruled_out else 0.0 for other in others])
