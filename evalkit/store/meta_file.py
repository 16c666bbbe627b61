"""Read and write a run folder's run.json. Earlier formats are upgraded, and secrets are blanked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from evalkit.errors import InputError
from evalkit.store.files import lock_for, write_atomically, writing
from evalkit.store.json_bytes import decode, encode
from evalkit.store.meta import FORMAT_VERSION, RunMeta, meta_json, without_secrets
from evalkit.store.validation import first_fault
from evalkit.upgrade.runs import upgrade_run

META_FILE = "run.json"

_META = TypeAdapter(RunMeta)


def read_meta(folder: Path) -> RunMeta:
    """Return what run.json holds now. Callers share its cases and its records, and must not change them."""
    path = folder / META_FILE
    with _reading(path):
        meta = _parse_meta(path, path.read_bytes())
    # A secret may have become known since this content was parsed.
    return replace(meta, **without_secrets(vars(meta)))


def write_meta_json(folder: Path, stored: dict[str, Any]) -> None:
    write_atomically(folder / META_FILE, encode(without_secrets(stored), indent=2))


@contextmanager
def editing_meta(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield the JSON itself to change in place, so that keys which a later release added are kept."""
    path = folder / META_FILE
    with writing(folder), lock_for(path):
        with _reading(path):
            stored = _parse_json(path, path.read_bytes())
        yield stored
        write_meta_json(folder, stored)


def as_read_back(meta: RunMeta) -> RunMeta:
    """Return `meta` as it would be after writing and reading it, to compare it with a stored one."""
    return _META.validate_python(decode(encode(without_secrets(meta_json(meta)))))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {first_fault(error)}.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error


@lru_cache(maxsize=4)
def _parse_meta(path: Path, data: bytes) -> RunMeta:
    """Validate a content once, since every step of a command asks for it and a suite can be large."""
    return _META.validate_python(_parse_json(path, data))


def _parse_json(path: Path, data: bytes) -> dict[str, Any]:
    stored = decode(data)
    if not isinstance(stored, dict) or not isinstance(stored.get("format_version"), int):
        raise InputError(f"{path} has no format_version, so evalkit did not write it.")
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {stored['format_version']}, and this evalkit reads up to "
            f"{FORMAT_VERSION}. Upgrade evalkit."
        )
    return upgrade_run(stored)
