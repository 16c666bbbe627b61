"""Make the readings from outside the panel: the signal's measures, and those of the optional listeners.

Each has a key of its own in readings.jsonl, so an old run gains them without the panel listening again.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

from rich.console import Console

from evalkit.errors import ModelError
from evalkit.judges import ListenerRecords
from evalkit.listeners.checkpoints import find
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import same_model
from evalkit.listeners.roles import ROLES, Role
from evalkit.readings import Reading, SignalReading
from evalkit.records import Sample
from evalkit.store.cache import digest
from evalkit.store.jsonl import Row
from evalkit.workers import Sharing, in_chunks, in_this_thread
from evalkit.workflows.judge.failures import Failure, attempt_each
from evalkit.workflows.judge.optional_tasks import Heard, Hearing, OptionalTask
from evalkit.workflows.judge.run_readings import RunReadings, parse_reading

if TYPE_CHECKING:
    import torch

    from evalkit.listeners.lanes import Lanes
    from evalkit.listeners.optional import OptionalListener
    from evalkit.workflows.judge.clips import Group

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

    def load(self, role: Role, device: "torch.device | None") -> "OptionalListener | None":
        """Return the role's listener, loading it if need be, or None if it has failed.

        Without a `device`, the options choose one.
        """
        if role.name not in self._loaded and role.name not in self.errors:
            try:
                checkpoint = find(self.options.optional_models[role.name])
                from evalkit.listeners.optional import OptionalListener  # After `find`, which fails at once.

                self._loaded[role.name] = OptionalListener(role, checkpoint, self.options, device)
            except ModelError as error:
                self.report_failure(role, str(error))
        return None if role.name in self.errors else self._loaded[role.name]

    def report_failure(self, role: Role, cause: str) -> None:
        """Report a listener that fails, and keep this session from trying it again."""
        if role.name not in self.errors:
            self.errors[role.name] = f"{role.subject} {cause}"
            self._console.print(f"{self.errors[role.name]} Judging goes on without it.")


class OptionalHearing:
    """Adds the readings that a run lacks: from the clips that the panel has in hand, and then from files."""

    def __init__(
        self,
        listeners: OptionalListeners,
        readings: RunReadings,
        recorded: ListenerRecords,
        lanes: "Lanes | None" = None,
    ) -> None:
        """If a panel is loaded, the listeners use its `lanes` and its device."""
        self._share: Sharing = lanes.hear if lanes else in_this_thread
        self._device = lanes.device if lanes else None
        self._listeners, self._readings, self._run = listeners, readings, readings.run
        self._models = listeners.options.optional_models
        self._records: dict[str, Record] = {
            name: {**record, "off": name not in self._models} if name in ROLES else dict(record)
            for name, record in recorded.items()
            if name not in self._models or _is_current(record, ROLES[name], self._models[name])
        } | {SIGNAL: {"key": SIGNAL_KEY}}
        self._fresh: set[tuple[str, str]] = set()
        self._roles = [ROLES[name] for name in self._models]
        self._needed: set[str] = set()

    def task_for(self, groups: Sequence["Group"]) -> OptionalTask:
        """Plan what these samples lack. A listener is loaded only if one of them is long enough for it."""
        hearings = []
        for role in self._roles:
            wanted = [sample for same, seconds in groups if seconds >= role.shortest_s for sample in same]
            if self._unread(role.name, wanted) and (listener := self._load(role)):
                unread = frozenset(sample.id for sample in self._unread(role.name, wanted))
                hearings.append(Hearing(role, listener, self._records[role.name]["key"], unread))
        unmeasured = self._unread(SIGNAL, [sample for same, _ in groups for sample in same])
        return OptionalTask(self._run, SIGNAL_KEY, frozenset(one.id for one in unmeasured), tuple(hearings))

    def rows_of(self, heard: Heard) -> list[Row]:
        """Report the listeners that failed in a task, and return its rows to `save`."""
        for name, cause in heard.errors.items():
            self._listeners.report_failure(ROLES[name], cause)
        return heard.rows

    def save(self, rows: Sequence[Row]) -> None:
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
        for heard in self._hear_files(list(lacking.values())) if lacking else ():
            self.save(self.rows_of(heard))
        for name in self._needed & self._listeners.errors.keys():
            error = {"model": self._models[name], "error": self._listeners.errors[name]}
            self._records[name] = self._records.get(name, {}) | error
        return self._records

    def _hear_files(self, samples: Sequence[Sample]) -> Iterator[Heard]:
        """Hear a chunk of clips, or a batch of long recordings, at a time."""
        from evalkit.workflows.judge.clips import PREPARING, by_audio, clips_and_recordings
        from evalkit.workflows.judge.long.optional_readings import read_recordings
        from evalkit.workflows.judge.long.sections import measure_recordings

        clips, recordings = clips_and_recordings(self._run, samples)
        chunks = self._share(
            lambda groups: partial(self.task_for(groups).hear_files, groups), by_audio(clips)
        )
        yield from (heard for heard, _ in chunks)
        read = partial(read_recordings, self._run, self._share, self._panel_reading)
        for batch in in_chunks(recordings, RECORDINGS_S):
            outcomes = attempt_each(
                PREPARING, partial(measure_recordings, self._run, share=self._share), batch
            )
            measured = [outcome for outcome in outcomes if not isinstance(outcome, Failure)]
            yield self.task_for([([sample], seconds) for sample, seconds in batch]).hear(measured, read)

    def _panel_reading(self, sample: Sample) -> Reading | None:
        """Return the latest reading of a sample by any panel."""
        rows = [row for row in self._readings.rows(only=[sample.id]) if "pieces" in row]
        return parse_reading(rows[-1], self._run.path) if rows else None

    def _load(self, role: Role) -> "OptionalListener | None":
        """Load a listener and note its record, since only the loaded model gives its readings' key."""
        self._needed.add(role.name)
        if listener := self._listeners.load(role, self._device):
            self._records[role.name] = {"key": _key(role, listener.identity["revision"]), **listener.identity}
        return listener

    def _unread(self, name: str, samples: Sequence[Sample]) -> Sequence[Sample]:
        key = self._records.get(name, {}).get("key")
        samples = [sample for sample in samples if (key, sample.id) not in self._fresh]
        if key is None or not samples or not self._listeners.options.cache:
            return samples
        latest = {row["sample"]: row for row in self._readings.rows(key, [one.id for one in samples])}
        if name == SIGNAL:  # A clip that lacks a newer measure keeps its reading until it is measured again.
            latest = {one: row for one, row in latest.items() if row["reading"].keys() >= SIGNAL_FIELDS}
        heard = {name: row.get("ref_audio") for name, row in latest.items() if "error" not in row}
        return [sample for sample in samples if heard.get(sample.id, "") != sample.ref_audio]


def _key(role: Role, revision: str) -> str:
    return f"{role.name}-{digest(revision, VERSION)[:12]}"


def _is_current(record: Mapping[str, Any], role: Role, model: str) -> bool:
    return "key" in record and record["key"] == _key(role, record["revision"]) and same_model(record, model)
