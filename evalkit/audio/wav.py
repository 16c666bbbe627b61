"""Audio files in, samples out, and back."""

import io
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
import soundfile

from evalkit.audio import riff
from evalkit.audio.coerce import coerce_samples
from evalkit.audio.compressed import CompressedFile
from evalkit.errors import InputError
from evalkit.read_log import log_read

PCM16_SCALE = 32768
WAV_FORMATS = ("WAV", "WAVEX", "RF64")
FITS_16_BITS = ("PCM_S8", "PCM_U8", "PCM_16", "ULAW", "ALAW")
UNCOMPRESSED = ("PCM_16", "FLOAT")
"""Any bytes are samples in these, so a file that opens will decode."""
MAX_CLIP_S = 3600
MAX_RATE = 1_000_000
MAX_SAMPLES = 500_000_000
"""Over all channels: more than an hour of 48 kHz stereo."""
MAX_FILE_BYTES = 4_000_000_000
UNKNOWN_FRAMES = 2**63 - 1
HEAD_BYTES = 2**18
OPPOSITE_PHASE = -0.5
"""Two channels whose correlation is below this hold one sound, once inverted."""
LEAD_IN_S = 2
"""Decoded before a segment and dropped: after a seek, MP3 is silent until it has the earlier frames' bits."""
END_TOLERANCE_S = 0.5
"""How far a segment may overshoot its recording, as in Kaldi's extract-segments."""
UNRECOGNISED_FORMAT = 1
"""libsndfile's error code."""

Decoder: TypeAlias = soundfile.SoundFile | CompressedFile


@dataclass(frozen=True, eq=False)
class Audio:
    """A mono clip: float32 samples, at full scale between -1 and 1."""

    samples: np.ndarray
    rate: int

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate


@dataclass(frozen=True)
class Span:
    """A part of a recording."""

    start_s: float = 0.0
    end_s: float | None = None
    channel: int | None = None
    """Counted from 0. None keeps all of them."""
    rough_end: bool = False
    """`end_s` may be the recording's own length, rounded: near its end or past it, nothing is cut."""


WHOLE = Span()


def read_audio(source: Path | bytes, name: str | None = None) -> Audio:
    """Decode a file of any format that is read, and average its channels. NaN samples are kept.

    `name` is what a message calls the source.
    """
    with _open(source, name) as (file, _, called):
        return Audio(_in_phase(_decode(file, called)).mean(axis=1, dtype=np.float32), file.samplerate)


def read_file(path: Path) -> bytes:
    """Read an audio file's bytes without decoding them."""
    try:
        _checked_size(path)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_frames(source: Path | bytes, dtype: str = "float32") -> tuple[np.ndarray, int]:
    """Decode a file without mixing its channels. Return frames by channels, and their rate."""
    with _open(source) as (file, _, name):
        return _decode(file, name, dtype=dtype), file.samplerate


def read_duration_s(source: Path | bytes) -> float:
    """Return the length that the file's header gives."""
    with _open(source) as (file, _, _):
        return float(file.frames / file.samplerate)


def read_channel_count(source: Path | bytes) -> int:
    with _open(source) as (file, _, _):
        return int(file.channels)


def as_wav(source: Path | bytes, span: Span = WHOLE) -> bytes:
    """Return a WAV file's bytes, with a wrong header corrected. Another format, or a span, is re-encoded."""
    with _open(source) as (file, stream, name):
        is_wav = file.format in WAV_FORMATS
        if is_wav and file.subtype in UNCOMPRESSED and span == WHOLE:
            _require_within_limits(file.frames, file, name)
        else:
            frames = _decode(file, name, span)
            if not is_wav or frames.shape != (file.frames, file.channels):
                return _encode(to_pcm16(frames) if file.subtype in FITS_16_BITS else frames, file.samplerate)
        stream.seek(0)
        return stream.read()


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """Encode samples as a WAV: 16-bit for int16, and otherwise 32-bit float, which keeps NaN and overshoot.

    In an array of two dimensions, the shorter one is the channels.
    """
    frames, rate = coerce_samples(samples, rate)
    return _encode(frames / 2**31 if frames.dtype == np.int32 else frames, rate)


def to_pcm16(samples: np.ndarray) -> np.ndarray:
    """Convert finite float samples to int16, clipped at full scale."""
    return np.clip(np.rint(samples * PCM16_SCALE), -PCM16_SCALE, PCM16_SCALE - 1).astype(np.int16)


def _in_phase(frames: np.ndarray) -> np.ndarray:
    """Invert each channel that would cancel the loudest one in their average."""
    if frames.shape[1] == 1 or not len(frames):
        return frames
    with np.errstate(all="ignore"):  # Silence and NaN give no correlation, and stay as they are.
        centred = frames - frames.mean(axis=0, dtype=np.float64).astype(np.float32)
        sizes = np.sqrt(np.einsum("ij,ij->j", centred, centred))
        loudest = sizes.argmax()
        correlation = centred[:, loudest] @ centred / (sizes * sizes[loudest])
    frames[:, correlation < OPPOSITE_PHASE] *= -1
    return frames


def _encode(frames: np.ndarray, rate: int) -> bytes:
    # libsndfile stamps a float WAV with the time, and equal audio must have an equal digest.
    encoding, dtype = (riff.PCM, "<i2") if frames.dtype == np.int16 else (riff.IEEE_FLOAT, "<f4")
    format_ = riff.format_chunk(encoding, frames.shape[1], rate, np.dtype(dtype).itemsize)
    return riff.wrap(format_, frames.astype(dtype).tobytes())


def _bounds(span: Span, file: Decoder, name: str) -> tuple[int, int]:
    """Return the span's first frame, and the one after its last."""
    length_s = file.frames / file.samplerate
    end_s = length_s if span.end_s is None else span.end_s
    if span.rough_end and end_s > length_s - END_TOLERANCE_S:
        end_s = length_s
    if span.start_s > length_s or end_s > length_s + END_TOLERANCE_S:
        raise InputError(
            f"{name} lasts {length_s:g} s, and the segment runs to {max(span.start_s, end_s):g} s. "
            "Give its times in seconds."
        )
    if span.channel is not None and span.channel >= file.channels:
        raise InputError(
            f"{name} has no channel {span.channel + 1}, counted from 1: it has only {file.channels}."
        )
    return round(span.start_s * file.samplerate), min(round(end_s * file.samplerate), file.frames)


def _require_within_limits(frames: int, file: Decoder, name: str) -> None:
    if frames == UNKNOWN_FRAMES:
        raise InputError(f"{name} does not state its length: it was streamed or cut short. Encode it again.")
    if file.samplerate > MAX_RATE:
        raise InputError(f"{name} claims {file.samplerate:,} Hz, and the limit is {MAX_RATE:,}. Resample it.")
    if (seconds := frames / file.samplerate) > MAX_CLIP_S:
        raise InputError(f"{name} lasts {seconds:,.0f} s, and the limit is {MAX_CLIP_S:,} s. Split it.")
    if (samples := frames * file.channels) > MAX_SAMPLES:
        raise InputError(f"{name} holds {samples:,} samples, and the limit is {MAX_SAMPLES:,}. Split it.")


def _decode(file: Decoder, name: str, span: Span = WHOLE, dtype: str = "float32") -> np.ndarray:
    """Decode a span as frames by channels. One that is too long is refused from the header alone."""
    start, end = (0, file.frames) if span == WHOLE else _bounds(span, file, name)
    _require_within_limits(end - start, file, name)
    lead_in = min(start, LEAD_IN_S * file.samplerate)
    if start > lead_in:
        file.seek(start - lead_in)
    frames = file.read(lead_in + end - start, dtype=dtype, always_2d=True)[lead_in:]
    return frames if span.channel is None else frames[:, [span.channel]]


@contextmanager
def _open(source: Path | bytes, name: str | None = None) -> Iterator[tuple[Decoder, BinaryIO, str]]:
    """Open a source. Yield its decoder, the stream that it reads, and its name for messages."""
    name = name or ("the audio" if isinstance(source, bytes) else str(source))
    try:
        with _stream(source) as stream, open_decoder(stream) as file:
            yield file, stream, name
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (soundfile.SoundFileError, ValueError, MemoryError) as error:
        cause = str(getattr(error, "error_string", error)).rstrip(".")
        raise InputError(
            f"Cannot decode {name}: {cause}. Use WAV, FLAC, Ogg, Opus, MP3, M4A or WebM."
        ) from error


def open_decoder(stream: BinaryIO) -> AbstractContextManager[Decoder]:
    """Open audio with libsndfile, or with FFmpeg if libsndfile does not know its format."""
    try:
        return soundfile.SoundFile(stream)
    except soundfile.LibsndfileError as error:
        if error.code != UNRECOGNISED_FORMAT:
            raise
    return nullcontext(CompressedFile(stream))


def _checked_size(path: Path) -> int:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Split it.")
    if path.is_char_device():
        raise InputError(f"{path} is a device, not an audio file.")
    return size


def _stream(source: Path | bytes) -> BinaryIO:
    """Open a source with its header corrected. A long file stays on disk, so a segment of it costs little."""
    if isinstance(source, bytes):
        return io.BytesIO(riff.mend_header(source))
    path = Path(source)
    size = _checked_size(path)
    log_read(path)
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
        if size <= HEAD_BYTES or riff.may_need_mending(head, size):
            return _stream(head + file.read())
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        # Opened by descriptor, since soundfile takes the format from a name that ends in .raw.
        return os.fdopen(os.dup(file.fileno()), "rb")
