"""Memory does not grow with a recording's length. NumPy reports its arrays to `tracemalloc`."""

import tracemalloc

import numpy as np
import pytest
import soundfile
from scripted_server import claiming
from spliced_waveforms import speech

from evalkit.audio import channels, seams, talker_channel, wav
from evalkit.audio.wav import open_audio, wav_bytes
from evalkit.store.run_folder import RunFolder, RunMeta
from evalkit.workflows.judge.importing import add_clip, import_files
from evalkit.workflows.judge.long import sections

RATE = 8_000
SPEECH = speech()[::3][: 2 * RATE]


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    """Let a minute or two stand for a long recording."""
    for module, name, value in (
        (wav, "BLOCK_SAMPLES", 2**13),
        (seams, "BLOCK_SAMPLES", 2**13),
        (talker_channel, "MOST_BYTES_IN_MEMORY", 2**13),
        (channels, "PARTS", 1),
        (channels, "BLOCK_S", 1),
        (sections, "SECTION_S", 4.0),
    ):
        monkeypatch.setattr(module, name, value)


def growth(work, short, long):
    """Return the peak memory of `work(long)` over that of `work(short)`."""
    peaks = []
    for argument in (short, short, long):  # The first call also imports modules and fills caches.
        tracemalloc.start()
        try:
            work(argument)
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    return peaks[2] / peaks[1]


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "streamed.wav"])
def test_importing_and_checking_seams(tmp_path, tmp_path_factory, name):
    def written(seconds):
        path = tmp_path / f"{seconds}-{name}"
        soundfile.write(path, np.outer(np.resize(SPEECH, seconds * RATE), [1, 0.5]), RATE)
        if name == "streamed.wav":
            path.write_bytes(claiming(0, path.read_bytes()))
        return path, seconds * RATE

    def work(recording):
        run = import_files([recording[0]], "London", tmp_path_factory.mktemp("run"))
        with open_audio(run.audio_path(*run.samples())) as audio:
            assert audio.length == recording[1]
            seams.seam_warnings(audio, (RATE, audio.length - RATE))

    assert growth(work, written(10), written(80)) < 1.3


def test_a_long_silence_is_measured_in_full_without_being_loaded(tmp_path):
    run = RunFolder.create(tmp_path / "run", RunMeta())

    def with_silence(seconds):
        samples = np.concatenate([*[SPEECH] * 2, np.zeros(seconds * RATE), *[SPEECH] * 4])
        return add_clip(run, str(seconds), wav_bytes(samples, RATE), "London"), len(samples) / RATE, seconds

    def work(recording):
        pause = next(sections.measure_recordings(run, [recording[:2]])).signal.pause
        assert (pause.start_s, pause.length_s) == pytest.approx((4, recording[2]), abs=0.5)

    assert growth(work, with_silence(6), with_silence(60)) < 1.3
