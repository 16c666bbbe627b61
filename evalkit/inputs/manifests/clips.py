"""Define the clips that every manifest reader returns, and the rules that the readers share."""

import math
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evalkit.audio.wav import WHOLE, Span
from evalkit.errors import InputError, Mention
from evalkit.inputs.languages import Utterance, languages_of
from evalkit.inputs.pronunciations import require_readable
from evalkit.records import DEFAULT_LANGUAGE, Pronunciations
from evalkit.text.language_table import with_language

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".opus", ".ogg", ".oga", ".aif", ".aiff", ".au", ".caf", ".sph", ".w64"),
    *(".m4a", ".m4b", ".aac", ".mp4", ".mov", ".3gp", ".webm", ".weba", ".mka", ".mkv", ".wma"),
)


@dataclass(frozen=True)
class Clip:
    """A recording, and the text it should say."""

    id: str
    audio: Path | None
    """None when the row names no file."""
    text: str
    language: str = DEFAULT_LANGUAGE
    """Empty if the user gave none. `with_languages` then infers it from the text."""
    extra: Mapping[str, str] = field(default_factory=dict)
    span: Span = WHOLE
    error: str | None = None
    """Why it cannot be judged, where the manifest already shows that."""
    ref_audio: Path | None = None
    """A clip of the voice that it should have."""
    benchmark: str | None = field(default=None, compare=False)
    """The benchmark whose format the manifest has."""
    where: str = field(default="", compare=False)
    """The file and line of its text, for a message."""
    language_tag: str | None = None
    pronunciations: Pronunciations = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    """The user's options for a manifest's columns and audio folder. None means the usual name or place."""

    audio_column: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    audio_dir: Path | None = None

    def __post_init__(self) -> None:
        if self.audio_dir is not None and not self.audio_dir.is_dir():
            raise InputError(
                f"{self.audio_dir} is not a folder. Give ", Mention("audio_dir"), " the folder of the audio."
            )

    @property
    def columns(self) -> dict[str, str]:
        """Return the columns that the user named, by their role."""
        named = {"audio": self.audio_column, "text": self.text_column, "id": self.id_column}
        return {role: name for role, name in named.items() if name is not None}

    def require_no_columns(self, source: str) -> None:
        if role := next(iter(self.columns), None):
            raise InputError(f"{source} has no named columns. Leave out ", Mention(f"{role}_column"), ".")

    def require_unset(self, source: str) -> None:
        self.require_no_columns(source)
        if self.audio_dir is not None:
            raise InputError(
                f"{source} already says where its audio is. Leave out ", Mention("audio_dir"), "."
            )

    def locate(self, written: str, folder: Path, *others: Path) -> Path:
        """Find an audio file in `audio_dir` if that is set, or else in the first folder that has it."""
        written = written.replace("\\", "/")
        if self.audio_dir is not None or not others:
            return (self.audio_dir or folder) / written
        paths = [base / os.path.expanduser(written) for base in (folder, *others)]  # noqa: PTH111
        return next(filter(os.path.exists, paths), paths[0])

    def locate_reference(self, written: str, *folders: Path) -> Path:
        """Find a reference clip. Try `audio_dir` last, since an output there may have the same name."""
        return Layout().locate(written, *folders, *filter(None, [self.audio_dir]))


class Ids:
    """The ids read from a file so far. An empty or repeated id is refused."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[str, int] = {}

    def add(self, clip_id: str, line: int) -> str:
        where = f"{self._path}, line {line}"
        if not clip_id:
            raise InputError(f"{where}: the id is empty. Give every row its own id.")
        if clip_id in self._lines:
            raise InputError(
                f"{where}: id {clip_id!r} is also on line {self._lines[clip_id]}. Ids must differ."
            )
        self._lines[clip_id] = line
        return clip_id


def with_languages(clips: Sequence[Clip]) -> list[Clip]:
    """Give each clip that has no language the one of its text's script, and check its pronunciations."""
    tags = languages_of([Utterance(clip.text, clip.language or None, clip.where) for clip in clips])
    for clip, tag in zip(clips, tags, strict=True):
        require_readable(clip.pronunciations, [tag], clip.where)
    return [with_language(clip, tag) for clip, tag in zip(clips, tags, strict=True)]


def file_ids(files: Sequence[Path]) -> list[str]:
    """Make ids from the files' stems, or their paths if two share a stem. Repeats get `#2`, `#3`..."""
    stems_differ = len({file.stem for file in files}) == len(set(files))
    names = [(file.stem if stems_differ else file.as_posix()) or "row" for file in files]
    taken, uses, ids = set(names), Counter[str](), []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name}#{uses[name]}" in taken:
            uses[name] += 1
        ids.append(name if uses[name] == 1 else f"{name}#{uses[name]}")
    return ids


def is_audio_name(name: str) -> bool:
    return name.lower().endswith(AUDIO_SUFFIXES)


def seconds(written: str, name: str, where: str) -> float:
    try:
        value = float(written)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise InputError(f"{where}: the {name} must be a number of seconds such as 1.5, not {written!r}.")
    return value
