"""Take the talker's side from a clip that is being imported."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

from evalkit.audio import riff
from evalkit.audio.channels import is_call
from evalkit.audio.coerce import Samples
from evalkit.audio.wav import WHOLE, Span, wav_blocks, wav_bytes
from evalkit.errors import InputError

MOST_BYTES_IN_MEMORY = 2**23


@contextmanager
def open_talker_wav(
    clip: Path | bytes | Samples, span: Span = WHOLE, channel: int | None = None, folder: Path | None = None
) -> Iterator[IO[bytes]]:
    """Yield a span of a clip as a temporary WAV file, which is kept in `folder` if it is large.

    `channel` counts from 1, and applies unless the span names one.
    A clip that is left with a talker on each channel is refused, since judging would mix them.
    """
    if channel is not None and span.channel is None:
        span = replace(span, channel=channel - 1)
    with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY, dir=str(folder) if folder else None) as file:
        for block in wav_blocks(wav_bytes(*clip) if isinstance(clip, Samples) else clip, span):
            file.write(block)
        if is_call(wav := riff.mended(file)):
            # The message is stored, so it cannot be spelled for the front end that will show it.
            raise InputError(
                f"The channels of {clip if isinstance(clip, Path) else 'the audio'} hold different speech, "
                "as in a call. Name the talker's channel, counted from 1: "
                "--channel N, or channel=N in Python."
            )
        wav.seek(0)
        yield wav


def talker_wav(clip: Path | bytes | Samples, span: Span = WHOLE, channel: int | None = None) -> bytes:
    """Return the bytes of the file that `open_talker_wav` gives."""
    with open_talker_wav(clip, span, channel) as wav:
        return wav.read()
