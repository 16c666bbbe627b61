"""The formats that evalkit writes, and the endings that a file of each may have."""

import re
from dataclasses import dataclass
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.manifests.clips import AUDIO_SUFFIXES
from evalkit.inputs.media import MEDIA_TYPES
from evalkit.inputs.workbook import OTHER_SPREADSHEETS, WORKBOOK_SUFFIXES


@dataclass(frozen=True)
class Format:
    name: str
    start: bytes
    """A regular expression for the first bytes of such a file."""
    endings: tuple[str, ...]


HTML = Format("an HTML page", rb"(?i)\s*<!doctype html", (".html", ".htm", ".txt"))
FORMATS = (
    HTML,
    Format("XML", rb"<\?xml|<testsuite", (".xml", ".txt")),
    # NeMo names its manifests .json, though they are JSON Lines.
    Format("JSON Lines", rb"\{[^\n]*\}\n|\Z", (".jsonl", ".ndjson", ".json", ".txt")),
    Format("JSON", rb"[\[{]", (".json", ".txt")),
    Format("Parquet", rb"PAR1", (".parquet", ".pq")),
    Format("a workbook", rb"PK\x03\x04", (".xlsx",)),
    Format("a PNG image", rb"\x89PNG", (".png",)),
    Format("WAV audio", rb"RIFF", (".wav",)),
    Format("SRT subtitles", rb"1\n\d+:\d\d:\d\d,|\n\Z", (".srt", ".txt")),
    Format("text", rb"", (".txt", ".csv", ".tsv", ".yaml", ".yml", ".md")),
)
FORMAT_ENDINGS = {
    *(ending for form in FORMATS for ending in form.endings),
    *(*AUDIO_SUFFIXES, *MEDIA_TYPES, *WORKBOOK_SUFFIXES, *OTHER_SPREADSHEETS),
    *(".jpeg", ".svg", ".tif", ".tiff", ".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".tex"),
    *(".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z"),
    *(".arrow", ".feather", ".orc", ".avro", ".h5", ".hdf5", ".npy", ".npz", ".pkl", ".pickle", ".pt"),
    *(".db", ".sqlite", ".sql", ".toml", ".ini", ".py", ".ipynb", ".lst", ".scp", ".srt", ".vtt"),
}
"""Any other ending, such as .out, promises nothing about the content."""


def format_of(data: bytes) -> Format:
    """Recognise the format of something that evalkit is about to write."""
    return next(form for form in FORMATS if re.match(form.start, data))


def check_ending(out: Path, form: Format) -> None:
    """Refuse a name whose ending stands for another format."""
    ending = out.suffix.lower()
    if ending in FORMAT_ENDINGS and ending not in form.endings:
        raise InputError(
            f"{out} would hold {form.name}, and {out.suffix} stands for another format. "
            f"Name it {out.stem}{form.endings[0]}."
        )
