"""M4A, AAC, WebM, MP4 and the other containers that libsndfile cannot open, decoded by FFmpeg."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

DEMUXERS = "mov,matroska,aac,asf"
"""`mov` also reads MP4 and M4A, and `matroska` WebM. No other is tried, since a playlist names more files."""


class CompressedFile:
    """The main audio track of a file, with as much of `soundfile.SoundFile`'s interface as evalkit uses.

    Its length is added up from its packets, without decoding them: a browser's recording states no length,
    and a bare AAC stream's is an estimate.
    """

    subtype = "FLOAT"

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        with self._track() as track:
            first = next(track.container.decode(track), None)
            if first is None:
                raise ValueError("its audio track is empty")
            self.format: str = track.container.format.name.partition(",")[0]
            self.samplerate: int = first.sample_rate
            self.channels: int = first.layout.nb_channels
            self._start: int = first.pts or 0
        with self._track() as track:
            packets = (packet for packet in track.container.demux(track) if packet.pts is not None)
            end = max((packet.pts + (packet.duration or 0) for packet in packets), default=0)
            self.frames = round(max(end - self._start, 0) * track.time_base * self.samplerate)
        self._position = 0
        self._blocks = self._decode_from(0)
        self._unread = np.empty((0, self.channels), np.float32)

    def close(self) -> None:
        self._blocks.close()

    def seek(self, frame: int) -> None:
        self.close()
        self._position, self._blocks, self._unread = frame, self._decode_from(frame), self._unread[:0]

    def read(self, frames: int, dtype: str, always_2d: bool = True) -> np.ndarray:
        """Decode up to `frames` frames from the position, as frames by channels."""
        decoded = np.empty((max(min(frames, self.frames - self._position), 0), self.channels), dtype)
        filled = 0
        while filled < len(decoded):
            block = self._unread if len(self._unread) else next(self._blocks, None)
            if block is None:
                break
            wanted, self._unread = block[: len(decoded) - filled], block[len(decoded) - filled :]
            decoded[filled:][: len(wanted)] = wanted
            filled += len(wanted)
        self._position += filled
        return decoded[:filled]

    def _decode_from(self, position: int) -> Generator[np.ndarray, None, None]:
        import av

        at = None
        interleave = av.AudioResampler(format="flt")
        with self._track() as track:
            ticks_per_frame = 1 / (track.time_base * self.samplerate)
            if position:
                track.container.seek(self._start + int(position * ticks_per_frame), stream=track)
            for frame in track.container.decode(track):
                if (frame.sample_rate, frame.layout.nb_channels) != (self.samplerate, self.channels):
                    raise ValueError("its rate or its number of channels changes part of the way through")
                if at is None:  # A seek lands near the position, and not on it.
                    at = round(((frame.pts or 0) - self._start) / ticks_per_frame) - position
                    yield np.broadcast_to(np.float32(0), (max(at, 0), self.channels))
                block = interleave.resample(frame)[0].to_ndarray().reshape(-1, self.channels)
                yield block[max(-at, 0) :]
                at += len(block)

    @contextmanager
    def _track(self) -> Iterator[Any]:
        import av

        self._stream.seek(0)
        options = {"format_whitelist": DEMUXERS}
        try:
            with av.open(self._stream, "r", options=options, metadata_errors="ignore") as container:
                track = container.streams.best("audio")
                if track is None:
                    raise ValueError("it has no audio track")
                yield track
        except (av.FFmpegError, OSError) as error:
            raise ValueError("it is damaged, or its format is not recognised") from error
