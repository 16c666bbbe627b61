import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
from huggingface_hub import constants
from scripted_server import DONE, Play, failure, text_event, whole
from typer.testing import CliRunner

from evalkit.cli import build_app
from evalkit.errors import InputError
from evalkit.listeners import device
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import CI_MODEL, OWN_HEAD, SECOND_OPINIONS
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.doctor.checks import check_calibration, check_device, check_endpoint, check_models

FILES = ("config.json", "preprocessor_config.json", "vocab.json", "model.safetensors")
SMALL = JudgeOptions(panel="small", voice_model="none")


class Hub(BaseHTTPRequestHandler):
    """Answers HEAD alone, as the hub does, so nothing can be downloaded from it."""

    def log_message(self, *_):
        pass

    def do_HEAD(self):
        name, _, file = self.path[1:].partition("/resolve/main/")
        size = self.server.models.get(name, {}).get(file)
        self.send_response(200 if size else 404)
        self.send_header("Content-Length", str(size or 0))
        if not size:
            self.send_header(
                "X-Error-Code", "EntryNotFound" if name in self.server.models else "RepoNotFound"
            )
        self.end_headers()


def point_at(monkeypatch, url):
    monkeypatch.setattr(
        constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}"
    )


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """An empty cache, and a hub on loopback that has the `small` panel."""
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.models = {name: dict.fromkeys(FILES, 1_000) for name in (CI_MODEL, OWN_HEAD)}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        point_at(monkeypatch, f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server.models
        server.shutdown()


def saved(folder, files=FILES):
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        (folder / file).write_text("{}")
    return str(folder)


def cached(name, files=FILES):
    repository = f"{constants.HF_HUB_CACHE}/models--{name.replace('/', '--')}"
    saved(Path(repository, "snapshots", "abc"), files)
    Path(repository, "refs").mkdir()
    Path(repository, "refs", "main").write_text("abc")


def forced(model):
    return check_models(JudgeOptions(panel="small", forced_model=model))[0][0]


def doctor(*arguments):
    return CliRunner().invoke(build_app(), ["doctor", "--device", "cpu", *arguments], catch_exceptions=False)


def test_a_model_is_on_disk_or_on_the_hub():
    cached(CI_MODEL)
    cached(OWN_HEAD, FILES[:-1])
    (whisper, phonemes, disk), weight_bytes = check_models(SMALL)
    assert {check.status for check in (whisper, phonemes, disk)} == {"ok"}
    assert ("on disk" in whisper.detail, "to be downloaded" in phonemes.detail) == (True, True)
    assert (weight_bytes, disk.detail.startswith("1.0 kB to download")) == (1_002, True)


def test_the_full_panel_needs_the_heads_base_and_only_misses_its_second_opinion(hub):
    hub["openai/whisper-large-v3"] = hub[CI_MODEL]
    statuses = {check.name: check.status for check in check_models(JudgeOptions(voice_model="none"))[0]}
    voters = {f"model {name}": "ok" for name in ("openai/whisper-large-v3", CI_MODEL, OWN_HEAD)}
    assert statuses == voters | {f"model {SECOND_OPINIONS['full']}": "warning", "disk": "ok"}


@pytest.mark.parametrize(("model", "status"), [("openai/whisper-medium", "ok"), ("base.pt", "warning")])
def test_a_forced_whisper_for_which_the_calibration_does_not_hold_is_named(model, status):
    assert check_calibration(JudgeOptions(forced_model=model)).status == status


def test_a_download_that_does_not_fit(hub):
    hub[CI_MODEL]["model.safetensors"] = 10**18
    disk = check_models(SMALL)[0][-1]
    assert (disk.status, "HF_HUB_CACHE" in disk.fix) == ("failed", True)


@pytest.mark.parametrize(
    ("files", "status", "detail"),
    [
        (None, "failed", "HTTP 404"),
        (["model.safetensors"], "failed", "no config.json"),
        (["config.json", "model.onnx"], "failed", "no PyTorch weights"),
        (["config.json", "pytorch_model.bin"], "ok", "on the hub"),
        (["config.json", "model.safetensors.index.json"], "ok", "on the hub"),
    ],
)
def test_what_the_hub_has(hub, files, status, detail):
    if files:
        hub["our/whisper"] = dict.fromkeys(files, 10)
    check = forced("our/whisper")
    assert (check.status, detail in check.detail) == (status, True)
    assert ("--panel small" in (check.fix or "")) == (status == "failed")


def test_a_hub_that_is_down_fails_only_what_is_not_on_disk(monkeypatch, dead_url):
    point_at(monkeypatch, dead_url)
    cached(CI_MODEL)
    whisper, phonemes = check_models(SMALL)[0]
    assert (whisper.status, phonemes.status, "HF_ENDPOINT" in phonemes.fix) == ("ok", "failed", True)


def test_offline_mode_is_named(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in forced("our/whisper").detail


def test_a_voice_model_that_cannot_be_had_is_a_warning(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    options = JudgeOptions(panel="small")
    voice = check_models(options)[0][2]
    assert (voice.name, voice.status, "by pip" in voice.detail) == ("model resemblyzer", "ok", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    voice = check_models(options)[0][2]
    assert (voice.status, "without the voice listener" in voice.fix) == ("warning", True)


def test_folders_and_files(tmp_path):
    folder = saved(tmp_path / "whisper", ["config.json", "a.safetensors"])
    assert "lacks model.safetensors" in forced(folder).detail
    index = Path(folder, "model.safetensors.index.json")
    index.write_text(json.dumps({"weight_map": {"x": "a.safetensors", "y": "b.safetensors"}}))
    assert "lacks b.safetensors" in forced(folder).detail
    saved(tmp_path / "whisper", ["b.safetensors", "small.pt"])
    assert forced(folder).status == forced(f"{folder}/small.pt").status == "ok"
    index.write_text("{")
    assert "damaged" in forced(folder).detail
    assert "not a file, a folder or" in forced(f"{folder}/gone.pt").detail


def test_a_device_that_is_not_there():
    libraries, found = check_device("cuda:99", 0)
    assert (libraries.status, found.status, found.fix) == ("ok", "failed", "Use --device cpu.")


def test_a_gpu_that_would_go_unused_is_a_warning(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(shutil, "which", lambda _: None)
    assert check_device("auto", 0)[1].status == "ok"
    monkeypatch.setattr(shutil, "which", lambda name: name)
    assert "NVIDIA driver" in check_device("auto", 0)[1].fix
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(device, "_free_bytes", lambda _: device.GIB)
    full = check_device("auto", 0)[1]
    assert (full.status, "1.0 GiB free" in full.detail, "--no-judge" in full.fix) == ("warning", True, True)


def test_a_server_is_asked_to_speak_only_on_request(scripted):
    scripted.pages["/v1/models"] = whole({"data": [{"id": "omni", "root": "Qwen/Qwen3-Omni"}]})
    quiet = check_endpoint(CollectOptions(scripted.url))
    assert (quiet.status, "omni" in quiet.detail, scripted.bodies) == ("ok", True, [])
    assert "spoke 'London'" in check_endpoint(CollectOptions(scripted.url), speak=True).detail
    assert len(scripted.bodies) == 1
    scripted.plays = [Play([text_event("London"), DONE])]
    mute = check_endpoint(CollectOptions(scripted.url), speak=True)
    assert (mute.status, "no audio" in mute.detail, "talker" in mute.fix) == ("failed", True, True)


def test_each_fault_of_a_server_has_its_fix(scripted, dead_url):
    assert "server is up" in check_endpoint(CollectOptions(dead_url)).fix
    assert "--model" in check_endpoint(CollectOptions(scripted.url, model="other")).fix
    scripted.pages["/v1/models"] = failure(401, "Unauthorized")
    refused = check_endpoint(CollectOptions(scripted.url.replace("//", "//user:hunter2@")))
    assert "EVALKIT_API_KEY" in refused.fix
    assert "hunter2" not in repr(refused)


def test_statuses_and_json(dead_url):
    ready = doctor("--panel", "small")
    assert (ready.exit_code, "is ready" in ready.stdout, "skipped   endpoint" in ready.stdout) == (
        0,
        True,
        True,
    )
    answer = doctor("--panel", "turbo", "--endpoint", dead_url, "--json")
    found = json.loads(answer.stdout)
    failed = [check["name"] for check in found["checks"] if check["status"] == "failed" and check["fix"]]
    assert (answer.exit_code, found["ok"]) == (3, False)
    assert failed == ["model openai/whisper-large-v3-turbo", "endpoint"]


@pytest.mark.parametrize("arguments", [["--panel", "tiny"], ["--speak"], ["--endpoint", "not a url"]])
def test_bad_usage(arguments):
    with pytest.raises(InputError):
        doctor(*arguments)


@pytest.mark.process
def test_a_broken_install_is_told_in_full(tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('libcudart.so: no such file')")
    broken = {"PYTHONPATH": str(tmp_path), "PHONEMIZER_ESPEAK_LIBRARY": "/nowhere.so", "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-m", "evalkit", "doctor", "--json"]
    done = subprocess.run(command, env=os.environ | broken, capture_output=True)
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    assert done.returncode == 3
    assert "apt-get install espeak-ng" in checks["espeak-ng"]["fix"]
    assert ("libcudart" in checks["libraries"]["detail"], checks["device"]["status"]) == (True, "skipped")
