"""M4A, AAC, WebM, MP4 and the other containers that libsndfile cannot open, decoded by FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np

DEMUXERS = "mov,matroska,aac,asf"
"""`mov` also reads MP4 and M4A, and `matroska` WebM. No other is tried, since a playlist names more files."""


class CompressedFile:
    """The main audio track of a file, with as much of `soundfile.SoundFile`'s interface as evalkit uses.

    Its length is added up from its packets, without decoding them: a browser's recording states no length,
    and a bare AAC stream's is an estimate.
    """

    subtype = "FLOAT"

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._position = 0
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

    def seek(self, frame: int) -> None:
        self._position = frame

    def read(self, frames: int, dtype: str, always_2d: bool = True) -> np.ndarray:
        """Decode up to `frames` frames from the position, as frames by channels."""
        import av

        frames = min(frames, self.frames - self._position)
        if frames <= 0:
            return np.empty((0, self.channels), dtype)
        decoded = np.empty((frames, self.channels), dtype)
        filled = None
        interleave = av.AudioResampler(format="flt")
        with self._track() as track:
            ticks_per_frame = 1 / (track.time_base * self.samplerate)
            if self._position:
                track.container.seek(self._start + int(self._position * ticks_per_frame), stream=track)
            for frame in track.container.decode(track):
                if (frame.sample_rate, frame.layout.nb_channels) != (self.samplerate, self.channels):
                    raise ValueError("its rate or its number of channels changes part of the way through")
                if filled is None:  # A seek lands near the position, and not on it.
                    filled = round(((frame.pts or 0) - self._start) / ticks_per_frame) - self._position
                    decoded[: max(filled, 0)] = 0
                block = interleave.resample(frame)[0].to_ndarray().reshape(-1, self.channels)
                wanted = block[max(-filled, 0) : frames - filled]
                decoded[max(filled, 0) :][: len(wanted)] = wanted
                filled += len(block)
                if filled >= frames:
                    break
        self._position += frames
        return decoded[: max(filled or 0, 0)]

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
