"""Have a panel hear a run's audio. A clip whose transcript loops is read again with the full window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from evalkit.listeners.panels import Clip
from evalkit.listeners.roles import WHISPERS
from evalkit.listeners.streams import meanwhile
from evalkit.readings import Reading, WhisperReading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.clips import Loaded, chunks, clips_and_recordings, length_s
from evalkit.workflows.judge.failures import Failure, attempt_each
from evalkit.workflows.judge.long.hearing import RecordingListener, in_chunks

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel

HEARD_REPEAT_NATS = 10.0


def listen(
    panel: "Panel",
    run: RunFolder,
    samples: Sequence[Sample],
    hear_too: Callable[[list[Loaded]], None],
    advance: Callable[[float], None],
) -> Iterator[list[tuple[Sample, Reading | Failure]]]:
    """Yield a chunk's readings at a time, so that a killed run keeps what it has heard.

    `hear_too` is given each chunk's clips, before the panel or beside it, but no long recording.
    `advance` is told of each step of progress, in seconds of audio.
    """
    clips, recordings = clips_and_recordings(run, samples)
    for loaded, failed in chunks(run, clips, panel.chunk_s, panel.workers):
        with meanwhile(panel.device, "optional listeners", partial(hear_too, loaded)):
            readings = attempt_each("Listening", partial(_read_loaded, panel), loaded)
        heard = [*failed, *zip((item.sample for item in loaded), readings, strict=True)]
        yield heard
        advance(sum(length_s(run, sample) for sample, _ in heard))
    listener = RecordingListener(panel, run, partial(_read, panel), advance)
    for chunk in in_chunks(recordings, panel.chunk_s):
        readings = attempt_each("Listening", listener.read, chunk)
        yield list(zip((sample for sample, _ in chunk), readings, strict=True))


def _read_loaded(panel: "Panel", loaded: Sequence[Loaded]) -> list[Reading]:
    for item in loaded:
        panel.require_language(item.sample.language)
    readings = _read(panel, [item.clip for item in loaded])
    return [replace(reading, warnings=item.warnings) for item, reading in zip(loaded, readings, strict=True)]


def _read(panel: "Panel", clips: Sequence[Clip]) -> list[Reading]:
    pairs = [pair for clip in clips for pair in clip.pairs(with_broken=True)]
    readings = [reading for (reading,) in panel.read(clips)]
    looping = {index: roles for index, reading in enumerate(readings) if (roles := _looping_roles(reading))}
    asked = [
        (pairs[index], replace(readings[index], reread="loop"), roles) for index, roles in looping.items()
    ]
    for index, reading in zip(looping, panel.reread(asked), strict=True):
        readings[index] = reading
    return readings


def _looping_roles(reading: Reading) -> list[str]:
    """Return the Whisper models whose folded transcript loops, which folding itself may have caused."""
    whispers = {role: whisper for role in WHISPERS if (whisper := getattr(reading, role))}
    return [role for role, one in whispers.items() if not one.full_window and _loops_by_itself(one, reading)]


def _loops_by_itself(whisper: WhisperReading, reading: Reading) -> bool:
    """Tell whether a transcript loops, apart from one repeat that the phoneme listener heard too."""
    gaps = reading.phonemes.gaps if reading.phonemes else ()
    repeated_words = sum(gap.copy.count for gap in gaps if gap.copy and gap.copy.nats > HEARD_REPEAT_NATS)
    return whisper.loops and not 0 < whisper.word_edits.errors <= repeated_words
