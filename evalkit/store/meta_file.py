"""Read and write a run folder's run.json. Earlier formats are upgraded, and secrets are blanked."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.store.files import lock_for, write_atomically, writing
from evalkit.store.meta import FORMAT_VERSION, RunMeta, meta_json, without_secrets
from evalkit.store.validation import first_fault
from evalkit.upgrade.runs import upgrade_run

META_FILE = "run.json"

_META = TypeAdapter(RunMeta)


def read_meta(folder: Path) -> RunMeta:
    try:
        return _META.validate_python(_read_json(folder / META_FILE))
    except ValidationError as error:
        raise InputError(f"{folder / META_FILE} is damaged: {first_fault(error)}.") from error


def write_meta_json(folder: Path, stored: dict[str, Any]) -> None:
    text = json.dumps(without_secrets(stored), ensure_ascii=False, indent=2) + "\n"
    write_atomically(folder / META_FILE, text.encode("utf-8", "backslashreplace"))


@contextmanager
def editing_meta(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the JSON itself to change in place, so that keys which a later release added are kept."""
    with writing(folder), lock_for(folder / META_FILE):
        stored = _read_json(folder / META_FILE)
        yield stored
        write_meta_json(folder, stored)


def as_read_back(meta: RunMeta) -> RunMeta:
    """Return `meta` as it would be after writing and reading it, to compare it with a stored one."""
    return _META.validate_json(json.dumps(without_secrets(meta_json(meta))))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
    if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
        raise InputError(f"{path} has no format_version, so evalkit did not write it.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {stored['format_version']}, and this evalkit reads up to "
            f"{FORMAT_VERSION}. Upgrade evalkit."
        )
    return without_secrets(upgrade_run(stored))
