"""Safe names for run folders and their audio files."""

import hashlib
import re
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from evalkit.store.files import writing

REPORTS_FOLDER = Path("reports")

_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,99}")


def new_run_path(name: str) -> Path:
    """Reserve reports/NAME-TIMESTAMP, with a number after it if another run began in the same second."""
    stem = f"{_slug(name)}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        path = REPORTS_FOLDER / (stem if number == 1 else f"{stem}-{number}")
        with writing(path):
            REPORTS_FOLDER.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                path.mkdir()
                break
    return path


def _slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-")[:80] or "clip"


def file_name(sample_id: str) -> str:
    """Return a file name that no other id has, even where file names ignore case."""
    if _PLAIN_NAME.fullmatch(sample_id):
        return sample_id
    digest = hashlib.sha256(sample_id.encode("utf-8", "backslashreplace")).hexdigest()
    return f"{_slug(sample_id)}+{digest[:12]}"
