"""The optional listeners' part of a lane's task. It touches no state, so it can run in a worker process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from evalkit.errors import InputError, ModelError
from evalkit.listeners.roles import Role
from evalkit.records import Sample
from evalkit.store.jsonl import Row
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.failures import Failure, attempt_each
from evalkit.workflows.judge.run_readings import dump_reading

if TYPE_CHECKING:
    from evalkit.listeners.optional import OptionalListener
    from evalkit.workflows.judge.clips import Group, Loaded
    from evalkit.workflows.judge.long.sections import Measured

Reader = Callable[["OptionalListener", type, Sequence[Any]], list[Any]]
"""Gives a listener's readings, which have this type, of some clips or recordings."""


class Heard(NamedTuple):
    rows: list[Row]
    errors: dict[str, str]
    """Why a listener could not run at all, by its role's name."""


@dataclass(frozen=True)
class Hearing:
    """A loaded listener, the key of its readings, and the ids of the samples that lack one."""

    role: Role
    listener: "OptionalListener"
    key: str
    unread: frozenset[str]


@dataclass(frozen=True)
class OptionalTask:
    run: RunFolder
    signal_key: str
    unmeasured: frozenset[str]
    hearings: tuple[Hearing, ...]

    def hear_files(self, groups: Sequence["Group"]) -> Heard:
        """Load clips and hear them. The panel has made an error of each clip that cannot be read."""
        from evalkit.workflows.judge.clips import load_groups

        return self.hear_clips(load_groups(self.run, groups)[0])

    def hear_clips(self, loaded: Sequence["Loaded"]) -> Heard:
        return self.hear(loaded, _read_clips)

    def hear(self, items: Sequence["Loaded | Measured"], read: Reader) -> Heard:
        """Return the rows that these clips or recordings lack."""
        unmeasured = (item for item in items if item.sample.id in self.unmeasured)
        heard = Heard([_row(item.sample, self.signal_key, item.signal) for item in unmeasured], {})
        for hearing in self.hearings:
            unread = (item for item in items if item.sample.id in hearing.unread)
            wanted = [item for item in unread if item.signal.speech_s >= hearing.role.shortest_s]
            try:
                heard.rows.extend(self._rows(hearing, wanted, read))
            except ModelError as error:
                heard.errors[hearing.role.name] = str(error)
        return heard

    def _rows(self, hearing: Hearing, items: Sequence[Any], read: Reader) -> list[Row]:
        """Return a row for each item: its reading, or else the `error` that the listener raised for it."""
        from evalkit.audio.wav import read_audio

        references: dict[str | None, Any] = {None: None}

        def reference_of(sample: Sample) -> Any:
            if hearing.role.hears_reference and sample.ref_audio not in references:
                audio = None
                with suppress(InputError):  # Its clips then count as unchecked.
                    audio = read_audio(self.run.audio_path(replace(sample, audio=sample.ref_audio)))
                references[sample.ref_audio] = audio and hearing.listener.read_reference(audio)
            return references.get(sample.ref_audio)

        def rows(batch: Sequence[Any]) -> Iterator[Row]:
            for item, reading in zip(batch, read(hearing.listener, hearing.role.reading, batch), strict=True):
                yield _row(item.sample, hearing.key, reading, reference_of(item.sample))

        return [
            _row(item.sample, hearing.key, None) | {"error": row.cause} if isinstance(row, Failure) else row
            for item, row in zip(items, attempt_each(hearing.role.subject, rows, items), strict=True)
        ]


def _read_clips(listener: "OptionalListener", _kind: type, loaded: Sequence["Loaded"]) -> list[Any]:
    return [reading for (reading,) in listener.read([item.clip for item in loaded])]


def _row(sample: Sample, key: str, reading: Any, reference: Any = None) -> Row:
    row = {"sample": sample.id, "panel": key, "reading": reading and dump_reading(reading)}
    if sample.ref_audio is not None:
        row |= {"ref_audio": sample.ref_audio, "reference": reference and dump_reading(reference)}
    return row
