"""Have a panel hear a run's audio, and read doubtful clips again with Whisper's full window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from evalkit.listeners.roles import WHISPERS
from evalkit.listeners.streams import meanwhile
from evalkit.readings import Reading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.reread import loops_by_itself, near_the_threshold
from evalkit.workers import spread
from evalkit.workflows.judge.clips import Loaded, chunks
from evalkit.workflows.judge.failures import Failure, attempt_each

if TYPE_CHECKING:
    from evalkit.listeners.panel import Panel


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
    samples = [item.sample for item in loaded]
    for sample in samples:
        panel.require_language(sample.language)
    pairs = [pair for item in loaded for pair in item.clip.pairs(with_broken=True)]
    readings = [
        replace(reading, warnings=item.warnings)
        for item, (reading,) in zip(loaded, panel.read([item.clip for item in loaded]), strict=True)
    ]

    def reread(why: Literal["loop", "near the line"], roles: Iterable[list[str]]) -> None:
        chosen = {index: names for index, names in enumerate(roles) if names}
        asked = [
            (pairs[index], replace(readings[index], reread=why), names) for index, names in chosen.items()
        ]
        for index, reading in zip(chosen, panel.reread(asked), strict=True):
            readings[index] = reading

    reread("loop", map(_looping_roles, readings))
    sized = zip(zip(samples, readings, strict=True), (speech.duration_s for speech, _ in pairs), strict=True)
    reread("near the line", spread(_doubtful_roles, sized, panel.workers))
    return readings


def _looping_roles(reading: Reading) -> list[str]:
    return [role for role in _folded_roles(reading) if loops_by_itself(getattr(reading, role), reading)]


def _doubtful_roles(heard: tuple[Sample, Reading]) -> list[str]:
    return _folded_roles(heard[1]) if near_the_threshold(*heard) else []


def _folded_roles(reading: Reading) -> list[str]:
    return [role for role in WHISPERS if (whisper := getattr(reading, role)) and not whisper.full_window]
