"""The contents of a calibration file of format 1 or 2, which has a set of weights for each fault."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalkit.upgrade.frozen.old_readings import Reading


@dataclass(frozen=True)
class Fusion:
    """The log-odds of one kind of fault at one place are `bias` plus its weighted features.

    A clip's odds are the sum over its places, over their number to the power `length_power`.
    """

    weights: Mapping[str, float]
    bias: float
    length_power: float


@dataclass(frozen=True)
class Weights:
    """The fusions for one language. A clip's odds sum those for a changed word and the `checks`."""

    whisper_only: Fusion
    """The weights for a changed word when the phoneme listener abstains."""
    fused: Fusion | None = None
    """The weights for a changed word when all listeners vote. None if the phoneme model had no fit."""
    checks: Mapping[str, Fusion] = field(default_factory=dict)
    guessed_share: float = 1.0
    """What the evidence of a change counts for, in a word whose pronunciation is only guessed."""


@dataclass(frozen=True, kw_only=True)
class Calibration(Weights):
    """The weights for one panel. Its own are for every language but Mandarin."""

    name: str
    models: Mapping[str, str]
    mandarin: Weights | None = None
    line: float = 0.5
    deaf: tuple[str, ...] = ()
    """The roles that are left out of the decision."""

    @property
    def threshold_log_odds(self) -> float:
        return math.log(self.line / (1 - self.line))

    def weights(self, reading: Reading) -> Weights:
        return (self.mandarin or Weights(self.whisper_only)) if reading.is_mandarin else self

    def voting(self, reading: Reading) -> Reading:
        """Return the reading without the models that have no vote. One Whisper stands in for the other."""
        kept: dict[str, Any] = dict.fromkeys(self.deaf)
        if "forced" in self.deaf and "ci" not in self.deaf and reading.forced:
            kept["forced"] = reading.ci
        return replace(reading, **kept)
