"""Every public way in takes a tensor straight from a model: with a gradient, and in any precision."""

from unittest.mock import MagicMock

import numpy as np
import pytest
import torch

import evalkit
from evalkit.audio.coerce import coerce_audio
from evalkit.audio.wav import read_audio
from evalkit.errors import InputError
from evalkit.pytest_plugin import Speech
from evalkit.store.run_folder import RunFolder, RunMeta

RATE = 8000
VALUES = [0.5, -0.25] * 400


@pytest.fixture(params=[torch.float32, torch.bfloat16], ids=str)
def tensor(request):
    return torch.tensor([VALUES], dtype=request.param, requires_grad=True)


def stored(run):
    audio = read_audio(run.audio_path(run.samples()[0]))
    return audio.samples.tolist(), audio.rate


def speech_without_listeners(run):
    """The fixture's object over a real run folder. It stops where it would first listen."""
    bench = MagicMock(run=run, max_errors=lambda given=None: 0.0)
    bench.judge.judge.side_effect = StopIteration
    return Speech(bench, MagicMock(extra={}, next_name=lambda: "clip"), None)


def test_diff_takes_a_tensor(tensor):
    assert evalkit.diff(tensor, np.array(VALUES), rate=RATE).identical
    assert evalkit.diff((np.array(VALUES), RATE), (tensor, RATE)).identical


def test_a_talker_may_return_a_tensor(tensor, tmp_path):
    path = evalkit.collect(
        "london", lambda text: (tensor, RATE), repeats=1, out=tmp_path / "run", progress=False
    )
    assert stored(RunFolder.open(path)) == (VALUES, RATE)


def test_a_function_of_a_fixed_input_may_return_a_bare_tensor(tensor, tmp_path):
    evalkit.determinism(lambda: tensor, rate=RATE, processes=0, out=tmp_path / "runs", progress=False)
    runs = [RunFolder.open(meta.parent) for meta in tmp_path.rglob("run.json")]
    assert runs and all(stored(run) == (VALUES, RATE) for run in runs)


@pytest.mark.parametrize("as_pair", [False, True])
def test_assert_says_stores_a_tensor(tensor, tmp_path, as_pair):
    run = RunFolder.create(tmp_path / "run", RunMeta())
    audio, rate = ((tensor, RATE), None) if as_pair else (tensor, RATE)
    with pytest.raises(StopIteration):
        speech_without_listeners(run).assert_says(audio, "London", rate=rate)
    assert stored(run) == (VALUES, RATE)


def test_assert_same_audio_takes_a_tensor(tensor):
    assert speech_without_listeners(None).assert_same_audio(tensor, VALUES, rate=RATE).identical


@pytest.mark.parametrize(
    ("audio", "message"),
    [("clip.wav", "its own sample rate"), ((VALUES, 2 * RATE), "in that order")],
)
def test_assert_says_refuses_a_rate_that_does_not_apply(audio, message):
    with pytest.raises(InputError, match=message):
        speech_without_listeners(None).assert_says(audio, "London", rate=RATE)


def test_a_double_tensor_keeps_every_bit():
    fine = torch.full((9,), 0.5 + 1e-12, dtype=torch.float64, requires_grad=True)
    assert coerce_audio(fine, RATE).frames.tolist() == [[0.5 + 1e-12]] * 9


@pytest.mark.parametrize("rate", [0, -1, 0.5, float("nan"), float("inf"), "8000"])
def test_a_rate_is_a_positive_whole_number(rate):
    with pytest.raises(InputError, match="positive whole number"):
        coerce_audio(VALUES, rate)
