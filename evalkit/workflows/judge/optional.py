"""The readings that have no vote: the signal's measures, and the optional listeners'.

Each has a key of its own in readings.jsonl, so an old run gains them without the panel listening again.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from rich.console import Console

from evalkit.errors import InputError, ModelError
from evalkit.listeners.checkpoints import find
from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import same_model
from evalkit.listeners.roles import ROLES, Role
from evalkit.records import Sample
from evalkit.store.cache import digest
from evalkit.store.run_folder import RunFolder

if TYPE_CHECKING:
    from evalkit.audio.wav import Audio
    from evalkit.listeners.optional import OptionalListener

RECORDS = "optional"
"""In a panel's record: for the signal and each role, what last heard the run beside this panel."""
SIGNAL = "signal"
VERSION = 1
"""Raised when these readings change, so that a run judged again is heard again."""
Record = dict[str, Any]
"""The `key` of its readings. A listener's has its `model`, `revision` and any `error` too."""


class OptionalListeners:
    """Each is loaded once, and only when there is something for it to hear."""

    def __init__(self, options: JudgeOptions) -> None:
        self._options = options
        self._console = Console(stderr=True, quiet=not options.progress, markup=False, highlight=False)
        self._loaded: dict[str, OptionalListener] = {}
        self._errors: dict[str, str] = {}

    def listen(
        self, run: RunFolder, samples: Sequence[Sample], recorded: Mapping[str, Any]
    ) -> dict[str, Record]:
        """Add the readings that are lacking. Returns `recorded` with these listeners' records."""
        records = {**recorded, SIGNAL: {"key": f"{SIGNAL}-{VERSION}"}}
        speech_s = self._measure(run, records[SIGNAL]["key"], samples)
        for name, model in self._options.optional_models.items():
            role, record = ROLES[name], records.pop(name, {})
            wanted = [sample for sample in samples if speech_s.get(sample.id, -1) >= role.shortest_s]
            if not _is_current(record, role, model):
                record = {}
            if self._unread(run, record.get("key"), wanted):
                record = self._listen(role, run, wanted, record)
            if record:
                records[name] = record
        return records

    def _measure(self, run: RunFolder, key: str, samples: Sequence[Sample]) -> dict[str, float]:
        """The seconds of speech in each sample whose audio can be read."""
        for sample in self._unread(run, key, samples):
            with suppress(InputError):  # The panel has made it an error, with the cause.
                run.add_reading(_row(sample, key, _measured(run, sample)))
        rows = run.iter_readings(key, [sample.id for sample in samples])
        return {row["sample"]: row["reading"]["speech_s"] for row in rows}

    def _listen(self, role: Role, run: RunFolder, samples: Sequence[Sample], record: Record) -> Record:
        """A listener that fails is named, and is not tried again by this judge."""
        model = self._options.optional_models[role.name]
        if role.name not in self._errors:
            try:
                listener = self._load(role, model)
                record = {"key": _key(role, listener.identity["revision"]), **listener.identity}
                _hear(listener, role, run, record["key"], self._unread(run, record["key"], samples))
                return record
            except ModelError as error:
                self._errors[role.name] = f"The {role.name} listener {error}"
                self._console.print(f"{self._errors[role.name]} Judging goes on without it.")
        return record | {"model": model, "error": self._errors[role.name]}

    def _load(self, role: Role, model: str) -> "OptionalListener":
        if role.name not in self._loaded:
            checkpoint = find(model)  # Fails at once, where importing torch takes seconds.
            from evalkit.listeners.optional import OptionalListener

            self._loaded[role.name] = OptionalListener(role, checkpoint, self._options)
        return self._loaded[role.name]

    def _unread(self, run: RunFolder, key: str | None, samples: Sequence[Sample]) -> Sequence[Sample]:
        if key is None or not self._options.cache:
            return samples
        rows = run.iter_readings(key, [sample.id for sample in samples])
        heard = {row["sample"]: row.get("ref_audio") for row in rows}
        return [sample for sample in samples if heard.get(sample.id, "") != sample.ref_audio]


def _measured(run: RunFolder, sample: Sample) -> Any:
    from evalkit.audio.measures import measure
    from evalkit.text.syllables import syllable_range
    from evalkit.text.tokenized import tokenize
    from evalkit.workflows.judge.clips import load_audio

    audio = load_audio(run, sample)
    return measure(audio, syllable_range(tokenize(sample.text or "", sample.language, sample.pronunciations)))


def _hear(
    listener: "OptionalListener", role: Role, run: RunFolder, key: str, samples: Sequence[Sample]
) -> None:
    from evalkit.workflows.judge.clips import chunks

    references: dict[str | None, Any] = {None: None}
    for groups, _ in chunks(run, samples, listener.chunk_s):
        for group, readings in zip(groups, listener.read([group.clip for group in groups]), strict=True):
            for sample, reading in zip(group.samples, readings, strict=True):
                if role.hears_reference and sample.ref_audio not in references:
                    audio = _reference(run, sample)
                    references[sample.ref_audio] = audio and listener.read_reference(audio)
                run.add_reading(_row(sample, key, reading, references.get(sample.ref_audio)))


def _reference(run: RunFolder, sample: Sample) -> "Audio | None":
    from evalkit.audio.wav import read_audio

    with suppress(InputError):  # Its clips then count as unchecked.
        return read_audio(run.audio_path(replace(sample, audio=sample.ref_audio)))
    return None


def _row(sample: Sample, key: str, reading: Any, reference: Any = None) -> dict[str, Any]:
    row = {"sample": sample.id, "panel": key, "reading": reading and asdict(reading)}
    if sample.ref_audio is not None:
        row |= {"ref_audio": sample.ref_audio, "reference": reference and asdict(reference)}
    return row


def _key(role: Role, revision: str) -> str:
    return f"{role.name}-{digest(revision, VERSION)[:12]}"


def _is_current(record: Record, role: Role, model: str) -> bool:
    return "key" in record and record["key"] == _key(role, record["revision"]) and same_model(record, model)
