"""A calibration: the few numbers that turn a panel's likelihoods into a probability."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from evalkit.judges import DEFAULT_THRESHOLD
from evalkit.readings import Reading
from evalkit.records import SelfCheck

FORMAT_VERSION = 3
CALIBRATION_FILE = "calibration.json"
"""In a run folder, the fit to its labels."""
PRIOR = 0.5
"""`p_garbled` assumes that a clip is as likely garbled as not, before anyone listens."""
REVIEW_LOG_ODDS = math.log(4)
"""A clip this near the threshold is worth a listen: from 0.2 to 0.8 around the default."""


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
    """The weights that detect a changed word from Whisper alone, when the phoneme listener abstains."""
    fused: Fusion | None = None
    """The weights that detect a changed word from all listeners. None if the phoneme model has no fit."""
    checks: Mapping[str, Fusion] = field(default_factory=dict)
    """The weights that detect speech that is `added`, `lost` or `cut` off, by the name of each check."""
    guessed_share: float = 1.0
    """What the evidence of a change counts for, in a word whose pronunciation is only guessed."""


@dataclass(frozen=True, kw_only=True)
class Calibration(Weights):
    """The weights for one panel. Its own are for every language that has none in `languages`."""

    name: str
    models: Mapping[str, str]
    """The model in each role of the panel that it was fitted on."""
    languages: Mapping[str, Weights] = field(default_factory=dict)
    """By language code, the weights that were fitted for one language alone."""
    fitted_on: str = ""
    format_version: int = FORMAT_VERSION
    line: float = DEFAULT_THRESHOLD
    """The threshold: a clip fails when its `p_garbled` is above this."""
    labelled: bool = True
    """False for weights that were carried over from other models, or fitted on synthetic speech."""
    deaf: tuple[str, ...] = ()
    """The roles that are left out of the decision, because self-calibration found that they cannot hear."""
    self_check: SelfCheck | None = None

    @property
    def calibrated(self) -> bool:
        return self.labelled and self.fused is not None

    @property
    def threshold_log_odds(self) -> float:
        return math.log(self.line / (1 - self.line))

    def weights(self, language: str) -> Weights:
        return self.languages.get(language, self)

    def voting(self, reading: Reading) -> Reading:
        """Return the reading without the models that have no vote. One Whisper stands in for the other."""
        if not self.deaf:
            return reading
        kept: dict[str, Any] = dict.fromkeys(self.deaf)
        if "forced" in self.deaf and "ci" not in self.deaf and reading.forced:
            kept["forced"] = reading.ci
        return replace(reading, **kept)

    @property
    def fusions(self) -> list[Fusion]:
        languages = (self, *self.languages.values())
        return [
            one
            for weights in languages
            for one in (weights.whisper_only, weights.fused, *weights.checks.values())
            if one
        ]
