"""Have a panel hear a run's audio. A clip whose transcript loops is read again with the full window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from evalkit.listeners.panels import Clip
from evalkit.listeners.roles import WHISPERS
from evalkit.readings import Reading, WhisperReading
from evalkit.records import Sample
from evalkit.store.jsonl import Row
from evalkit.store.run_folder import RunFolder
from evalkit.workers import in_chunks
from evalkit.workflows.judge.clips import Failed, Loaded, by_audio, clips_and_recordings, load_group
from evalkit.workflows.judge.failures import Failure, attempt_each
from evalkit.workflows.judge.run_readings import reading_row

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel
    from evalkit.workflows.judge.long.sections import Measured

HEARD_REPEAT_NATS = 10.0
RECORDING_CHUNKS = 4
"""Long recordings are heard together until they fill this many chunks, so that every lane has work."""


def listen(
    panel: "Panel",
    key: str,
    run: RunFolder,
    samples: Sequence[Sample],
    hear_too: Callable[[Sequence["Loaded | Measured"]], list[Row]],
    show_progress: Callable[[float], Callable[[float], None]],
) -> Iterator[list[Row]]:
    """Yield the rows of a chunk's readings at a time, so that a killed run keeps what it has heard.

    The panel's rows get its `key`. They are followed by those that `hear_too` gives for the chunk's clips or
    recordings. `show_progress` is given the total seconds of audio, and returns a function that is told of
    each step.
    """

    def hear(groups: list[tuple[list[Loaded], Failed]]) -> list[Row]:
        loaded = [item for items, _ in groups for item in items]
        failed = [failure for _, failures in groups for failure in failures]
        readings = attempt_each("Listening", partial(_read_loaded, panel), loaded)
        heard = [*failed, *zip((item.sample for item in loaded), readings, strict=True)]
        return [*(reading_row(sample, key, reading) for sample, reading in heard), *hear_too(loaded)]

    clips, recordings = clips_and_recordings(run, samples)
    groups = by_audio(clips)
    advance = show_progress(sum(seconds for _, seconds in (*groups, *recordings)))
    for rows, seconds in panel.in_lanes(partial(load_group, run), hear, groups):
        yield rows
        advance(seconds)
    for chunk in in_chunks(recordings, RECORDING_CHUNKS * panel.chunk_s):
        from evalkit.workflows.judge.long.hearing import RecordingListener

        listener = RecordingListener(panel, run, partial(_read, panel), advance)
        outcomes = attempt_each("Listening", listener.read, chunk)
        readings = (one if isinstance(one, Failure) else one[0] for one in outcomes)
        yield [reading_row(sample, key, one) for (sample, _), one in zip(chunk, readings, strict=True)]
        # A listener that scores words finds the sentences in the panel's rows, so those must be saved first.
        yield hear_too([one[1] for one in outcomes if not isinstance(one, Failure)])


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
