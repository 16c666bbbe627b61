"""Make the readings from outside the panel: the signal's measures, and those of the optional listeners.

Each has a key of its own in readings.jsonl, so an old run gains them without the panel listening again.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.console import Console

from evalkit.errors import InputError, ModelError
from evalkit.judges import ListenerRecords
from evalkit.listeners.checkpoints import find
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import same_model
from evalkit.listeners.roles import ROLES, Role
from evalkit.readings import Reading, SignalReading
from evalkit.records import Sample
from evalkit.store.cache import digest
from evalkit.store.jsonl import Row
from evalkit.store.run_folder import RunFolder
from evalkit.workers import Sharing, in_chunks, in_this_thread
from evalkit.workflows.judge.failures import Failure, attempt_each
from evalkit.workflows.judge.run_readings import RunReadings, dump_reading, parse_reading

if TYPE_CHECKING:
    from evalkit.audio.wav import Audio
    from evalkit.listeners.optional import OptionalListener
    from evalkit.workflows.judge.clips import Loaded
    from evalkit.workflows.judge.long.sections import Measured

SIGNAL = "signal"
VERSION = 1
"""Raise this when these readings change. Judging an older run then makes them again."""
SIGNAL_KEY = f"{SIGNAL}-{VERSION}"
SIGNAL_FIELDS = {field.name for field in fields(SignalReading)}
RECORDINGS_S = 3_600.0
"""Long recordings are measured together until they last this long."""
Record = dict[str, Any]
"""One listener's entry in `JudgeRecord.optional_listeners`."""


def notice_console(options: JudgeOptions) -> Console:
    """Return the console for what judging says on its way. It breaks no line, and so no path."""
    return Console(stderr=True, quiet=not options.progress, markup=False, highlight=False, soft_wrap=True)


class OptionalListeners:
    """The optional listeners of a session. Each is loaded once, when it first has something to hear."""

    def __init__(self, options: JudgeOptions) -> None:
        self.options = options
        self.errors: dict[str, str] = {}
        self._console = notice_console(options)
        self._loaded: dict[str, OptionalListener] = {}

    def listen(
        self, readings: RunReadings, samples: Sequence[Sample], recorded: ListenerRecords
    ) -> dict[str, Record]:
        """Add the readings that are lacking. Returns `recorded` with these listeners' records."""
        return OptionalHearing(self, readings, recorded).finish(samples)

    def load(self, role: Role) -> "OptionalListener | None":
        """Return the role's listener, loading it if need be, or None if it has failed."""
        if role.name not in self._loaded and role.name not in self.errors:
            with self.naming_a_failure(role):
                checkpoint = find(self.options.optional_models[role.name])
                from evalkit.listeners.optional import OptionalListener  # After `find`, which fails at once.

                self._loaded[role.name] = OptionalListener(role, checkpoint, self.options)
        return None if role.name in self.errors else self._loaded[role.name]

    @contextmanager
    def naming_a_failure(self, role: Role) -> Iterator[None]:
        """Report a listener that fails, and keep this session from trying it again."""
        try:
            yield
        except ModelError as error:
            self.errors[role.name] = f"{role.subject} {error}"
            self._console.print(f"{self.errors[role.name]} Judging goes on without it.")


class OptionalHearing:
    """Adds the readings that a run lacks: from the clips that the panel has in hand, and then from files."""

    def __init__(
        self,
        listeners: OptionalListeners,
        readings: RunReadings,
        recorded: ListenerRecords,
        share: Sharing = in_this_thread,
    ) -> None:
        self._share = share
        self._listeners, self._readings, self._run = listeners, readings, readings.run
        self._models = listeners.options.optional_models
        self._records: dict[str, Record] = {
            name: {**record, "off": name not in self._models} if name in ROLES else dict(record)
            for name, record in recorded.items()
            if name not in self._models or _is_current(record, ROLES[name], self._models[name])
        } | {SIGNAL: {"key": SIGNAL_KEY}}
        self._fresh: set[tuple[str, str]] = set()
        self._lock = threading.RLock()
        """Guards the run's readings and the loading of listeners, since several chunks are heard at once."""
        self._roles = [ROLES[name] for name in self._models]
        self._needed: set[str] = set()
        self._references: dict[str, dict[str | None, Any]] = {}

    def hear(self, loaded: Sequence["Loaded | Measured"]) -> list[Row]:
        """Measure and hear these clips, and return the rows to `save`."""
        by_id = {item.sample.id: item for item in loaded}
        unmeasured = self._unread(SIGNAL, [item.sample for item in loaded])
        rows = [_row(sample, SIGNAL_KEY, by_id[sample.id].signal) for sample in unmeasured]
        for role in self._roles:
            wanted = [item.sample for item in loaded if item.signal.speech_s >= role.shortest_s]
            if self._unread(role.name, wanted) and (listener := self._load(role)):
                with self._listeners.naming_a_failure(role):
                    rows += self._listen(
                        role, listener, [by_id[one.id] for one in self._unread(role.name, wanted)]
                    )
        return rows

    def save(self, rows: Sequence[Row]) -> None:
        with self._lock:
            self._readings.add(rows)
            self._fresh.update((row["panel"], row["sample"]) for row in rows)

    def finish(self, samples: Sequence[Sample]) -> dict[str, Record]:
        """Hear what is still lacking. Returns the records that it was given, with these listeners'."""
        rows = self._readings.rows(SIGNAL_KEY, [sample.id for sample in samples])
        speech_s = {row["sample"]: row["reading"]["speech_s"] for row in rows}
        lacking = {sample.id: sample for sample in self._unread(SIGNAL, samples)}
        for role in self._roles:
            wanted = [sample for sample in samples if speech_s.get(sample.id, -1) >= role.shortest_s]
            if self._unread(role.name, wanted) and self._load(role):
                lacking |= {sample.id: sample for sample in self._unread(role.name, wanted)}
        for rows_heard in self._hear_files(list(lacking.values())) if lacking else ():
            self.save(rows_heard)
        for name in self._needed & self._listeners.errors.keys():
            error = {"model": self._models[name], "error": self._listeners.errors[name]}
            self._records[name] = self._records.get(name, {}) | error
        return self._records

    def _hear_files(self, samples: Sequence[Sample]) -> Iterator[list[Row]]:
        """Yield the rows of a chunk of clips, or of a batch of long recordings, at a time.

        Audio that cannot be read is left out, since the panel has made an error of it.
        """
        from evalkit.workflows.judge.clips import PREPARING, by_audio, clips_and_recordings, load_group
        from evalkit.workflows.judge.long.sections import measure_recordings

        def hear_clips(groups: list[tuple[list["Loaded"], Any]]) -> list[Row]:
            return self.hear([item for loaded, _ in groups for item in loaded])

        clips, recordings = clips_and_recordings(self._run, samples)
        for rows, _ in self._share(partial(load_group, self._run), hear_clips, by_audio(clips)):
            yield rows
        for batch in in_chunks(recordings, RECORDINGS_S):
            outcomes = attempt_each(PREPARING, partial(measure_recordings, self._run), batch)
            yield self.hear([outcome for outcome in outcomes if not isinstance(outcome, Failure)])

    def _panel_reading(self, sample: Sample) -> Reading | None:
        """Return the latest reading of a sample by any panel."""
        rows = [row for row in self._readings.rows(only=[sample.id]) if "pieces" in row]
        return parse_reading(rows[-1], self._run.path) if rows else None

    def _load(self, role: Role) -> "OptionalListener | None":
        """Load a listener and note its record, since only the loaded model gives its readings' key."""
        with self._lock:
            self._needed.add(role.name)
            listener = self._listeners.load(role)
        if listener:
            self._records[role.name] = {"key": _key(role, listener.identity["revision"]), **listener.identity}
        return listener

    def _listen(
        self, role: Role, listener: "OptionalListener", loaded: Sequence["Loaded | Measured"]
    ) -> list[Row]:
        """Return a row for each clip: its reading, or else the `error` that the listener raised for it."""
        key = self._records[role.name]["key"]
        references = self._references.setdefault(role.name, {None: None})

        def read(batch: Sequence["Loaded | Measured"]) -> Iterator[dict[str, Any]]:
            for item, reading in zip(batch, self._read(role, listener, batch), strict=True):
                sample = item.sample
                if role.hears_reference and sample.ref_audio not in references:
                    audio = _reference(self._run, sample)
                    references[sample.ref_audio] = audio and listener.read_reference(audio)
                yield _row(sample, key, reading, references.get(sample.ref_audio))

        return [
            _row(item.sample, key, None) | {"error": row.cause} if isinstance(row, Failure) else row
            for item, row in zip(loaded, attempt_each(role.subject, read, loaded), strict=True)
        ]

    def _read(self, role: Role, listener: "OptionalListener", batch: Sequence[Any]) -> list[Any]:
        """Return a listener's readings of some clips, or of some long recordings."""
        from evalkit.workflows.judge.clips import Loaded

        if isinstance(batch[0], Loaded):
            return [reading for (reading,) in listener.read([item.clip for item in batch])]
        from evalkit.workflows.judge.long.optional_readings import read_recordings

        return read_recordings(self._run, self._share, self._panel_reading, listener, role.reading, batch)

    def _unread(self, name: str, samples: Sequence[Sample]) -> Sequence[Sample]:
        key = self._records.get(name, {}).get("key")
        samples = [sample for sample in samples if (key, sample.id) not in self._fresh]
        if key is None or not samples or not self._listeners.options.cache:
            return samples
        with self._lock:
            latest = {row["sample"]: row for row in self._readings.rows(key, [one.id for one in samples])}
        if name == SIGNAL:  # A clip that lacks a newer measure keeps its reading until it is measured again.
            latest = {one: row for one, row in latest.items() if row["reading"].keys() >= SIGNAL_FIELDS}
        heard = {name: row.get("ref_audio") for name, row in latest.items() if "error" not in row}
        return [sample for sample in samples if heard.get(sample.id, "") != sample.ref_audio]


def _reference(run: RunFolder, sample: Sample) -> "Audio | None":
    from evalkit.audio.wav import read_audio

    with suppress(InputError):  # Its clips then count as unchecked.
        return read_audio(run.audio_path(replace(sample, audio=sample.ref_audio)))
    return None


def _row(sample: Sample, key: str, reading: Any, reference: Any = None) -> dict[str, Any]:
    row = {"sample": sample.id, "panel": key, "reading": reading and dump_reading(reading)}
    if sample.ref_audio is not None:
        row |= {"ref_audio": sample.ref_audio, "reference": reference and dump_reading(reference)}
    return row


def _key(role: Role, revision: str) -> str:
    return f"{role.name}-{digest(revision, VERSION)[:12]}"


def _is_current(record: Mapping[str, Any], role: Role, model: str) -> bool:
    return "key" in record and record["key"] == _key(role, record["revision"]) and same_model(record, model)
