"""Have a panel hear a run's audio. A clip whose transcript loops is read again with the full window."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from evalkit.listeners.roles import WHISPERS
from evalkit.listeners.streams import meanwhile
from evalkit.readings import Reading, WhisperReading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.clips import Loaded, chunks
from evalkit.workflows.judge.failures import Failure, attempt_each

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel

HEARD_REPEAT_NATS = 10.0


def listen(
    panel: "Panel",
    run: RunFolder,
    samples: Sequence[Sample],
    hear_too: Callable[[list[Loaded]], None],
) -> Iterator[list[tuple[Sample, Reading | Failure]]]:
    """Yield a chunk's readings at a time, so that a killed run keeps what it has heard.

    `hear_too` is given each chunk's clips, before the panel or beside it.
    """
    for loaded, failed in chunks(run, samples, panel.chunk_s, panel.workers):
        with meanwhile(panel.device, "optional listeners", partial(hear_too, loaded)):
            readings = attempt_each("Listening", partial(_read, panel), loaded)
        yield [*failed, *zip((item.sample for item in loaded), readings, strict=True)]


def _read(panel: "Panel", loaded: Sequence[Loaded]) -> list[Reading]:
    for item in loaded:
        panel.require_language(item.sample.language)
    pairs = [pair for item in loaded for pair in item.clip.pairs(with_broken=True)]
    readings = [
        replace(reading, warnings=item.warnings)
        for item, (reading,) in zip(loaded, panel.read([item.clip for item in loaded]), strict=True)
    ]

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
