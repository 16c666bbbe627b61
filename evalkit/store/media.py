"""A run's media: what its cases send, and reference clips. Each is stored once, under its digest."""

import hashlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from evalkit.errors import InputError
from evalkit.inputs.media import MEDIA_TYPES
from evalkit.records import Case, Medium
from evalkit.store.files import write_atomically, writing


class MediaStore:
    """Stores and reads media by their paths inside a run folder. It holds one file in memory at a time."""

    def __init__(self, run_path: Path) -> None:
        self._run_path = run_path

    def add(self, data: bytes, suffix: str) -> str:
        file = Medium.file_for(hashlib.sha256(data).hexdigest(), suffix)
        if _unchanged(self.path(file), file) is None:
            self._write(file, data)
        return file

    def add_cases(self, cases: Iterable[Case]) -> None:
        """Copy in the files of a suite's cases. A copy that is lost or damaged is made again."""
        for medium in dict.fromkeys(medium for case in cases for medium in case.media):
            if _unchanged(self.path(medium.file), medium.file) is None:
                if medium.source is None or (data := _unchanged(medium.source, medium.file)) is None:
                    raise InputError(f"{medium.name} has changed since its suite was read. Start again.")
                self._write(medium.file, data)

    def copy_from(self, other: "MediaStore", files: Iterable[str]) -> None:
        for file in dict.fromkeys(files):
            self._write(file, other.read(file))

    def read(self, file: str) -> bytes:
        """Return a stored file's bytes. Raises InputError if it is missing or has changed."""
        if (data := _unchanged(self.path(file), file)) is None:
            raise InputError(
                f"{self.path(file)} is missing or has changed. Copy the run's folder again, whole."
            )
        return data

    def path(self, file: str) -> Path:
        name = PurePosixPath(file)
        if name.suffix not in MEDIA_TYPES or not name.stem.isalnum():
            raise InputError(f"{self._run_path} names {file!r}, which is not one of its media.")
        if file != Medium.file_for(name.stem, name.suffix):
            raise InputError(f"{self._run_path} names {file!r}, which lies outside its media.")
        return self._run_path / file

    def _write(self, file: str, data: bytes) -> None:
        with writing(self._run_path):
            self.path(file).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path(file), data)


def _unchanged(path: Path, file: str) -> bytes | None:
    """Return the bytes at `path`, if they have the digest that `file` is named after."""
    try:
        data = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    return data if hashlib.sha256(data).hexdigest() == PurePosixPath(file).stem else None
