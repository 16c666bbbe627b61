"""The run folder: run.json, audio/*.wav, media/, samples.jsonl, readings.jsonl and verdicts.jsonl."""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from filelock import Timeout
from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.judges import JudgeRecord
from evalkit.read_log import log_read
from evalkit.records import Case, Sample
from evalkit.secrets import blank_fields, blank_message
from evalkit.store import jsonl
from evalkit.store.files import Content, lock_for, sha256_of, write_atomically, writing
from evalkit.store.judge_records import parse_record, record_json
from evalkit.store.media import MediaStore
from evalkit.store.meta import RunMeta, case_json, differences, meta_json
from evalkit.store.meta_file import META_FILE, as_read_back, editing_meta, read_meta, write_meta_json
from evalkit.store.names import file_name, new_run_path
from evalkit.store.reading_inputs import INPUTS_KEY, inputs_digest, is_reading_of
from evalkit.store.validation import first_fault

__all__ = ["NEXT_ORDER", "RunFolder", "RunMeta", "new_run_path"]

SAMPLES_FILE = "samples.jsonl"
READINGS_FILE = "readings.jsonl"
VERDICTS_FILE = "verdicts.jsonl"
AUDIO_FOLDER = "audio"
NEXT_ORDER = -1
"""A sample with this `order` is placed after the samples that the folder holds when it is added."""

_SAMPLE = TypeAdapter(Sample)
_NO_TAG = {"language_tag": None}
"""Cases are compared without their tags, as `Case` itself compares them."""
_Places = dict[str, list[tuple[str | None, int]]]
"""Maps a sample's id to the key of each of its readings, and the offset at which that row starts."""


@dataclass
class _SampleIndex:
    """The index of samples.jsonl: each id's last row, and how many rows that id has had."""

    latest: dict[str, Sample] = field(default_factory=dict)
    takes: Counter[str] = field(default_factory=Counter)


class RunFolder:
    """One run on disk. Any number of threads and processes may add to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.media = MediaStore(path)
        # Threads queue here, where the file locks would have them poll.
        self._turn = threading.RLock()
        self._samples = jsonl.Follower(path / SAMPLES_FILE, _SampleIndex, self._index_sample)
        self._reading_places: jsonl.Follower[_Places] = jsonl.Follower(path / READINGS_FILE, dict, _add_place)

    def __reduce__(self) -> tuple[type[Self], tuple[Path]]:
        return type(self), (self.path,)

    @staticmethod
    def exists(path: Path | str) -> bool:
        return (Path(path) / META_FILE).is_file()

    @classmethod
    def open(cls, path: Path | str) -> Self:
        if not cls.exists(path):
            raise InputError(f"{path} is not a run folder: it has no {META_FILE}.")
        run = cls(Path(path))
        for source in run.meta.inputs:
            log_read(source)
        return run

    @classmethod
    def create(cls, path: Path | str, meta: RunMeta) -> Self:
        """Make the folder, or open it if it holds this same run. Anything else in it is refused."""
        run = cls(Path(path))
        with writing(run.path):
            run.path.mkdir(parents=True, exist_ok=True)
            if any(run.path.glob("[!.]*")) and not cls.exists(path):
                raise InputError(f"{path} holds other files and is not a run folder. Choose a new folder.")
            with lock_for(run.path / META_FILE):
                if not cls.exists(path):
                    write_meta_json(run.path, meta_json(meta))
        run.require_same(meta)
        return run

    @property
    def meta(self) -> RunMeta:
        return read_meta(self.path)

    @property
    def is_read_only(self) -> bool:
        files = (self.path / name for name in (META_FILE, SAMPLES_FILE, READINGS_FILE, VERDICTS_FILE))
        return not all(os.access(path, os.W_OK) for path in (self.path, *files) if path.exists())

    def require_same(self, meta: RunMeta) -> None:
        """Refuse to go on with other settings. With no cases in `meta`, those added since do not count."""
        recorded = self.meta
        wanted = as_read_back(meta)
        wanted = replace(wanted, cases=wanted.cases or recorded.cases)
        if changes := differences(recorded, wanted):
            raise InputError(
                f"{self.path} holds a run with other settings: {'; '.join(changes)}. "
                "Resume it with the same settings and server, or choose a new folder."
            )

    @contextmanager
    def sole_collector(self) -> Iterator[None]:
        """Keep a second command from filling the same plan of samples at the same time."""
        lock = lock_for(self.path / "collector")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another evalkit is collecting into {self.path}. Wait for it, or choose a new folder."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write to {self.path}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def cases(self) -> dict[str, Case]:
        return {case.id: case for case in self.meta.cases}

    def add_case(self, case: Case) -> None:
        """Record a case that run.json does not list yet, and its media. A second time changes nothing."""
        row = json.loads(json.dumps(case_json(case)))
        self.media.add_cases([case])
        with editing_meta(self.path) as stored:
            if all(known["id"] != case.id for known in stored.setdefault("cases", [])):
                stored["cases"].append(row)
            elif all(known | _NO_TAG != row | _NO_TAG for known in stored["cases"]):
                raise InputError(f"{self.path} holds another case named {case.id!r}. Choose another id.")

    def judges(self) -> dict[str, JudgeRecord]:
        """Return the record of each panel that has judged this run, by its key, the most recent last."""
        try:
            return {key: parse_record(key, stored) for key, stored in self.meta.panels.items()}
        except ValidationError as error:
            raise InputError(
                f"A panel's record in {self.path / META_FILE} is damaged ({first_fault(error)}). "
                "Delete it from `panels`, and judge the run again."
            ) from error

    def record_judge(self, record: JudgeRecord, *, current: bool) -> None:
        """Store a panel's record. Unless it becomes `current`, a panel that has one keeps its calibration.

        Optional listeners are added to those on record, since another process may have just used others.
        """
        key, entry = record.judge.panel.key, record_json(record)
        with editing_meta(self.path) as stored:
            panels = stored.setdefault("panels", {})
            optional = {**panels.get(key, {}).get("optional", {}), **record.optional_listeners}
            if current:
                panels[key] = panels.pop(key, {}) | entry
                stored["current_panel"] = key
                stored["judged_at"] = datetime.now(UTC).isoformat(timespec="microseconds")
            elif key not in panels:
                stored["panels"] = {key: entry, **panels}
            stored["panels"][key]["optional"] = optional

    def samples(self, only: Collection[str] | None = None) -> list[Sample]:
        """Return every sample, or those with these ids, in send order. A later call parses only new rows."""
        with self._turn:
            known = self._samples.follow().latest
            wanted = (
                known.values()
                if only is None
                else [known[name] for name in dict.fromkeys(only) if name in known]
            )
            return sorted(wanted, key=lambda sample: sample.order)

    def iter_takes(self) -> Iterator[Sample]:
        """Yield every stored sample, replaced ones too, parsing only as far as the caller reads."""
        return (self._parse_sample(row) for row, _, _ in jsonl.scan(self.path / SAMPLES_FILE))

    def audio_path(self, sample: Sample) -> Path:
        if sample.audio is None:
            raise InputError(f"Sample {sample.id!r} has no audio.")
        path = self.path / sample.audio
        if Path(sample.audio).is_absolute() or ".." in Path(sample.audio).parts:
            raise InputError(f"The audio of sample {sample.id!r} lies outside {self.path}: {sample.audio}.")
        return path

    def audio_has_changed(self, sample: Sample) -> bool:
        """Tell whether other audio has replaced the recorded file. A file that is gone has not changed."""
        if sample.audio is None or sample.audio_sha256 is None:
            return False
        try:
            with self.audio_path(sample).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() != sample.audio_sha256
        except FileNotFoundError:
            return False
        except OSError as error:
            raise InputError(f"Cannot read {self.audio_path(sample)}: {error.strerror}.") from error

    def add_sample(self, sample: Sample, wav: Content | None, *, replaces_error: bool = False) -> Sample:
        """Store the audio, then the row that points at it. Returns the sample as stored.

        With `replaces_error`, it may take the place of a sample of the same id that is an error or has lost
        its audio. The earlier row stays in the file.
        """
        return self.add_samples([(sample, wav)], replaces_error=replaces_error)[0]

    def add_samples(
        self, samples: Iterable[tuple[Sample, Content | None]], *, replaces_error: bool = False
    ) -> list[Sample]:
        """Store several samples as `add_sample` does, under one lock."""
        with self._turn, writing(self.path), lock_for(self.path / "samples"):
            index = self._samples.follow()
            stored: dict[str, Sample] = {}
            for sample, wav in samples:
                earlier = index.latest.get(sample.id)
                is_taken = earlier and not (replaces_error and self._is_replaceable(earlier))
                if is_taken or sample.id in stored:
                    raise InputError(f"{self.path} already holds a sample named {sample.id!r}.")
                order = len(index.latest) + len(stored) if sample.order == NEXT_ORDER else sample.order
                placed = replace(as_stored(sample), order=order)
                take = index.takes[sample.id] + 1
                stored[sample.id] = placed if wav is None else self.store_audio(placed, wav, take)
            rows = [
                vars(sample) | {"attempts": [vars(attempt) for attempt in sample.attempts]}
                for sample in stored.values()
            ]
            jsonl.append_unlocked(self.path / SAMPLES_FILE, *rows)
        return list(stored.values())

    def _is_replaceable(self, sample: Sample) -> bool:
        is_lost = sample.audio is not None and not (self.path / sample.audio).exists()
        return sample.error is not None or is_lost

    def store_audio(self, sample: Sample, wav: Content, take: int) -> Sample:
        """Write the audio of a sample's take, counted from 1, and return the sample that points at it."""
        again = f".{take}" if take > 1 else ""
        name = f"{AUDIO_FOLDER}/{file_name(sample.id)}{again}.wav"
        (self.path / AUDIO_FOLDER).mkdir(exist_ok=True)
        write_atomically(self.path / name, wav)
        return replace(sample, audio=name, audio_sha256=sha256_of(wav))

    def add_reference(self, wav: bytes) -> str:
        """Store a reference clip, once however many samples share it. Returns its path inside the folder."""
        return self.media.add(wav, ".wav")

    def readings(self) -> list[dict[str, Any]]:
        """Return every row of readings.jsonl as it is stored."""
        return jsonl.read(self.path / READINGS_FILE)

    def iter_readings(
        self, panel: str | None = None, only: Collection[str] | None = None
    ) -> Iterator[dict[str, Any]]:
        """Yield the readings under one key, or under all, oldest first. None is kept in memory.

        Those of a sample that has been edited since are left out, so that it counts as unheard.
        With a key, or with the ids of the samples wanted in `only`, a later call parses just those rows.
        """
        with self._turn:
            samples = self._samples.follow().latest
        for row in self._reading_rows(panel, only):
            sample = samples.get(row.get("sample", ""))
            if sample is None or is_reading_of(row, sample):
                row.pop(INPUTS_KEY, None)
                yield row

    def _reading_rows(self, panel: str | None, only: Collection[str] | None) -> Iterator[dict[str, Any]]:
        path = self.path / READINGS_FILE
        if panel is None and only is None:
            return (row for row, _, _ in jsonl.scan(path))
        with self._turn:
            places = self._reading_places.follow()
            samples = places if only is None else set(only)
            wanted = (place for sample in samples for place in places.get(sample, ()))
            starts = sorted(start for key, start in wanted if panel in (None, key))
        return jsonl.read_at(path, starts) if starts else iter(())

    def add_reading(self, row: dict[str, Any]) -> None:
        self.add_readings([row])

    def add_readings(self, rows: Sequence[dict[str, Any]]) -> None:
        """Append rows that name their `sample` and `panel`, by default with the digest of their inputs."""
        if not rows:
            return
        with self._turn, writing(self.path):
            samples = self._samples.follow().latest
            jsonl.append(self.path / READINGS_FILE, *(_stored_reading(row, samples) for row in rows))

    def iter_verdicts(self) -> Iterator[dict[str, Any]]:
        """Yield the stored verdicts, oldest first. A damaged line is skipped, as the readings replace it."""
        return jsonl.whole_rows(self.path / VERDICTS_FILE)

    def add_verdicts(self, rows: Sequence[dict[str, Any]]) -> None:
        if rows:
            with self._turn, writing(self.path):
                jsonl.append(self.path / VERDICTS_FILE, *rows)

    def _index_sample(self, index: _SampleIndex, row: jsonl.Row, _start: int) -> None:
        sample = self._parse_sample(row)
        index.latest[sample.id] = sample
        index.takes[sample.id] += 1

    def _parse_sample(self, row: jsonl.Row) -> Sample:
        try:
            return _SAMPLE.validate_python(row)
        except ValidationError as error:
            raise InputError(
                f"{self.path / SAMPLES_FILE} holds a row that is not a sample: {first_fault(error)}."
            ) from error


def as_stored(sample: Sample) -> Sample:
    """Blank the secrets in a sample's request and errors. Its id and text stay as they are."""
    attempts = tuple(replace(one, error=one.error and blank_message(one.error)) for one in sample.attempts)
    error = sample.error and blank_message(sample.error)
    return replace(sample, request=blank_fields(sample.request), error=error, attempts=attempts)


def _add_place(places: _Places, row: jsonl.Row, start: int) -> None:
    places.setdefault(str(row.get("sample")), []).append((row.get("panel"), start))


def _stored_reading(row: dict[str, Any], samples: Mapping[str, Sample]) -> dict[str, Any]:
    if row.get("error"):
        row = row | {"error": blank_message(row["error"])}
    if row.get(INPUTS_KEY) or row["sample"] not in samples:
        return row
    return row | {INPUTS_KEY: inputs_digest(samples[row["sample"]])}
