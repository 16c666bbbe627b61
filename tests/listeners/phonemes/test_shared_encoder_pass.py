"""The phoneme head reads whisper-small's encoder pass, and hears the same whatever else the panel does."""

from dataclasses import replace

import numpy as np
import pytest
from spliced_waveforms import RATE, speech

from evalkit.audio.speech import prepare
from evalkit.audio.wav import Audio
from evalkit.errors import ModelError
from evalkit.listeners import checkpoints, reading_cache
from evalkit.listeners.panels import Clip
from evalkit.listeners.phonemes import encoders
from evalkit.listeners.phonemes.wav2vec2 import Wav2Vec2
from evalkit.listeners.whisper.network import WhisperNetwork
from evalkit.text.tokenized import tokenize
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

TINY = "openai/whisper-tiny"
SENTENCE = "close-the-door-behind-you"


def recorded(name, language="en"):
    audio = Audio(speech([name]).astype(np.float32), RATE)
    return Clip(lambda: audio, prepare(audio), (tokenize(name.replace("-", " "), language),), (None,))


def read(panel, *clips):
    return [reading for (reading,) in panel.read(clips)]


def load(**options):
    return JudgingSession(JudgeOptions(panel="small", precision="float32", progress=False, **options)).load()


@pytest.fixture
def panel(float32_judge, monkeypatch, tmp_path):
    """The `small` panel, with an empty cache."""
    loaded = float32_judge.load()
    monkeypatch.setenv("EVALKIT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(loaded, "_cache", reading_cache.ReadingCache(enabled=True))
    return loaded


@pytest.fixture
def encoded(panel, monkeypatch):
    """The name of the encoder, once for each clip that one is run on."""
    passes = []

    def count_clips(kind, method, name):
        original = getattr(kind, method)

        def counted(self, clips, *rest):
            passes.extend([name] * len(clips))
            return original(self, clips, *rest)

        monkeypatch.setattr(kind, method, counted)

    count_clips(WhisperNetwork, "encode_with_states", "whisper")
    count_clips(Wav2Vec2, "__call__", "wav2vec2")
    return passes


@pytest.fixture
def uncached(panel, monkeypatch):
    monkeypatch.setattr(panel, "_cache", reading_cache.ReadingCache(enabled=False))


def test_each_encoder_runs_once_for_a_clip_and_not_at_all_for_a_cached_one(panel, encoded):
    clips = [recorded(name) for name in (SENTENCE, "yellow", "table", "ship")]
    first = read(panel, *clips)
    assert sorted(encoded) == ["wav2vec2"] * 4 + ["whisper"] * 4
    assert all(reading.phonemes.words and not reading.forced.differences for reading in first)
    assert (read(panel, *clips), len(encoded)) == (first, 8)


def test_wav2vec2_runs_only_on_english(panel, encoded):
    read(panel, recorded("yellow", "de"), recorded("table"), recorded("ship", "nl"))
    assert sorted(encoded) == ["wav2vec2", "whisper", "whisper", "whisper"]


@pytest.mark.parametrize(
    "options", [{"ci_model": TINY, "forced_model": TINY}, {"exact": True}], ids=["whisper-tiny", "exact"]
)
def test_the_head_hears_the_same_beside_other_whisper_models_and_windows(panel, options):
    clip = recorded(SENTENCE)
    (usual,), (other,) = read(panel, clip), read(load(cache=False, **options), clip)
    assert other.phonemes == usual.phonemes
    assert other.ci != usual.ci


def test_a_second_reading_changes_neither_the_heads_reading_nor_the_next(panel, uncached):
    clip = recorded("yellow")
    (first,) = read(panel, clip)
    (again,) = panel.reread([(clip.pairs(with_broken=True)[0], first, ["forced", "ci"])])
    assert (again.forced.full_window, first.forced.full_window) == (True, False)
    assert again.phonemes == first.phonemes
    assert read(panel, clip) == [first]


def test_whisper_decodes_the_same_from_the_heads_pass_as_from_its_own(panel, uncached):
    clip = recorded(SENTENCE)
    (shared,) = read(panel, clip)
    assert panel.listeners["forced"].read([(clip.speech, clip.texts)]) == [[shared.forced]]


def test_a_clip_is_heard_the_same_alone_and_in_a_batch_of_mixed_languages(panel, uncached):
    clips = [recorded("yellow"), recorded(SENTENCE, "de"), recorded(SENTENCE), recorded("ship", "de")]
    for clip, batched in zip(clips, read(panel, *clips), strict=True):
        (alone,) = read(panel, clip)
        assert batched.phonemes.tokens == alone.phonemes.tokens
        assert batched.ci_transcript == alone.ci_transcript
        for one, other in zip(batched.phonemes.words, alone.phonemes.words, strict=True):
            assert (one.start_s, one.end_s) == (other.start_s, other.end_s)
            assert one.scores.logp == pytest.approx(other.scores.logp, abs=0.02)


@pytest.mark.parametrize("changed", ["wav2vec2", "Whisper's encoder", "Whisper's code", "the head"])
def test_a_change_to_either_encoder_or_to_the_head_makes_a_cached_reading_stale(
    panel, encoded, monkeypatch, tmp_path, changed
):
    clip, listener, code_digest = recorded("meat"), panel.listeners["phonemes"], reading_cache.code_digest
    read(panel, clip)
    if changed == "wav2vec2":
        monkeypatch.setattr(listener, "_checkpoint", replace(listener._checkpoint, revision="other"))
    elif changed == "Whisper's encoder":
        monkeypatch.setattr(listener.whisper, "encoder_fingerprint", "other")
    elif changed == "Whisper's code":
        monkeypatch.setattr(
            reading_cache, "code_digest", lambda *paths: paths[1].name == "whisper" or code_digest(*paths)
        )
    else:
        (tmp_path / "phoneme-head.safetensors").write_bytes(b"trained again")
        monkeypatch.setattr(checkpoints, "HEADS", tmp_path)
    read(panel, clip)
    assert encoded.count("wav2vec2") == 2


@pytest.mark.model
def test_another_encoder_under_whisper_smalls_name_is_refused(monkeypatch):
    monkeypatch.setattr(encoders, "CI_MODEL", TINY)
    with pytest.raises(ModelError, match="not the one that the phoneme head was trained on"):
        load(ci_model=TINY, forced_model=TINY)
