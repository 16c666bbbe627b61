import numpy as np
import pytest
from scipy.special import expit, logsumexp

from evalkit.verdicts.calibration import Fusion
from evalkit.verdicts.fitting import Example
from evalkit.verdicts.fitting import fit as fit_kinds
from evalkit.verdicts.odds import fuse

START = Fusion({"a": 1.0, "b": 1.0}, 0.0, 1.0)


def fit(examples, start, pull):
    return fit_kinds(examples, {"changed": start}, pull)["changed"]


def examples(truth, count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        words = rng.integers(1, 12)
        features = {"a": rng.normal(size=words), "b": rng.normal(size=words)}
        yield Example({"changed": features}, bool(rng.random() < expit(logsumexp(fuse(features, truth)))))


def test_the_fit_recovers_the_weights_that_made_the_labels():
    fitted = fit(list(examples(Fusion({"a": 2.0, "b": 0.5}, -2.0, 0.5), 8000)), START, pull=0)
    assert fitted.weights == pytest.approx({"a": 2.0, "b": 0.5}, abs=0.2)
    assert fitted.length_power == pytest.approx(0.5, abs=0.15)


def test_probabilities_assume_even_odds_however_rare_the_fault_was():
    rare = list(examples(Fusion({"a": 1.0, "b": 0.0}, -4.0, 1.0), 8000))
    fitted = fit(rare, START, pull=0)
    chances = np.array([expit(logsumexp(fuse(example.features["changed"], fitted))) for example in rare])
    garbled = np.array([example.garbled for example in rare])
    assert garbled.mean() < 0.05
    assert (chances[garbled].mean() + chances[~garbled].mean()) / 2 == pytest.approx(0.5, abs=0.01)


def test_doubt_never_counts_for_a_clip():
    assert (
        fit(list(examples(Fusion({"a": 2.0, "b": -1.0}, -2.0, 1.0), 2000)), START, pull=0).weights["b"] == 0
    )


def test_kinds_of_fault_are_fitted_together_from_labels_that_name_no_kind():
    truth = {"changed": Fusion({"a": 2.0}, -3.0, 0.5), "cut": Fusion({"b": 3.0}, -2.0, 0.0)}
    rng, found = np.random.default_rng(0), []
    for number in range(8000):
        features = {"changed": {"a": rng.normal(size=rng.integers(1, 12))}}
        features |= {"cut": {"b": rng.normal(size=1)}} if number % 4 else {}
        odds = logsumexp(np.concatenate([fuse(own, truth[kind]) for kind, own in features.items()]))
        found.append(Example(features, bool(rng.random() < expit(odds))))
    start = {"changed": Fusion({"a": 1.0}, 0.0, 0.0), "cut": Fusion({"b": 1.0}, 0.0, 0.0)}
    fitted = fit_kinds(found, start, pull=0)
    assert fitted["changed"].weights["a"] == pytest.approx(2.0, abs=0.3)
    assert fitted["cut"].weights["b"] == pytest.approx(3.0, abs=0.4)
