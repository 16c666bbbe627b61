"""The optional listeners' readings in a run folder. Each has a key of its own in readings.jsonl."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter

from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.recognition import same_model
from evalkit.listeners.roles import ROLES
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder

if TYPE_CHECKING:
    from evalkit.listeners.optional import OptionalListener

RECORDS = "optional"
"""In a panel's record: for each role, the listener that last heard the run beside this panel."""


class OptionalListeners:
    """Each is loaded once, and only when there is something for it to hear."""

    def __init__(self, options: JudgeOptions) -> None:
        self._options = options
        self._loaded: dict[str, OptionalListener] = {}

    def listen(
        self, run: RunFolder, samples: Sequence[Sample], recorded: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Add the readings that are lacking. Returns `recorded` with these listeners' records."""
        records = dict(recorded)
        for role, model in self._options.optional_models.items():
            known = self._options.cache and role in records and same_model(records[role], model)
            if not known or _unread(run, records[role]["key"], samples):
                records[role] = self._listen(role, run, samples)
        return records

    def _listen(self, role: str, run: RunFolder, samples: Sequence[Sample]) -> dict[str, Any]:
        from evalkit.listeners.optional import OptionalListener
        from evalkit.workflows.judge.clips import chunks

        if role not in self._loaded:
            self._loaded[role] = OptionalListener(ROLES[role], self._options)
        listener = self._loaded[role]
        record = listener.describe()
        unread = _unread(run, record["key"], samples) if self._options.cache else samples
        for groups, _ in chunks(run, unread, listener.chunk_s):
            for group, readings in zip(groups, listener.read([group.clip for group in groups]), strict=True):
                for sample, reading in zip(group.samples, readings, strict=True):
                    stored = None if reading is None else asdict(reading)
                    run.add_reading({"sample": sample.id, "panel": record["key"], "reading": stored})
        return record


def stored_measures(
    run: RunFolder, panel: Mapping[str, Any], only: Collection[str] | None
) -> dict[str, dict[str, Any]]:
    """For each sample, the exported fields of its optional readings. A later release's roles are left out."""
    measures: dict[str, dict[str, Any]] = {}
    for name, record in panel.get(RECORDS, {}).items():
        if role := ROLES.get(name):
            adapter: TypeAdapter[Any] = TypeAdapter(role.reading)
            for row in run.iter_readings(record["key"], only):
                if row["reading"] is not None:
                    reading = adapter.validate_python(row["reading"])
                    own = measures.setdefault(row["sample"], {})
                    own |= {column: getattr(reading, column) for column in role.columns}
    return measures


def _unread(run: RunFolder, key: str, samples: Sequence[Sample]) -> list[Sample]:
    heard = {row["sample"] for row in run.iter_readings(key, [sample.id for sample in samples])}
    return [sample for sample in samples if sample.id not in heard]
