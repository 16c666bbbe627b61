"""Rounded weights are kept on disk, and a file that cannot be trusted or written costs only time."""

import pytest
import torch

from evalkit.listeners.checkpoints import Checkpoint
from evalkit.listeners.layers import stored_int8
from evalkit.listeners.layers.linear import rounded_weights
from evalkit.listeners.weights import Stored, Weights

WEIGHT = torch.randn(50, 96, generator=torch.manual_seed(0))


@pytest.fixture
def was_rounded(tmp_path, monkeypatch):
    """Ask for a layer's weights, check them, and tell whether they had to be rounded."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))

    def ask(revision="abc", size=stored_int8.FEWEST_PARAMETERS):
        weights, reads = Weights(Checkpoint("model", revision), {}, {"all": Stored(size, None)}), []
        got = stored_int8.int8_weights(weights, "layer", lambda: reads.append(1) or WEIGHT)
        assert all(map(torch.equal, got, rounded_weights(WEIGHT)))
        return bool(reads)

    return ask


def test_each_revision_of_a_large_model_is_rounded_once(was_rounded):
    assert [was_rounded(revision) for revision in ("abc", "abc", "def", "abc")] == [True, False, True, False]


def test_a_small_model_leaves_no_file(was_rounded, tmp_path):
    assert was_rounded(size=1000) and not list(tmp_path.iterdir())


def test_a_file_that_is_cut_short_or_was_made_by_other_code_is_replaced(was_rounded, tmp_path, monkeypatch):
    was_rounded()
    (path,) = tmp_path.rglob("*.safetensors")
    path.write_bytes(path.read_bytes()[:-10])
    assert (was_rounded(), was_rounded()) == (True, False)
    monkeypatch.setattr(stored_int8, "_made_by", lambda: {"code": "other"})
    assert (was_rounded(), was_rounded()) == (True, False)


def test_a_folder_that_cannot_be_written_stops_nothing(was_rounded, tmp_path):
    (tmp_path / "evalkit").touch()
    assert was_rounded() and was_rounded()
