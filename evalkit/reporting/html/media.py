"""A clip's sound and spectrogram, as data URLs. A long recording is read and encoded in blocks."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from math import ceil, inf
from pathlib import Path

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import Audio, Span, read_audio, read_duration_s
from evalkit.reporting.html.rendering import data_url

BLOCK_S = 30
"""The most audio that is held at once, which is also the most that one spectrogram shows."""
MIN_BYTES_PER_SECOND = 5_000
"""A clip that would not fit at this rate is not worth encoding."""
BASE64_GROWTH = 4 / 3
MEDIA_TYPES = {"FLAC": "audio/flac", "WAV": "audio/wav", "MP3": "audio/mpeg"}
FLAC_FRAME_SAMPLES = 4096
"""Chromium cannot seek in a FLAC file of one frame, and then refuses to play it."""
MP3_RATES = (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)
MP3_COMPRESSION = 0.7
"""About 36 kbit/s for speech at 24 kHz. Opus is smaller, but five times slower to encode."""
WINDOW_SAMPLES = 256
FINEST_HOP = 64
MAX_COLUMNS = 800
RANGE_DB = 65.0
FAINTEST_PEAK_DB = -30.0
"""A picture is scaled to its own peak, or to this if that is higher, so that silence stays blank."""
PRE_EMPHASIS = 0.9
PICTURE_QUALITY = 30


@dataclass(frozen=True)
class Media:
    """A clip, or a part of one."""

    sound: str
    picture: str | None
    """None for a long recording, of which a picture would show nothing, and for a part that only plays."""
    duration_s: float
    rate: int
    start_s: float = 0.0
    """Where a part begins in its clip."""

    @property
    def size(self) -> int:
        return len(self.sound) + len(self.picture or "")

    @property
    def span(self) -> tuple[float, float]:
        return self.start_s, self.start_s + self.duration_s

    def if_it_fits(self, room: float) -> "Media | None":
        return self if max(self.size, self.duration_s * MIN_BYTES_PER_SECOND) <= room else None


def media_of(source: Path | bytes, *, lossless: bool, room: float = inf) -> Media | None:
    """Encode a whole clip, and draw it if it is short. Return None if it would take over `room` bytes."""
    duration_s = read_duration_s(source)
    if duration_s * MIN_BYTES_PER_SECOND > room:
        return None
    if duration_s <= BLOCK_S:
        return _drawn(read_audio(source), lossless).if_it_fits(room)
    sound = sound_of(source, lossless=lossless, room=room)
    return Media(sound, None, duration_s, read_audio(source, span=Span(0, 0)).rate) if sound else None


def short_media_of(source: Path, *, lossless: bool) -> Media | None:
    """Encode and draw a whole clip. Return None if it is a long recording, or is empty."""
    return _drawn(read_audio(source), lossless) if 0 < read_duration_s(source) <= BLOCK_S else None


def excerpt_of(source: Path, start_s: float, end_s: float, *, lossless: bool) -> Media:
    """Encode and draw a short part of a recording."""
    return _drawn(read_audio(source, span=Span(start_s, end_s)), lossless, start_s)


def undrawn_excerpt_of(source: Path, start_s: float, end_s: float) -> Media:
    """Encode a short part of a recording in as few bytes as will play it: compressed, and with no picture."""
    audio = read_audio(source, span=Span(start_s, end_s))
    return Media(
        _encode([_playable(audio)], lossless=False) or "", None, audio.duration_s, audio.rate, start_s
    )


def sound_of(source: Path | bytes, *, lossless: bool, room: float = inf) -> str | None:
    """Encode a whole clip at its original level. Return None if it would take over `room` bytes."""
    duration_s = read_duration_s(source)
    if duration_s * MIN_BYTES_PER_SECOND > room:
        return None
    blocks = _blocks(source, duration_s) if duration_s > BLOCK_S else [_playable(read_audio(source))]
    sound = _encode(blocks, lossless, room / max(duration_s, BLOCK_S))
    return sound if sound and len(sound) <= room else None


def _drawn(audio: Audio, lossless: bool, start_s: float = 0.0) -> Media:
    sound = _encode([_playable(audio)], lossless) or ""
    return Media(sound, _spectrogram(resample(audio)), audio.duration_s, audio.rate, start_s)


def _playable(audio: Audio) -> Audio:
    """Bring audio with an unusual sample rate to 16 kHz."""
    return audio if audio.rate in MP3_RATES else Audio(resample(audio), RATE)


def _blocks(source: Path | bytes, duration_s: float) -> Iterator[Audio]:
    """Read a recording in blocks. Each is resampled with a second on both sides, so that no join clicks."""
    for start_s in range(0, ceil(duration_s), BLOCK_S):
        lead_s = min(start_s, 1)
        span = Span(start_s - lead_s, min(start_s + BLOCK_S + 1, duration_s))
        audio = _playable(read_audio(source, span=span))
        yield Audio(audio.samples[lead_s * audio.rate : (lead_s + BLOCK_S) * audio.rate], audio.rate)


def _encode(blocks: Iterable[Audio], lossless: bool, most_bytes_per_second: float = inf) -> str | None:
    """Encode blocks as one data URL. Give up, and return None, as soon as they take too many bytes."""
    file, rest = io.BytesIO(), iter(blocks)
    first = next(rest)
    with _encoder(file, first, lossless) as encoder:
        for count, block in enumerate(chain([first], rest), start=1):
            encoder.write(np.clip(np.nan_to_num(block.samples), -1, 1))
            if file.tell() * BASE64_GROWTH > most_bytes_per_second * count * BLOCK_S:
                return None
    return data_url(MEDIA_TYPES[encoder.format], file.getvalue())


def _encoder(file: io.BytesIO, first: Audio, lossless: bool) -> soundfile.SoundFile:
    if lossless:
        container = "FLAC" if len(first.samples) > FLAC_FRAME_SAMPLES else "WAV"
        return soundfile.SoundFile(file, "w", first.rate, 1, format=container, subtype="PCM_16")
    # A variable rate comes with the header that tells a player to skip the encoder's delay.
    return soundfile.SoundFile(
        file, "w", first.rate, 1, format="MP3", compression_level=MP3_COMPRESSION, bitrate_mode="VARIABLE"
    )


def _spectrogram(samples: np.ndarray) -> str:
    """Draw a spectrogram from 0 to 8 kHz, dark where it is loud."""
    bright = samples - PRE_EMPHASIS * np.concatenate([[0.0], samples[:-1]])
    hop = max(FINEST_HOP, len(samples) // MAX_COLUMNS)
    frames = sliding_window_view(np.pad(bright, WINDOW_SAMPLES // 2), WINDOW_SAMPLES)[::hop]
    level = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(WINDOW_SAMPLES)))[:, 1:] + 1e-9)
    paleness = np.clip((max(level.max(), FAINTEST_PEAK_DB) - level) / RANGE_DB, 0, 1)
    file = io.BytesIO()
    picture = Image.fromarray((255 * (1 - (1 - paleness.T[::-1]) ** 1.5)).astype(np.uint8))
    picture.save(file, "WEBP", quality=PICTURE_QUALITY, method=2)
    return data_url("image/webp", file.getvalue())
