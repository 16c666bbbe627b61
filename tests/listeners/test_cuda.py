"""The listeners on a GPU agree with themselves on the CPU. Only the phoneme head needs downloaded models."""

import threading

import numpy as np
import pytest
import torch
from random_models import VOCABULARY, random_ctc, random_whisper
from spliced_waveforms import RATE, speech

from evalkit.audio.speech import Speech, prepare
from evalkit.audio.wav import Audio
from evalkit.errors import ModelError
from evalkit.listeners.checkpoints import find
from evalkit.listeners.device import choose_device
from evalkit.listeners.lanes import Lanes
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.panels import OWN_HEAD
from evalkit.listeners.phonemes.listener import PhonemeListener
from evalkit.listeners.second_opinion.listener import SecondOpinionListener
from evalkit.listeners.whisper.folding import FULL_WINDOW, FoldPlan
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.listeners.whisper.past import Past
from evalkit.listeners.whisper.reference import ReferenceEngine
from evalkit.text.tokenized import TokenizedText, Word, tokenize

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

CLIPS = [
    Speech(np.random.default_rng(size).normal(0, 0.1, size).astype(np.float32)) for size in (8000, 20_000)
]


CUDA = torch.device("cuda", 0), torch.float16


def on_both(kind, folder, text, clips=CLIPS):
    cpu, gpu = kind(find(folder)), kind(find(folder))
    device, name = choose_device("auto", gpu.gpu_bytes())
    assert name.startswith("cuda")
    cpu.move(torch.device("cpu"), torch.float32)
    gpu.move(device, choose_precision("auto", device))
    cpu.plan = gpu.plan = FoldPlan(96, (166,))
    return gpu, zip(*(own.read([(clip, [text]) for clip in clips]) for own in (cpu, gpu)), strict=True)


def test_whisper(tmp_path):
    torch.manual_seed(0)
    listener, pairs = on_both(WhisperListener, random_whisper(tmp_path, 128, 51_866), tokenize("Tag", "de"))
    for (cpu,), (gpu,) in pairs:
        assert gpu.likelihoods[0].logp == pytest.approx(cpu.likelihoods[0].logp, abs=0.1)
    assert listener.identity["dtype"] == "float16"
    assert listener.check_plans().tried[0].mean_gap_nats < 0.1
    assert ReferenceEngine(listener, CUDA[0]).transcribe(CLIPS[0].samples, "en")


def test_lanes_decode_as_the_default_stream_does(tmp_path):
    torch.manual_seed(0)
    listener = WhisperListener(find(random_whisper(tmp_path, 128, 51_866)))
    listener.move(*CUDA)

    @torch.inference_mode()
    def decode(asked):
        (plan, rows), chance, states = asked, np.random.default_rng(0), []
        past = Past(
            listener._network, listener._network.encode([one.samples for one in CLIPS * 35][:rows], plan)
        )
        for step, width in enumerate((9, 4, 4, 4, 16, 16, 16, 16, 4, 4, 4)):
            tokens = chance.integers(50_000, size=(rows, width))
            states.append(past.decode(tokens).cpu())
            past.accept([own[: chance.integers(width)] for own in tokens.tolist()])
            if step == 7:
                past.keep_open(list(range(rows := rows // 2 + 1)))
        return states

    asked = [(FULL_WINDOW, 1), (FoldPlan(96), 3), (FoldPlan(96), 20), (FoldPlan(96), 70)] * 2
    plain = list(map(decode, asked))
    torch.testing.assert_close(list(Lanes(CUDA[0]).map(decode, asked, len(asked))), plain, atol=0.02, rtol=0)


def test_each_lane_has_a_stream_of_its_own_if_the_gpu_has_room(monkeypatch):
    lanes = Lanes(CUDA[0])
    together = threading.Barrier(lanes.count, timeout=60)

    def stream(_):
        together.wait()
        return torch.cuda.current_stream()

    streams = set(lanes.map(stream, range(lanes.count), lanes.count))
    assert len(streams - {torch.cuda.default_stream()}) == lanes.count > 1
    torch.cuda.empty_cache()
    monkeypatch.setattr("evalkit.listeners.device._free_bytes", lambda _: 6 * 2**30)
    assert Lanes(CUDA[0]).count == 1


def test_the_second_opinion(tmp_path):
    text = TokenizedText("go", "en", (Word("go", 0, 2, ("go",), (("ɡ", "oʊ"),)),))
    for (cpu,), (gpu,) in on_both(SecondOpinionListener, random_ctc(tmp_path, VOCABULARY), text)[1]:
        assert gpu.words[0].scores.logp == pytest.approx(cpu.words[0].scores.logp, rel=0.05)


@pytest.mark.model
@pytest.mark.parametrize("language", ["en", "de"], ids=["both encoders", "Whisper's alone"])
def test_the_phoneme_head(language):
    text = TokenizedText("ship", language, (Word("ship", 0, 4, ("ship",), (("ʃ", "ɪ", "p"),)),))
    clips = [prepare(Audio(speech([name]).astype(np.float32), RATE)) for name in ("ship", "yellow")]
    listener, pairs = on_both(PhonemeListener, OWN_HEAD, text, clips)
    on_cpu, on_gpu = np.array([[own.words[0].scores.logp for (own,) in pair] for pair in pairs]).T
    assert listener.identity["dtype"] == "float16"
    assert on_gpu == pytest.approx(on_cpu, rel=0.05, abs=0.2)
    assert on_gpu[0] > on_gpu[1] + 5


@pytest.fixture
def squeeze():
    """Leave this process only so many bytes of the GPU beyond what it holds."""

    def leave(room):
        torch.cuda.empty_cache()
        total = torch.cuda.get_device_properties(0).total_memory
        torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + room) / total)

    yield leave
    torch.cuda.set_per_process_memory_fraction(1.0)


def test_a_full_gpu_halves_the_batch_and_changes_no_reading(tmp_path, squeeze):
    torch.manual_seed(0)
    listener = WhisperListener(find(random_whisper(tmp_path, 128, 51_866)))
    listener.move(*CUDA)
    listener.plan = FoldPlan(96)
    clips = [(clip, [tokenize("Tag", "de")]) for clip in CLIPS * 200]
    roomy, budget = listener.read(clips), listener._batcher.budget
    squeeze(100 * 2**20)
    for (before,), (after,) in zip(roomy, listener.read(clips), strict=True):
        assert after.likelihoods[0].logp == pytest.approx(before.likelihoods[0].logp, abs=0.02)
    assert listener._batcher.budget <= budget // 2
    squeeze(0)
    with pytest.raises(ModelError, match="--device cpu"):
        listener.read(clips)
