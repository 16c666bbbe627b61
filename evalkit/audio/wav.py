"""Audio files in, samples out, and back."""

import io
import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias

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
BLOCK_SAMPLES = 2**18
"""So many are decoded at a time, over all channels, where the whole is not needed."""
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

    @property
    def length(self) -> int:
        return len(self.samples)

    def part(self, start: int, end: int) -> np.ndarray:
        return self.samples[start:end]


class AudioFile:
    """An open WAV file with `Audio`'s `rate`, `length` and `part`. Only the part asked for is in memory."""

    def __init__(self, file: Decoder) -> None:
        self._file = file
        self.rate, self.length = file.samplerate, file.frames

    def part(self, start: int, end: int) -> np.ndarray:
        self._file.seek(start)
        return _mixed(self._file.read(min(end, self.length) - start, "float32", always_2d=True))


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


def read_audio(source: Path | bytes, name: str | None = None, span: Span = WHOLE) -> Audio:
    """Decode a file of any format that is read, and average its channels. NaN samples are kept.

    `name` is what a message calls the source.
    """
    with _open(source, name) as (file, _, called):
        return Audio(_mixed(_decode(file, called, span)), file.samplerate)


@contextmanager
def open_audio(path: Path) -> Iterator[AudioFile]:
    with _open(path) as (file, _, _):
        yield AudioFile(file)


def read_file(path: Path) -> bytes:
    """Read an audio file's bytes without decoding them."""
    try:
        _require_a_file(path)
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


def as_wav(source: Path | bytes, span: Span = WHOLE) -> bytes:
    """Return a WAV file's bytes, with a wrong header corrected. Another format, or a span, is re-encoded."""
    return riff.mend_header(b"".join(wav_blocks(source, span)))


def wav_blocks(source: Path | bytes, span: Span = WHOLE) -> Iterator[bytes]:
    """Yield what `as_wav` returns, a block at a time. Its header needs mending if the audio ends early."""
    with _open(source) as (file, stream, name):
        count = _go_to(span, file, name)
        channels = file.channels if span.channel is None else 1
        dtype = "int16" if file.subtype in FITS_16_BITS else "float32"
        blocks = _blocks(file, count, dtype)
        if file.format in WAV_FORMATS and (count, channels) == (file.frames, file.channels):
            if file.subtype not in UNCOMPRESSED:
                deque(blocks, maxlen=0)  # Only decoding it shows that it is intact.
            stream.seek(0)
            yield from iter(partial(stream.read, BLOCK_SAMPLES), b"")
        else:
            yield _header(count, channels, file.samplerate, np.dtype(dtype))
            yield from (_sample_bytes(_channels_of(span, block)) for block in blocks)


def wav_bytes(samples: np.ndarray, rate: int) -> bytes:
    """Encode samples as a WAV: 16-bit for int16, and otherwise 32-bit float, which keeps NaN and overshoot.

    In an array of two dimensions, the shorter one is the channels.
    """
    frames, rate = coerce_samples(samples, rate)
    data = _sample_bytes(frames / 2**31 if frames.dtype == np.int32 else frames)
    return _header(len(frames), frames.shape[1], rate, frames.dtype) + data


def to_pcm16(samples: np.ndarray) -> np.ndarray:
    """Convert finite float samples to int16, clipped at full scale."""
    return np.clip(np.rint(samples * PCM16_SCALE), -PCM16_SCALE, PCM16_SCALE - 1).astype(np.int16)


def _mixed(frames: np.ndarray) -> np.ndarray:
    """Average the channels. Any that would cancel the loudest one is inverted first."""
    if frames.shape[1] == 1 or not len(frames):
        return frames[:, 0]
    channels = np.ascontiguousarray(frames.T)
    with np.errstate(all="ignore"):  # Silence and NaN give no correlation, and stay as they are.
        centred = channels - channels.mean(axis=1, keepdims=True)
        sizes = np.sqrt(np.einsum("ij,ij->i", centred, centred))
        loudest = sizes.argmax()
        correlation = centred @ centred[loudest] / (sizes * sizes[loudest])
    channels[correlation < OPPOSITE_PHASE] *= -1
    return channels.mean(axis=0)


def _header(frames: int, channels: int, rate: int, dtype: np.dtype) -> bytes:
    # libsndfile stamps a float WAV with the time, and equal audio must have an equal digest.
    encoding, size = (riff.PCM, 2) if dtype == np.int16 else (riff.IEEE_FLOAT, 4)
    return riff.header(riff.format_chunk(encoding, channels, rate, size), frames * channels * size)


def _sample_bytes(frames: np.ndarray) -> bytes:
    return frames.astype("<i2" if frames.dtype == np.int16 else "<f4", copy=False).tobytes()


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
    """Decode a span as frames by channels."""
    return _channels_of(span, file.read(_go_to(span, file, name), dtype, always_2d=True))


def _blocks(file: Decoder, count: int, dtype: str) -> Iterator[np.ndarray]:
    """Decode the next `count` frames, or as many as there are."""
    size = max(BLOCK_SAMPLES // file.channels, 1)
    while count > 0 and len(block := file.read(min(size, count), dtype, always_2d=True)):
        yield block
        count -= len(block)


def _channels_of(span: Span, frames: np.ndarray) -> np.ndarray:
    return frames if span.channel is None else frames[:, [span.channel]]


def _go_to(span: Span, file: Decoder, name: str) -> int:
    """Move to a span in a new decoder, and return its frames' number. One that is too long is refused."""
    start, end = (0, file.frames) if span == WHOLE else _bounds(span, file, name)
    _require_within_limits(end - start, file, name)
    lead_in = (
        0 if file.format in WAV_FORMATS and file.subtype in UNCOMPRESSED else LEAD_IN_S * file.samplerate
    )
    if start > lead_in:
        file.seek(start - lead_in)
    if start and lead_in:
        file.read(min(start, lead_in), "float32")
    return max(end - start, 0)


@contextmanager
def _open(source: Path | bytes, name: str | None = None) -> Iterator[tuple[Decoder, IO[bytes], str]]:
    """Open a source. Yield its decoder, the stream that it reads, and its name for messages."""
    name = name or ("the audio" if isinstance(source, bytes) else str(source))
    try:
        with _stream(source) as raw, open_decoder(stream := riff.mended(raw)) as file:
            yield file, stream, name
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (soundfile.SoundFileError, ValueError, MemoryError) as error:
        cause = str(getattr(error, "error_string", error)).rstrip(".")
        raise InputError(
            f"Cannot decode {name}: {cause}. Use WAV, FLAC, Ogg, Opus, MP3, M4A or WebM."
        ) from error


class _SequentialFile(soundfile.SoundFile):
    """Keeps soundfile from seeking after each read, which damages the next block of an MP3."""

    def seekable(self) -> bool:
        return False


def open_decoder(stream: IO[bytes]) -> AbstractContextManager[Decoder]:
    """Open audio with libsndfile, or with FFmpeg if libsndfile does not know its format."""
    try:
        return _SequentialFile(stream)
    except soundfile.LibsndfileError as error:
        if error.code != UNRECOGNISED_FORMAT:
            raise
    return closing(CompressedFile(stream))


def _require_a_file(path: Path) -> None:
    status = path.stat()
    if status.st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} has {status.st_size:,} bytes, and the limit is {MAX_FILE_BYTES:,}. Split it."
        )
    if stat.S_ISCHR(status.st_mode):
        raise InputError(f"{path} is a device, not an audio file.")


def _stream(source: Path | bytes) -> IO[bytes]:
    """Open a source. A file stays on disk, so a segment of it costs little. A pipe is read to its end."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    path = Path(source)
    _require_a_file(path)
    log_read(path)
    with path.open("rb", buffering=0) as file:
        # Opened by descriptor, since soundfile takes the format from a name that ends in .raw.
        return os.fdopen(os.dup(file.fileno()), "rb") if file.seekable() else io.BytesIO(file.read())
