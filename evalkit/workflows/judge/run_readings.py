"""A run's readings while it is judged: those in its folder, and new ones that may be kept in memory."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError, Mention
from evalkit.readings import Reading
from evalkit.records import Sample
from evalkit.store.jsonl import Row
from evalkit.store.reading_inputs import INPUTS_KEY, inputs_digest
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.failures import Failure

_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


class RunReadings:
    """A run's readings. New rows are added to the folder if `saving`, and otherwise to `unsaved`."""

    def __init__(self, run: RunFolder, *, saving: bool = False, unsaved: Sequence[Row] = ()) -> None:
        self.run, self.saving, self.unsaved = run, saving, list(unsaved)

    def add(self, rows: Sequence[Row]) -> None:
        if self.saving:
            self.run.add_readings(rows)
        else:
            self.unsaved += rows

    def rows(self, key: str | None = None, only: Collection[str] | None = None) -> Iterator[Row]:
        """Yield the rows under one key, or under all, oldest first. `only` names the samples wanted."""
        yield from self.run.iter_readings(key, only)
        wanted = None if only is None else set(only)
        for row in self.unsaved:
            if key in (None, row["panel"]) and (wanted is None or row["sample"] in wanted):
                yield row


def reading_row(sample: Sample, key: str, reading: Reading | Failure) -> Row:
    """Make the row of readings.jsonl for what the panel `key` heard."""
    if isinstance(reading, Failure):
        reading = Reading(sample.text or "", (), error=reading.cause)
    row = {"sample": sample.id, "panel": key, INPUTS_KEY: inputs_digest(sample)}
    return row | dump_reading(reading)


def dump_reading(reading: Any) -> Row:
    """Return any listener's reading as plain dictionaries, tuples and values."""
    return _adapter(type(reading)).dump_python(reading)


def parse_reading(row: Mapping[str, Any], folder: Path, reading_type: type = Reading) -> Any:
    """Parse a row of the run in `folder`, as the type of reading that its verdict model takes."""
    try:
        return _adapter(reading_type).validate_python(row)
    except ValidationError as error:
        raise damaged_reading(folder) from error


def damaged_reading(folder: Path) -> InputError:
    return InputError(f"{folder} holds a damaged reading. Judge it again with ", Mention("cache", False), ".")


def stored_readings(run: RunFolder, key: str) -> dict[str, Reading]:
    """Return a panel's last reading of each sample."""
    return {row["sample"]: parse_reading(row, run.path) for row in run.iter_readings(key)}
