"""The verdict model: from a reading, the log-odds of each kind of fault at each place.

It is the mean of a few small networks, which all languages share. `tools/verdict/fit_verdict.py` makes their
weights. See `features.py` for the places, and for what the networks are given.
"""

import hashlib
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from evalkit.readings import Reading, require_finite
from evalkit.verdicts.features import GAPS, WORDS, evidence_table, is_recognised, model_input
from evalkit.verdicts.usual_edits import EDITS_FILE

WEIGHTS_FILE = Path(__file__).parent / "data" / "verdict.safetensors"
LAYERS = ("first", "second", "output")
FEWEST_WORDS_FOR_LANGUAGE = 3
"""Whisper often takes a good word or two for another language."""


class FaultKind(StrEnum):
    """A way in which the audio departs from the text."""

    CHANGED = "changed"
    """Another word is said."""
    UNCLEAR = "unclear"
    """The word is said, with some of its sounds wrong."""
    LOST = "lost"
    CUT = "cut"
    """The speech stops in the middle of the word."""
    LANGUAGE = "language"
    """The speech is in another language. This fault of the whole clip is placed at its first word."""
    EXTRA = "extra"
    REPEAT = "repeat"
    STUTTER = "stutter"


KINDS = tuple(FaultKind)
LANGUAGE_COLUMN = KINDS.index(FaultKind.LANGUAGE)
GAP_KINDS = (FaultKind.EXTRA, FaultKind.REPEAT, FaultKind.STUTTER)
"""These faults lie between words. The others lie in a word."""


def network_revision() -> str:
    """Return a digest of the model's weights, and of the table that its input rests on."""
    return _revision_and_weights()[0]


def fault_log_odds(reading: Reading) -> np.ndarray:
    """Return a row for each place and a column for each of `KINDS`. An impossible fault has minus infinity.

    The clip's odds are the sum of all these odds.
    """
    return weigh(evidence_table(reading))


def weigh(table: np.ndarray) -> np.ndarray:
    """Return the same log-odds for a table of evidence that is already built."""
    scores = forward(_revision_and_weights()[1], model_input(table)).mean(0)
    require_finite(float(scores.sum()), "the verdict model's output")
    return scores + prior_log_odds(table)


def forward(weights: Mapping[str, Any], inputs: Any) -> Any:
    """Return each network's scores, of shape (network, place, kind). It takes arrays or torch's tensors."""
    hidden = inputs
    for layer in LAYERS[:-1]:
        hidden = (hidden @ weights[layer] + weights[f"{layer}_bias"]).clip(min=0)
    return hidden @ weights["output"] + weights["output_bias"]


def prior_log_odds(table: np.ndarray) -> np.ndarray:
    """Return the log-odds of each fault at each place of this evidence, before it is weighed.

    A clip's odds are shared among its words, so that a longer text is no likelier to fail by chance. A word
    that the forced Whisper still recognises may be unclear, but it is not another word.
    """
    prior = np.full((len(table), len(KINDS)), -np.inf)
    in_gap = np.array([kind in GAP_KINDS for kind in KINDS])
    prior[GAPS, in_gap] = prior[WORDS, ~in_gap] = -np.log(len(table) // 2)
    prior[is_recognised(table), KINDS.index(FaultKind.CHANGED)] = -np.inf
    prior[:, LANGUAGE_COLUMN] = -np.inf
    if len(table) // 2 >= FEWEST_WORDS_FOR_LANGUAGE:
        prior[1, LANGUAGE_COLUMN] = 0.0
    return prior


@cache
def _revision_and_weights() -> tuple[str, dict[str, np.ndarray]]:
    weights = {name: values.astype(np.float32) for name, values in load_file(WEIGHTS_FILE).items()}
    return hashlib.sha256(WEIGHTS_FILE.read_bytes() + EDITS_FILE.read_bytes()).hexdigest()[:12], weights
