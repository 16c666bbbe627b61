"""Encoding audio for a page: in blocks, and only what the page can hold."""

import base64
import io
import tracemalloc

import numpy as np
import pytest
import soundfile
from audible_runs import audible, wav
from browsing import unfold
from judged_runs import result, results

from evalkit.audio.speech import resample
from evalkit.audio.wav import read_audio, to_pcm16, wav_bytes
from evalkit.records import Fault, Verdict
from evalkit.reporting.html import media
from evalkit.workers import ITEMS_AHEAD
from evalkit.workflows.report import write_blind_review, write_report


def tone(seconds, rate):
    return wav_bytes(to_pcm16(0.3 * np.sin(2 * np.pi * 441 * np.arange(round(seconds * rate)) / rate)), rate)


@pytest.mark.parametrize("rate", [8_000, 7_001])
@pytest.mark.parametrize("seconds", [60, 61.3])
def test_blocks_join_to_the_whole_recording(seconds, rate):
    file = tone(seconds, rate)
    url = media.sound_of(file, lossless=True)
    heard, _ = soundfile.read(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    whole = read_audio(file)
    assert np.abs(heard - (whole.samples if rate in media.MP3_RATES else resample(whole))).max() < 1e-3


@pytest.mark.parametrize("write", [write_report, write_blind_review])
def test_a_long_recording_is_never_held_whole(tmp_path, write):
    seconds, rate = 600, 24_000
    fault = Fault("lost", Verdict.WRONG, "skipped", 500.0, 501.0)
    silence = wav_bytes(np.zeros(seconds * rate, np.int16), rate)
    run = audible(tmp_path / "run", [result(0, "wrong", faults=(fault,))], lambda _: silence)
    write(audible(tmp_path / "warm-up", results("w")))
    tracemalloc.start()
    try:
        page = write(run)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 4 * seconds * rate / 2
    assert "data:audio/mpeg" in page.read_text()


def test_a_full_page_stops_encoding(tmp_path, monkeypatch):
    drawn, draw = [], media._spectrogram
    monkeypatch.setattr(media, "_spectrogram", lambda samples: drawn.append(1) or draw(samples))
    for max_mb in (0.4, 0.405):
        drawn.clear()
        page = write_report(
            audible(tmp_path / str(max_mb), results("c" * 80), wav), max_mb=max_mb
        ).read_text()
        assert (
            0
            < page.count("data:audio/")
            <= len(drawn)
            <= page.count("data:audio/") + 2 * (1 + ITEMS_AHEAD)
            < 80
        )


def test_a_clip_that_is_cut_off_at_once_still_plays(visit, tmp_path):
    lengths = [0.01, 0.1, 0.17, 0.18]
    run = audible(tmp_path / "run", results("bbbb"), lambda number: tone(lengths[number], 24_000))
    page = unfold(visit(write_report(run)))
    page.wait_for_function("[...document.querySelectorAll('.clip audio')].every(one => one.readyState)")
    for card in page.locator(".clip").all():
        card.locator(".play").click()
        page.wait_for_function("one => one.ended", arg=card.locator("audio").element_handle())
