"""Listeners beside the Whispers on a GPU with room, and before them elsewhere."""

import threading
from pathlib import Path

import pytest
import torch
from random_models import VOCABULARY, random_ctc, random_whisper

from evalkit.listeners import device
from evalkit.listeners.streams import meanwhile
from evalkit.workflows.judge.importing import import_files
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

CLIPS = sorted(Path(__file__).parents[1].glob("stored/format-1/run/audio/*.wav"))
GPU = torch.device("cuda", 0)
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def test_on_a_cpu_the_caller_does_the_job_first():
    threads = []
    with meanwhile(torch.device("cpu"), "one", lambda: threads.append(threading.current_thread())):
        assert threads == [threading.current_thread()]


@needs_gpu
def test_the_job_runs_during_the_block_on_a_stream_of_its_own():
    both, streams = threading.Barrier(2, timeout=60), set()

    def meet():
        both.wait()
        streams.add(torch.cuda.current_stream())

    with meanwhile(GPU, "one", meet):
        meet()
    assert len(streams) == 2
    assert torch.backends.cuda.cudnn_sdp_enabled()


@needs_gpu
def test_either_sides_error_reaches_the_caller_once_the_job_has_ended():
    with pytest.raises(ZeroDivisionError), meanwhile(GPU, "one", lambda: 1 / 0):
        pass
    ended = threading.Event()
    threading.Timer(0.2, ended.set).start()
    with pytest.raises(ZeroDivisionError), meanwhile(GPU, "one", ended.wait):
        _ = 1 / 0
    assert ended.is_set()


@needs_gpu
@pytest.mark.model
def test_a_gpu_with_little_room_gives_the_same_readings_from_one_thread(tmp_path, monkeypatch):
    torch.manual_seed(0)
    options = JudgeOptions(
        forced_model=random_whisper(tmp_path / "large", 128, 51_866),
        ci_model=random_whisper(tmp_path / "small", 80, 51_865),
        phoneme_model=random_ctc(tmp_path / "ctc", VOCABULARY),
        voice_model="none",
        cache=False,
        progress=False,
    )

    def hear(name):
        run, judge, threads = import_files(CLIPS, "London", tmp_path / name), JudgingSession(options), set()
        judge.load()
        watch = torch.nn.modules.module.register_module_forward_pre_hook
        with watch(lambda *_: threads.add(threading.current_thread())):
            key = judge.judge(run).panel.key
        return list(run.iter_readings(key)), len(threads)

    readings, threads = hear("roomy")
    assert (len(readings), threads) == (len(CLIPS), 2)
    monkeypatch.setattr(device, "_free_bytes", lambda _: 6 * device.GIB)
    assert hear("tight") == (readings, 1)
