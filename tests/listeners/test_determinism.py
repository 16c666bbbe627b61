"""The `deterministic` context, and listeners that repeat bit for bit. With a GPU, they run on that too."""

import os
import subprocess
import sys

import pytest
import torch
from random_models import VOCABULARY, random_ctc, random_whisper

from evalkit.listeners.determinism import deterministic

LISTEN = """
import sys, numpy, torch
from evalkit.audio.speech import Speech
from evalkit.listeners.checkpoints import find
from evalkit.listeners.whisper.folding import FoldPlan
from evalkit.listeners.second_opinion.listener import SecondOpinionListener
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.whisper.listener import WhisperListener
from evalkit.text.tokenized import TokenizedText, Word, tokenize

whisper, phonemes = WhisperListener(find(sys.argv[1])), SecondOpinionListener(find(sys.argv[2]))
whisper.plan = FoldPlan(96)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
for listener in (whisper, phonemes):
    listener.move(device, choose_precision("auto", device))
flags = set()
as_tensor = torch.as_tensor
torch.as_tensor = lambda values: flags.add(torch.backends.cudnn.deterministic) or as_tensor(values)
clips = [Speech(numpy.random.default_rng(n).normal(0, 0.1, n).astype("float32")) for n in (8000, 20000)]
print(whisper.read([(clip, [tokenize("Tag", "de")]) for clip in clips]))
go = TokenizedText("go", "en", (Word("go", 0, 2, ("go",), (("ɡ", "oʊ"),)),))
print(*phonemes.read([(clip, [go]) for clip in clips]))
print(flags, torch.backends.cudnn.deterministic)
torch.as_tensor = as_tensor
"""


def settings():
    cudnn = torch.backends.cudnn
    return cudnn.benchmark, cudnn.enabled, cudnn.allow_tf32, torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("before", [False, True])
def test_the_flag_is_set_and_restored_and_nothing_else_is_touched(before, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", before)
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    others = settings()
    with deterministic():
        assert (torch.backends.cudnn.deterministic, settings()) == (True, others)
    assert torch.backends.cudnn.deterministic is before
    with pytest.raises(ZeroDivisionError), deterministic():
        _ = 1 / 0
    assert (torch.backends.cudnn.deterministic, settings()) == (before, others)


def test_blocks_that_overlap_as_threads_do_keep_the_flag_until_the_last_ends():
    first, second = deterministic(), deterministic()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert torch.backends.cudnn.deterministic
    second.__exit__(None, None, None)
    assert not torch.backends.cudnn.deterministic


@pytest.mark.process
def test_the_listeners_repeat_bit_for_bit_in_another_process(tmp_path, monkeypatch, capsys):
    models = [random_whisper(tmp_path / "whisper", 128, 51_866), random_ctc(tmp_path / "ctc", VOCABULARY)]
    monkeypatch.setattr(sys, "argv", ["listen", *models])
    exec(LISTEN, {})
    here, command = capsys.readouterr().out, [sys.executable, "-c", LISTEN, *models]
    like_here = {"PYTHONHASHSEED": "random", "OMP_NUM_THREADS": str(torch.get_num_threads())}
    assert here == subprocess.check_output(command, env=os.environ | like_here, text=True)
    assert "WordLikelihood(logp=-" in here
    assert here.endswith("{True} False\n")
