"""A clip's sound and spectrogram, as data URLs."""

import io
from dataclasses import dataclass

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from evalkit.audio.speech import RATE, resample
from evalkit.audio.wav import Audio
from evalkit.reporting.html.rendering import data_url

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
    sound: str
    picture: str
    duration_s: float
    rate: int


def media_of(audio: Audio, *, lossless: bool) -> Media:
    sound = sound_of(audio, lossless=lossless)
    return Media(sound, _spectrogram(resample(audio)), audio.duration_s, audio.rate)


def sound_of(audio: Audio, *, lossless: bool) -> str:
    """Encode audio as a data URL, at its original level. An unusual sample rate becomes 16 kHz."""
    if audio.rate not in MP3_RATES:
        audio = Audio(resample(audio), RATE)
    samples, file = np.clip(np.nan_to_num(audio.samples), -1, 1), io.BytesIO()
    if lossless:
        soundfile.write(file, samples, audio.rate, format="FLAC", subtype="PCM_16")
        return data_url("audio/flac", file.getvalue())
    # A variable rate comes with the header that tells a player to skip the encoder's delay.
    soundfile.write(
        file, samples, audio.rate, format="MP3", compression_level=MP3_COMPRESSION, bitrate_mode="VARIABLE"
    )
    return data_url("audio/mpeg", file.getvalue())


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
