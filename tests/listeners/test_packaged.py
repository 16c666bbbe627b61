"""pip itself fetches a wheel that the test makes, from a folder."""

import hashlib
import os
from zipfile import ZipFile

import pytest
from huggingface_hub import constants

from evalkit.errors import ModelError
from evalkit.listeners import packaged
from evalkit.workflows.doctor.models import locate


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    for name, value in {"NO_INDEX": "1", "FIND_LINKS": str(tmp_path), "CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    path, about = tmp_path / "Resemblyzer-0.1.4-py3-none-any.whl", "Resemblyzer-0.1.4.dist-info"
    with ZipFile(path, "w") as file:
        file.writestr(packaged.RESEMBLYZER_FILE, b"weights")
        file.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: Resemblyzer\nVersion: 0.1.4\n")
        file.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return path


@pytest.mark.process
def test_weights_are_fetched_once_and_a_damaged_copy_is_not_used(wheel, monkeypatch):
    monkeypatch.setattr(packaged, "RESEMBLYZER_SHA256", hashlib.sha256(b"weights").hexdigest())
    assert not locate("resemblyzer", ()).on_disk
    file = packaged.weights_file("resemblyzer")
    wheel.unlink()
    assert packaged.weights_file("resemblyzer").read_bytes() == b"weights"
    assert locate("resemblyzer", ()).on_disk
    file.write_bytes(b"weig")
    with pytest.raises(ModelError, match=r"pip download.*fails.*--voice-model"):
        packaged.weights_file("resemblyzer")


@pytest.mark.process
def test_other_weights_than_the_makers_are_refused(wheel):
    with pytest.raises(ModelError, match="other weights"):
        packaged.weights_file("resemblyzer")
    assert not packaged.place_of("resemblyzer").exists()


@pytest.mark.process
def test_nothing_is_fetched_offline():
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE"):
        packaged.weights_file("resemblyzer")
