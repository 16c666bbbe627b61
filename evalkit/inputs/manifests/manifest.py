"""Read a manifest of any kind, detecting its format from its content."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.inputs.common import files_by_name, language_tag
from evalkit.inputs.json_rows import is_json, json_rows
from evalkit.inputs.manifests import kaldi
from evalkit.inputs.manifests.audio_folder import RUN_MARK, files_under, paired_clips
from evalkit.inputs.manifests.clips import Clip, Layout, with_languages
from evalkit.inputs.manifests.columns import NEEDED, find_clip_header, row_clips, table_clips
from evalkit.inputs.manifests.seed_tts import is_seed_list, seed_clips
from evalkit.inputs.table import find_header, read_text_or_workbook

__all__ = ["Clip", "Layout", "read_manifest"]

REQUIRED_COLUMNS = ("id", "audio", "text")
"""A header with these columns is accepted before any other format is tried."""
COLUMNS = (*REQUIRED_COLUMNS, "language")
METADATA_FILES = ("metadata.csv", "metadata.jsonl", "metadata.tsv")
FOLDER_MANIFESTS = (kaldi.RECORDINGS, *METADATA_FILES, "meta.lst")


def read_manifest(path: Path, language: str | None = None, layout: Layout | None = None) -> list[Clip]:
    """Read the clips of a file or a folder, in order.

    A row that names no language gets `language`, or else the language of its text's script.
    """
    read = _read_folder if path.is_dir() else _read_file
    clips = read(path, language_tag(language, "The language") if language else "", layout or Layout())
    if not clips:
        raise InputError(f"{path} has no rows. Add one for each clip.")
    if repeated := [name for name, count in Counter(clip.id for clip in clips).items() if count > 1]:
        raise InputError(f"{path}: two clips have the id {repeated[0]!r}. Give every row its own id.")
    for clip in clips:
        _require_unicode(clip, path)
    return with_languages(clips)


def _read_file(path: Path, language: str, layout: Layout) -> list[Clip]:
    text = read_text_or_workbook(path)
    if not text.strip():
        raise InputError(f"{path} is empty. Add a row for each clip.")
    if header := find_header(text, set(REQUIRED_COLUMNS).issubset, COLUMNS):
        return table_clips(path, text, header, language, layout)
    if recordings := kaldi.find_recordings(path, text):
        return kaldi.kaldi_clips(recordings, language, layout)
    if is_json(text):
        return row_clips(path, json_rows(path, text), language, layout)
    if header := find_clip_header(text, layout):
        return table_clips(path, text, header, language, layout)
    partial = next(filter(None, (find_clip_header(text, layout, [role]) for role in NEEDED)), None)
    if is_seed_list(text) and (partial is None or (partial.delimiter == "|" and not layout.columns)):
        return seed_clips(path, text, language, layout)
    if partial is not None:
        return table_clips(path, text, partial, language, layout)  # Raises, naming the missing column.
    raise InputError(
        f"{path} has no header with the columns "
        f"{' and '.join(layout.columns.get(r, r) for r in NEEDED)}. Add one as line 1, or name "
        "yours with ",
        Mention("audio_column"),
        " and ",
        Mention("text_column"),
        ". Nor is it JSON Lines, a Kaldi wav.scp, or a seed-tts-eval list with `|` between its fields.",
    )


def _read_folder(folder: Path, language: str, layout: Layout) -> list[Clip]:
    named = files_by_name(folder)
    if manifests := [named[name] for name in FOLDER_MANIFESTS if name in named]:
        return _read_file(_only_file(manifests), language, layout)
    files = files_under(folder)
    if splits := [file for file in files if file.name.lower() in METADATA_FILES]:
        return _read_splits(folder, splits, language, layout)
    if clips := paired_clips(folder, files, language):
        layout.require_unset("A folder of audio and .txt files")
        return clips
    raise InputError(
        f"{folder} is not a run folder: it has no {RUN_MARK}. It also has none of "
        f"{', '.join(FOLDER_MANIFESTS)}, and no audio files with .txt files of the same name. Give "
        "the manifest's own path, or add ",
        Mention("text"),
        ".",
    )


def _read_splits(folder: Path, files: Sequence[Path], language: str, layout: Layout) -> list[Clip]:
    """Read a Hugging Face audiofolder whose metadata is in subfolders such as `train` and `test`."""
    by_split: dict[str, list[Path]] = {}
    for file in files:
        by_split.setdefault(file.parent.relative_to(folder).as_posix(), []).append(file)
    return [
        replace(clip, id=f"{split}/{clip.id}", extra={"split": split, **clip.extra})
        for split, metadata in by_split.items()
        for clip in _read_file(_only_file(metadata), language, layout)
    ]


def _only_file(files: Sequence[Path]) -> Path:
    if len(files) > 1:
        raise InputError(f"{files[0].parent} has both {files[0].name} and {files[1].name}. Give one of them.")
    return files[0]


def _require_unicode(clip: Clip, path: Path) -> None:
    """Refuse half a surrogate pair, from a JSON escape or a file name, since it cannot be printed."""
    try:
        "".join([clip.id, clip.text, str(clip.audio), *clip.extra, *clip.extra.values()]).encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"{path}: clip {clip.id!a} has a name or a text that is not UTF-8. Fix it."
        ) from error
