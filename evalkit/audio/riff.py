"""The WAV container as bytes: correct wrong headers and join streamed chunks, without decoding."""

import io
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import IO, Any

from evalkit.errors import InputError

PCM = 1
IEEE_FLOAT = 3
RIFF_HEADER_BYTES = 12
CHUNK_HEADER = struct.Struct("<4sI")
FORMAT = struct.Struct("<HHIIHH")
"""Encoding, channels, rate, bytes per second, bytes per frame, bits per sample."""
PLACEHOLDER_BYTES = 2**28
"""A size of this or more stands for "unknown". Writers that stream claim 1, 2 or 4 GB."""


@dataclass(frozen=True)
class JoinedAudio:
    """One WAV made of a stream's chunks."""

    wav: bytes
    chunk_samples: tuple[int, ...]


@dataclass(frozen=True)
class _Layout:
    format: bytes
    data_at: int
    claimed_bytes: int
    true_bytes: int


def is_riff(data: bytes) -> bool:
    return data[:4] == b"RIFF" and data[8:RIFF_HEADER_BYTES] == b"WAVE"


def format_chunk(encoding: int, channels: int, rate: int, sample_bytes: int) -> bytes:
    frame_bytes = channels * sample_bytes
    return FORMAT.pack(encoding, channels, rate, rate * frame_bytes, frame_bytes, 8 * sample_bytes)


def wrap(format_: bytes, frames: bytes) -> bytes:
    """Return a WAV file of these frames. Equal frames give equal bytes."""
    return header(format_, len(frames)) + frames + _padding(len(frames))


def header(format_: bytes, data_bytes: int) -> bytes:
    """Return all that comes before the frames in a WAV file."""
    chunk = CHUNK_HEADER.pack(b"fmt ", len(format_)) + format_ + _padding(len(format_))
    return _header_around(b"WAVE" + chunk, data_bytes)


def mended(file: IO[bytes]) -> IO[bytes]:
    """Correct the sizes in a WAV's header. A writer that streams cannot know them, and gives 0 or too much.

    Return a file to read from its start. A valid WAV, and anything that is not a WAV, comes back as it is.
    """
    layout = _layout(file)
    file.seek(0)
    if layout is not None and _is_padded(layout):
        _, channels, rate, *_ = FORMAT.unpack_from(layout.format)
        head = header(format_chunk(PCM, channels, rate, 4), layout.true_bytes)
    elif layout is not None and layout.claimed_bytes != layout.true_bytes:
        chunks = file.read(layout.data_at)[CHUNK_HEADER.size : -CHUNK_HEADER.size]
        head = _header_around(chunks, layout.true_bytes)
    else:
        return file
    return io.BufferedReader(_WithHeader(head, file, layout))


class _WithHeader(io.RawIOBase):
    """Reads as another header followed by a file's frames, which stay on disk."""

    def __init__(self, head: bytes, file: IO[bytes], layout: _Layout) -> None:
        self._head, self._file, self._position = head, file, 0
        self._shift = layout.data_at - len(head)
        self._frames_end = len(head) + layout.true_bytes
        self._size = self._frames_end + len(_padding(layout.true_bytes))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max((0, self._position, self._size)[whence] + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position < len(self._head):
            data = self._head[self._position :][: len(buffer)]
        elif self._position < self._frames_end:
            self._file.seek(self._position + self._shift)
            data = self._file.read(min(len(buffer), self._frames_end - self._position))
        else:
            data = bytes(max(self._size - self._position, 0))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def mend_header(data: bytes) -> bytes:
    """Return a file's bytes as `mended` reads them."""
    return mended(io.BytesIO(data)).read()


def damage(chunks: Sequence[bytes]) -> str | None:
    """Say what a reply's WAV headers show to be wrong. A size may include raw frames in later chunks."""
    formats, missing = set(), 0
    for chunk in chunks:
        if not is_riff(chunk):
            missing -= len(chunk)
        elif missing > 0:
            break
        elif (layout := _layout(io.BytesIO(chunk))) is None:
            return "the audio's WAV header is cut off or damaged"
        else:
            formats.add(layout.format)
            is_size_known = layout.claimed_bytes < PLACEHOLDER_BYTES
            missing = layout.claimed_bytes - layout.true_bytes if is_size_known else 0
    if missing > 0:
        return f"the audio is {missing:,} bytes shorter than its WAV header says"
    return "the audio changes its rate or encoding between chunks" if len(formats) > 1 else None


def join_chunks(chunks: Sequence[bytes]) -> JoinedAudio:
    """Join chunks that are each a whole WAV, or one header followed by raw frames."""
    format_ = None
    pieces = []
    for number, chunk in enumerate(chunks, start=1):
        layout = _layout(io.BytesIO(chunk))
        if layout is None:
            if format_ is None or is_riff(chunk):
                raise InputError(f"audio chunk {number} is not a WAV file")
            pieces.append(chunk)
        elif format_ in (None, layout.format):
            format_ = layout.format
            pieces.append(chunk[layout.data_at : layout.data_at + layout.true_bytes])
        else:
            raise InputError(f"audio chunk {number} has another rate or encoding than the chunks before it")
    assert format_ is not None
    frame_bytes = FORMAT.unpack_from(format_)[4]
    ends = [end // frame_bytes for end in accumulate(map(len, pieces), initial=0)]
    is_whole_file = len(chunks) == 1 and is_riff(chunks[0])
    wav = (
        mend_header(chunks[0]) if is_whole_file else wrap(format_, b"".join(pieces)[: ends[-1] * frame_bytes])
    )
    return JoinedAudio(wav, tuple(end - start for start, end in pairwise(ends)))


def _is_padded(layout: _Layout) -> bool:
    """Detect 24-bit samples stored in 4 bytes, which libsndfile would read 3 bytes at a time."""
    encoding, channels, rate, _, frame_bytes, bits = FORMAT.unpack_from(layout.format)
    return (encoding, bits, frame_bytes) == (PCM, 24, 4 * channels) and rate * frame_bytes < 2**32


def _padding(size: int) -> bytes:
    return bytes(size % 2)


def _header_around(chunks: bytes, data_bytes: int) -> bytes:
    """Put the file's size before the chunks that precede the frames, and the frames' size after them."""
    size = len(chunks) + CHUNK_HEADER.size + data_bytes + len(_padding(data_bytes))
    return CHUNK_HEADER.pack(b"RIFF", size) + chunks + CHUNK_HEADER.pack(b"data", data_bytes)


def _layout(file: IO[bytes]) -> _Layout | None:
    """Locate the frames. Return None unless this is a little-endian WAV with a format and a data chunk."""
    end = file.seek(0, io.SEEK_END)
    file.seek(0)
    if not is_riff(file.read(RIFF_HEADER_BYTES)):
        return None
    at, format_ = RIFF_HEADER_BYTES, b""
    while (at := at + CHUNK_HEADER.size) <= end:
        name, size = CHUNK_HEADER.unpack(file.read(CHUNK_HEADER.size))
        if name == b"fmt ":
            format_ = file.read(min(size, end - at))
        elif name == b"data":
            if len(format_) < FORMAT.size or FORMAT.unpack_from(format_)[4] == 0:
                return None
            is_size_wrong = size > end - at or (size == 0 and not _starts_chunk(file, end - at))
            return _Layout(format_, at, size, end - at if is_size_wrong else size)
        at = file.seek(at + size + size % 2)
    return None


def _starts_chunk(file: IO[bytes], bytes_left: int) -> bool:
    """Return whether metadata, rather than frames, follows a data chunk that claims to be empty."""
    if bytes_left < CHUNK_HEADER.size:
        return False
    name, size = CHUNK_HEADER.unpack(file.read(CHUNK_HEADER.size))
    return bool(name.strip().isalnum()) and CHUNK_HEADER.size + size <= bytes_left
