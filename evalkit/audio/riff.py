"""The WAV container as bytes: correct wrong headers and join streamed chunks, without decoding."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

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
    return _chunk(b"RIFF", b"WAVE" + _chunk(b"fmt ", format_) + _chunk(b"data", frames))


def may_need_mending(head: bytes, file_bytes: int) -> bool:
    """Return False if a file's first bytes show that `mend_header` would leave it as it is."""
    layout = _layout(head)
    if layout is None:
        return is_riff(head)
    return _is_padded(layout) or not 0 < layout.claimed_bytes <= file_bytes - layout.data_at


def mend_header(data: bytes) -> bytes:
    """Correct the sizes in a WAV's header. A writer that streams cannot know them, and gives 0 or too much.

    A valid WAV, and anything that is not a WAV, comes back as it is.
    """
    layout = _layout(data)
    if layout is None:
        return data
    if _is_padded(layout):
        _, channels, rate, *_ = FORMAT.unpack_from(layout.format)
        frames = data[layout.data_at : layout.data_at + layout.true_bytes]
        return wrap(format_chunk(PCM, channels, rate, 4), frames)
    if layout.claimed_bytes == layout.true_bytes:
        return data
    before = data[CHUNK_HEADER.size : layout.data_at - CHUNK_HEADER.size]
    return _chunk(b"RIFF", before + _chunk(b"data", data[layout.data_at :]))


def damage(chunks: Sequence[bytes]) -> str | None:
    """Say what a reply's WAV headers show to be wrong. A size may include raw frames in later chunks."""
    formats, missing = set(), 0
    for chunk in chunks:
        if not is_riff(chunk):
            missing -= len(chunk)
        elif missing > 0:
            break
        elif (layout := _layout(chunk)) is None:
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
        layout = _layout(chunk)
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


def _chunk(name: bytes, body: bytes) -> bytes:
    return CHUNK_HEADER.pack(name, len(body)) + body + b"\0" * (len(body) % 2)


def _layout(data: bytes) -> _Layout | None:
    """Locate the frames. Return None unless this is a little-endian WAV with a format and a data chunk."""
    if not is_riff(data):
        return None
    at, format_ = RIFF_HEADER_BYTES, b""
    while at + CHUNK_HEADER.size <= len(data):
        name, size = CHUNK_HEADER.unpack_from(data, at)
        at += CHUNK_HEADER.size
        if name == b"fmt ":
            format_ = data[at : at + size]
        elif name == b"data":
            if len(format_) < FORMAT.size or FORMAT.unpack_from(format_)[4] == 0:
                return None
            is_size_wrong = size > len(data) - at or (size == 0 and not _starts_chunk(data, at))
            return _Layout(format_, at, size, len(data) - at if is_size_wrong else size)
        at += size + size % 2
    return None


def _starts_chunk(data: bytes, at: int) -> bool:
    """Return whether metadata, rather than frames, follows a data chunk that claims to be empty."""
    if at + CHUNK_HEADER.size > len(data):
        return False
    name, size = CHUNK_HEADER.unpack_from(data, at)
    return bool(name.strip().isalnum()) and at + CHUNK_HEADER.size + size <= len(data)
