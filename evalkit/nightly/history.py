"""The nightly history: a folder with nights.jsonl, baselines.jsonl, and the runs and reports of its nights.

decided-again.jsonl has a night's figures under each later judge. Rows hold counts, so nothing here needs a
run's audio. A field may be added with a default, and never renamed or removed.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from evalkit.errors import EvalkitError, InputError
from evalkit.store import jsonl
from evalkit.store.cache import digest
from evalkit.store.files import lock_for
from evalkit.store.validation import first_fault
from evalkit.upgrade.nights import upgrade_history_row
from evalkit.verdicts.flaws.usual import Profile

FORMAT_VERSION = 1
NIGHTS_FILE = "nights.jsonl"
BASELINES_FILE = "baselines.jsonl"
DECIDED_AGAIN_FILE = "decided-again.jsonl"
RUNS_FOLDER = "runs"
REPORTS_FOLDER = "reports"
BUILD = "build"
"""The key in `Night.setup` of the commit or image that was tested."""

Tags = Mapping[str, str]


@dataclass(frozen=True)
class CaseCount:
    """One case on one night."""

    digest: str
    """The digest of the prompt and the answers. Two cases are the same if their ids and digests are."""
    trials: int
    wrong: int
    garbled: int
    thinker_faults: int
    false_alarms: int
    """Correct clips that the CI judge failed."""
    flawed: int | None = None
    """How many of the `checked` trials have a flaw. None, and not zero, if no clip was checked."""
    checked: int = 0
    """Trials that had every check for flaws that applies to them."""
    open_ended: bool = False
    """The case accepts any text, so it has no rate of thinker faults."""


@dataclass(frozen=True)
class Night:
    """What the history records about one collection."""

    id: str
    collected_at: str
    tags: Tags
    seed: int | None = None
    run: str | None = None
    """The run folder: relative if it lies inside the history's folder."""
    setup: Mapping[str, str] = field(default_factory=dict)
    """The suite, the server, the panel and their settings, as a person reads them."""
    judged_by: str | None = None
    """The panel's key and its calibration's label. Nights are compared only when these agree."""
    default_rate: str | None = None
    cases: Mapping[str, CaseCount] = field(default_factory=dict)
    errors: int = 0
    problems: tuple[str, ...] = ()
    """Why these counts cannot be trusted. Such a night is never used as a reference."""
    canary: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The SHA-256 of each clip, by case."""
    outcome: str | None = None
    decided_from: str | None = None
    """What a later judge made these figures from: `readings` or `audio`. None for the night's own."""
    ci_rule: str = "chat"
    """The upstream rule by which false alarms were counted. It changes no verdict."""
    profile: Profile | None = None
    """The night's usual voices and loudness."""
    failed: bool = False
    """Whether the talker failed a gate. Such a night is no reference for later ones."""

    @property
    def build(self) -> str | None:
        return self.setup.get(BUILD)


@dataclass(frozen=True)
class Baseline:
    """Copies of the pinned nights, which judging them again does not change."""

    tags: Tags
    pinned_at: str
    nights: tuple[Night, ...]
    """The pinned nights. There are none in a row that only records that a pin was lost."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


_ADAPTERS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys((NIGHTS_FILE, DECIDED_AGAIN_FILE), TypeAdapter(Night)),
    BASELINES_FILE: TypeAdapter(Baseline),
}


class History:
    """Append-only files that processes may share. The last row for a night or a configuration wins."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = lock_for(path / "history")
        self._files: dict[str, jsonl.Follower[list[Any]]] = {
            name: jsonl.Follower(path / name, list, partial(_add_row, path / name, adapter))
            for name, adapter in _ADAPTERS.items()
        }

    def locked(self) -> AbstractContextManager[None]:
        """Keep other processes from changing the history, from a read to the write that depends on it."""
        return self._holding(self._lock)

    def deciding(self, tags: Tags) -> AbstractContextManager[None]:
        """Let one process at a time decide a configuration's nights again. Others can still record."""
        return self._holding(lock_for(self.path / f"deciding-{digest(dict(tags))[:12]}"))

    @contextmanager
    def _holding(self, lock: FileLock) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with lock:
                yield
        except OSError as error:
            raise EvalkitError(f"Cannot write to the history in {self.path}: {error.strerror}.") from error

    def nights(self, tags: Tags | None = None) -> list[Night]:
        """Return one configuration's nights, or else all, oldest first."""
        latest = {(night.id, _key(night.tags)): night for night in self._read(NIGHTS_FILE)}
        chosen = [night for night in latest.values() if tags is None or night.tags == tags]
        return sorted(chosen, key=lambda night: (night.collected_at, night.id))

    def record(self, night: Night) -> None:
        """Add a night, or replace its row. A failed attempt to judge it again leaves a valid row alone."""
        with self.locked():
            stored = next((known for known in self.nights(night.tags) if known.id == night.id), None)
            if stored is None or (stored != night and (stored.problems or not night.problems)):
                self._append(NIGHTS_FILE, night)

    def decisions(self, tags: Tags) -> list[Night]:
        """Return a configuration's nights under every judge they have had, their first judge first."""
        rows = (row for name in (NIGHTS_FILE, DECIDED_AGAIN_FILE) for row in self._read(name))
        return [row for row in rows if row.tags == tags and row.judged_by]

    def record_decision(self, night: Night) -> None:
        """Add a night's figures under a later judge. Its own row, and any pinned copy, stay as they are."""
        with self.locked():
            self._append(DECIDED_AGAIN_FILE, night)

    def baselines(self) -> list[Baseline]:
        """Return every configuration's last whole pin."""
        return list({_key(pin.tags): pin for pin in self._read(BASELINES_FILE) if pin.nights}.values())

    def lost_pin(self, tags: Tags) -> bool:
        """Tell whether this configuration's last pin was cut short, or a pin that may have been its."""
        pins = [pin for pin in self._read(BASELINES_FILE) if pin.tags == tags]
        torn = jsonl.torn_line(self.path / BASELINES_FILE)
        return bool(pins and not pins[-1].nights) or (bool(torn) and _torn_tags(torn) in (None, tags))

    def baseline(self, tags: Tags) -> Baseline | None:
        return next((baseline for baseline in self.baselines() if baseline.tags == tags), None)

    def pin(self, nights: Sequence[Night]) -> Baseline:
        baseline = Baseline(nights[0].tags, now(), tuple(nights))
        with self.locked():
            lost = _torn_tags(jsonl.torn_line(self.path / BASELINES_FILE))
            if lost not in (None, baseline.tags):  # Appending removes the torn line.
                self._append(BASELINES_FILE, Baseline(lost or {}, now(), ()))
            self._append(BASELINES_FILE, baseline)
        return baseline

    def stored_path(self, run: Path) -> str:
        """Return a run's path for `Night.run`, in a form that stays valid when the history is moved."""
        run, root = run.resolve(), self.path.resolve()
        return (run.relative_to(root) if run.is_relative_to(root) else run).as_posix()

    def own_run(self, night: Night) -> Path | None:
        """Return the night's run folder, if it lies inside the history's."""
        if night.run is None:
            return None
        path = (self.path / night.run).resolve()
        return path if path.is_relative_to(self.path.resolve()) else None

    def _append(self, name: str, row: Any) -> None:
        jsonl.append(self.path / name, {"format_version": FORMAT_VERSION, **asdict(row)})

    def _read(self, name: str) -> Sequence[Any]:
        """Return a file's nights or baselines. A later call parses only new rows."""
        try:
            return self._files[name].follow()
        except OSError as error:
            raise InputError(f"Cannot read {self.path / name}: {error.strerror}.") from error
        except jsonl.DamagedLineError as error:
            raise InputError("A pin was lost: " * (name == BASELINES_FILE) + str(error)) from error


def _add_row(path: Path, adapter: TypeAdapter[Any], parsed: list[Any], row: jsonl.Row, _start: int) -> None:
    version = row.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this evalkit reads up to {FORMAT_VERSION}. Upgrade evalkit."
        )
    try:
        parsed.append(adapter.validate_python(upgrade_history_row(row)))
    except ValidationError as error:
        raise InputError(
            f"{path}, row {len(parsed) + 1}: {first_fault(error)}. Fix or delete that row."
        ) from error


def _torn_tags(line: bytes) -> Tags | None:
    """Return the tags of a pin whose line was cut short, if the line goes on past them."""
    with suppress(ValueError):
        match from_json(line, allow_partial="trailing-strings"):
            case {"tags": dict(tags), "pinned_at": _}:
                return tags
    return None


def _key(tags: Tags) -> frozenset[tuple[str, str]]:
    return frozenset(tags.items())
