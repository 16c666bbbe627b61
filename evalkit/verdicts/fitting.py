"""Fit fusions to labelled clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag
from scipy.special import expit

from evalkit.verdicts.calibration import PRIOR, Fusion
from evalkit.verdicts.features import Features


@dataclass(frozen=True)
class Example:
    features: Mapping[str, Features]
    """For each kind of fault that its reading can show."""
    garbled: bool
    weight: float = 1.0


def fit(examples: Sequence[Example], start: Mapping[str, Fusion], pull: float) -> dict[str, Fusion]:
    """Fit a logistic regression through the sum over places and kinds. The classes are weighted to `PRIOR`.

    `pull` holds the parameters near `start`. Weights stay at or above zero: more doubt never clears a clip.
    """
    blocks, owners = zip(*(_rows(examples, kind, fusion) for kind, fusion in start.items()), strict=True)
    order = np.argsort(np.concatenate(owners), kind="stable")
    design, owner = block_diag(blocks, format="csr")[order], np.concatenate(owners)[order]
    firsts = np.searchsorted(owner, np.arange(len(examples)))
    garbled = np.array([example.garbled for example in examples])
    weights = np.array([example.weight for example in examples], dtype=float)
    for members, share in ((garbled, PRIOR), (~garbled, 1 - PRIOR)):
        weights[members] *= share * len(examples) / weights[members].sum()
    origin = np.concatenate(
        [[*fusion.weights.values(), fusion.bias, fusion.length_power] for fusion in start.values()]
    )

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        places = design @ parameters
        clips = np.logaddexp.reduceat(places, firsts)
        value = weights @ np.logaddexp(0, np.where(garbled, -clips, clips))
        slope = (weights * (expit(clips) - garbled))[owner] * np.exp(places - clips[owner])
        moved = parameters - origin
        return value + pull * moved @ moved / 2, design.T @ slope + pull * moved

    bounds = [
        bound
        for fusion in start.values()
        for bound in (*[(0, None)] * len(fusion.weights), (None, None), (0, None))
    ]
    fitted = (round(float(x), 3) for x in minimize(loss, origin, jac=True, bounds=bounds).x)
    return {
        kind: Fusion({name: next(fitted) for name in fusion.weights}, next(fitted), next(fitted))
        for kind, fusion in start.items()
    }


def _rows(examples: Sequence[Example], kind: str, fusion: Fusion) -> tuple[np.ndarray, np.ndarray]:
    """Return a row for each place, with a column for each parameter, and the index of each row's example."""
    rows, owners = [np.zeros((0, len(fusion.weights) + 2))], []
    for index, example in enumerate(examples):
        if features := example.features.get(kind):
            columns = [features[name] for name in fusion.weights]
            places = len(columns[0])
            rows.append(np.column_stack([*columns, np.ones(places), np.full(places, -np.log(places))]))
            owners += [index] * places
    return np.concatenate(rows), np.array(owners, dtype=int)
