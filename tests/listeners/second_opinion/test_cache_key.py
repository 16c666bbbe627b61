"""The second opinion scores with the phoneme listener's code, so its cached readings depend on that too."""

import numpy as np
import pytest
import torch
from random_models import VOCABULARY, random_ctc

from evalkit.audio.speech import Speech
from evalkit.listeners import reading_cache
from evalkit.listeners.checkpoints import find
from evalkit.listeners.second_opinion.listener import SecondOpinionListener
from evalkit.readings import PhonemeReading
from evalkit.text.tokenized import tokenize


@pytest.mark.parametrize(("changed", "stale"), [("second_opinion", 1), ("phonemes", 1), ("whisper", 0)])
def test_only_a_change_in_code_that_it_uses_makes_it_listen_again(tmp_path, monkeypatch, changed, stale):
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    listener, heard = SecondOpinionListener(find(random_ctc(tmp_path / "model", VOCABULARY))), []
    listener.move(torch.device("cpu"), torch.float32)
    read, code_digest = listener.read, reading_cache.code_digest
    monkeypatch.setattr(listener, "read", lambda clips: heard.extend(clips) or read(clips))
    cache, pairs = reading_cache.ReadingCache(True), [(Speech(np.ones(8000, np.float32)), tokenize("go"))]
    cache.ask(listener, PhonemeReading, pairs)
    monkeypatch.setattr(
        reading_cache, "code_digest", lambda *paths: paths[1].name == changed or code_digest(*paths)
    )
    cache.ask(listener, PhonemeReading, pairs)
    assert len(heard) == 1 + stale
