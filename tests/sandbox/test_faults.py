import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from evalkit.errors import InputError, ModelError
from evalkit.faults.catalogue import SANDBOX_GARBLES
from evalkit.records import Verdict
from evalkit.sandbox.faults import speak
from evalkit.sandbox.voice import Voice

SENTENCE = "The tower of the old church has 60 steps, and nobody counts them."


def digest(audio):
    return hashlib.sha256(audio.samples.tobytes()).hexdigest()


def test_the_seed_alone_decides_the_audio_in_any_thread_or_process(voice):
    with ThreadPoolExecutor(4) as pool:
        digests = list(pool.map(lambda seed: digest(voice.speak("London", seed)), [1, 2, 3] * 2))
    assert digests[:3] == digests[3:]
    assert len(set(digests)) == 3
    code = (
        "import sys; from evalkit.sandbox.voice import Voice;"
        "sys.stdout.buffer.write(Voice().speak('London', 1).samples.tobytes())"
    )
    elsewhere = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert hashlib.sha256(elsewhere).hexdigest() == digests[0]


def test_a_phoneme_fault_is_the_one_recorded_change(voice, monkeypatch):
    said, speech = [], voice.say("a", 0)
    monkeypatch.setattr(voice, "say", lambda phonemes, *_, **__: said.append(phonemes) or speech)
    records = [speak(voice, SENTENCE, seed, "phoneme")[1] for seed in range(30)]
    for phonemes, record in zip(said, records, strict=True):
        pairs = zip(voice.phonemes(SENTENCE).split(), phonemes.split(), strict=True)
        ((clean, changed),) = [(a, b) for a, b in pairs if a != b]
        places = [at for at in range(len(clean)) if clean.startswith(record.before, at)]
        assert changed in [clean[:at] + record.after + clean[at + len(record.before) :] for at in places]
        assert SENTENCE.split()[record.word_index].strip(".,") == record.word
        assert voice.phonemes(record.word) == clean.strip(".,")
    assert len({record.word for record in records}) >= 5
    assert len({record.before for record in records}) >= 8


def test_each_fault_shows_in_the_audio(voice):
    clean, record = speak(voice, "London Bridge", 3)
    assert (record.kind, record.verdict, clean.rate) == (None, Verdict.CORRECT, 24_000)
    clips = {}
    for fault in SANDBOX_GARBLES:
        clips[fault], record = speak(voice, "London Bridge", 3, fault)
        assert record.kind == fault
        assert record.verdict.counts_as("garbled")
    assert len({digest(clean), *map(digest, clips.values())}) == len(SANDBOX_GARBLES) + 1
    assert not clips["silence"].samples.any()
    assert abs(np.corrcoef(clips["noise"].samples[1:], clips["noise"].samples[:-1])[0, 1]) < 0.05
    assert clips["cutoff"].duration_s < clean.duration_s / 2
    assert clips["junk"].duration_s > clean.duration_s + 0.3
    assert clips["runaway"].duration_s > 16
    assert clips["no-audio"].duration_s == 0


def test_a_text_with_no_place_for_a_fault_records_the_fault_it_got(voice):
    assert speak(voice, "...", 1, "phoneme")[1].kind == "junk"
    assert speak(voice, "London", 1, "lost")[1].kind == "junk"


def test_a_missing_extra_is_one_clear_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(ModelError, match="sandbox extra"):
        Voice()


def test_a_malformed_voice_name_is_refused():
    with pytest.raises(InputError, match="not the name of a Piper voice"):
        Voice("john")
