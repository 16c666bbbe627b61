"""Loading a model: quietly, whole, and with no needless download."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from random_models import VOCABULARY, random_ctc, random_whisper
from safetensors.torch import load_file, save_file

from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import find
from evalkit.listeners.roles import ROLES
from evalkit.listeners.weights import open_weights
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.listeners.whisper.reference import as_openai

LOAD_TWICE_FROM_THE_HUB = """
import os, sys
from huggingface_hub.utils import are_progress_bars_disabled
from transformers import AutoModelForCTC
from evalkit.listeners.checkpoints import find
from evalkit.listeners.pretrained import load_pretrained
from evalkit.listeners.roles import ROLES

assert ROLES["second_opinion"].load(find("our/phonemes")).gpu_bytes() > 0
load_pretrained(AutoModelForCTC, find("our/phonemes"))
assert "DISABLE_SAFETENSORS_CONVERSION" not in os.environ
assert not are_progress_bars_disabled()
print("the user's own:", file=sys.stderr)
AutoModelForCTC.from_pretrained(sys.argv[1])
"""


def without(folder, prefix):
    file = folder / "model.safetensors"
    weights = load_file(file)
    kept = {name: tensor.clone() for name, tensor in weights.items() if not name.startswith(prefix)}
    assert len(kept) < len(weights)
    save_file(kept, file)
    return find(str(folder))


def moved(listener):
    listener.move(torch.device("cpu"), torch.float32)
    return listener


@pytest.mark.parametrize("prefix", ["lm_head.", "wav2vec2.encoder.layers.0.attention.q_proj."])
def test_a_phoneme_model_that_lacks_weights_is_refused(tmp_path, prefix):
    random_ctc(tmp_path, VOCABULARY)
    with pytest.raises(ModelError, match=f"{prefix}(weight|bias)"):
        moved(ROLES["second_opinion"].load(without(tmp_path, prefix)))


def test_a_weight_that_only_training_uses_may_be_absent(tmp_path):
    random_ctc(tmp_path, VOCABULARY)
    assert (
        moved(ROLES["second_opinion"].load(without(tmp_path, "wav2vec2.masked_spec_embed"))).gpu_bytes() > 0
    )


def test_a_whisper_that_lacks_weights_is_refused_in_either_layout(tmp_path):
    whole = as_openai(WhisperListener(find(random_whisper(tmp_path, 80, 51_865))).weights)
    with pytest.raises(ModelError, match=r"no weights for decoder\.ln\.weight"):
        moved(WhisperListener(without(tmp_path, "model.decoder.layer_norm.")))
    state = {name: tensor for name, tensor in whole.state_dict().items() if name != "decoder.ln.bias"}
    torch.save({"dims": vars(whole.dims), "model_state_dict": state}, tmp_path / "ours.pt")
    with pytest.raises(ModelError, match=r"no weights for decoder\.ln\.bias"):
        moved(WhisperListener(find(str(tmp_path / "ours.pt"))))


@pytest.mark.parametrize("layout", ["safetensors in shards", "bin", "bin in shards"])
def test_every_layout_that_transformers_has_saved_gives_the_same_weights(tmp_path, layout):
    whole, other = tmp_path / "whole", tmp_path / "other"
    wanted = open_weights(find(random_ctc(whole, VOCABULARY)))
    shutil.copytree(whole, other, ignore=shutil.ignore_patterns("*.safetensors"))
    save, file = (torch.save, "pytorch_model.bin") if "bin" in layout else (save_file, "model.safetensors")
    places = {
        name: f"{number % 2}-{file}" if "shards" in layout else file
        for number, name in enumerate(wanted.tensors)
    }
    for part in set(places.values()):
        save({name: wanted[name] for name in places if places[name] == part}, other / part)
    if "shards" in layout:
        (other / f"{file}.index.json").write_text(json.dumps({"weight_map": places}))
    got = open_weights(find(str(other)))
    assert got.size == wanted.size > 0
    assert all(torch.equal(got[name], wanted[name]) for name in wanted.tensors)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "model.safetensors").unlink(), "model.safetensors"),
        (lambda folder: os.truncate(folder / "model.safetensors", 50_000), "cannot load"),
        (lambda folder: (folder / "config.json").write_text('{"quantization_config": {}}'), "quantized"),
    ],
    ids=["no weights", "cut short", "quantized"],
)
def test_weights_that_cannot_be_used_are_refused(tmp_path, damage, cause):
    random_ctc(tmp_path, VOCABULARY)
    damage(tmp_path)
    with pytest.raises(ModelError, match=cause):
        open_weights(find(str(tmp_path)))


def test_a_speaker_model_needs_every_weight_up_to_its_embedding(tmp_path):
    from transformers import Wav2Vec2FeatureExtractor, WavLMConfig, WavLMForXVector

    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    WavLMForXVector(WavLMConfig(**sizes, conv_dim=(16,) * 7, tdnn_dim=(16,) * 5)).save_pretrained(tmp_path)
    Wav2Vec2FeatureExtractor().save_pretrained(tmp_path)
    assert ROLES["voice"].load(without(tmp_path, ("classifier.", "objective."))).gpu_bytes() > 0
    with pytest.raises(ModelError, match=r"no weights for projector\.bias"):
        ROLES["voice"].load(without(tmp_path, "projector."))


@pytest.mark.process
def test_a_hub_model_loads_without_a_bar_and_without_a_converted_copy(tmp_path):
    """Check both in one new process, which is slow to start. The model has only a `.bin` file."""
    folder = tmp_path / "model"
    random_ctc(folder, VOCABULARY)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            file = folder / self.path.rpartition("/")[2]
            data = file.read_bytes() if file.is_file() else b""
            self.send_response(200 if data else 404)
            headers = (
                {"ETag": hashlib.sha256(data).hexdigest()} if data else {"X-Error-Code": "EntryNotFound"}
            )
            for name, value in (headers | {"X-Repo-Commit": "a" * 40, "Content-Length": len(data)}).items():
                self.send_header(name, value)
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "DISABLE_"))}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "home")}
        env["NO_PROXY"] = env["no_proxy"] = "127.0.0.1"
        done = subprocess.run(
            [sys.executable, "-c", LOAD_TWICE_FROM_THE_HUB, folder], env=env, capture_output=True, text=True
        )
        hub.shutdown()
    assert done.returncode == 0, done.stderr
    ours, _, theirs = done.stderr.partition("the user's own:")
    assert "Loading weights" not in ours and "Loading weights" in theirs
    assert any(path.endswith("pytorch_model.bin") for path in asked)
    assert "/api/models/our/phonemes" not in asked, (
        "The search for a converted copy begins with this request."
    )
