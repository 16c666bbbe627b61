"""Take the talker's side from a clip that is being imported."""

from dataclasses import replace
from pathlib import Path

from evalkit.audio.coerce import Samples
from evalkit.audio.wav import WHOLE, Span, as_wav, read_channel_count, read_frames, wav_bytes
from evalkit.errors import InputError


def talker_wav(clip: Path | bytes | Samples, span: Span = WHOLE, channel: int | None = None) -> bytes:
    """Return a span of a clip as a WAV. `channel` counts from 1, and applies unless the span names one.

    A clip that is left with a talker on each channel is refused, since judging would mix them.
    """
    if channel is not None and span.channel is None:
        span = replace(span, channel=channel - 1)
    wav = as_wav(wav_bytes(*clip) if isinstance(clip, Samples) else clip, span)
    if read_channel_count(wav) == 1:
        return wav
    from evalkit.audio.channels import hold_different_speech  # It imports SciPy.

    if hold_different_speech(*read_frames(wav)):
        # The message is stored, so it cannot be spelled for the front end that will show it.
        raise InputError(
            f"The channels of {clip if isinstance(clip, Path) else 'the audio'} hold different speech, as in "
            "a call. Name the talker's channel, counted from 1: --channel N, or channel=N in Python."
        )
    return wav
