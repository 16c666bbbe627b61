"""Read a folder of audio files, each with its text in a `.txt` file of the same name."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.common import MAX_LINES, read_text, require_at_most
from evalkit.inputs.manifests.clips import Clip, file_ids, is_audio_name

RUN_MARK = "run.json"
DOCUMENTATION_NAMES = re.compile(r"readme|licen[cs]e|copying|notice|changelog", re.IGNORECASE)


def files_under(folder: Path) -> list[Path]:
    """List the files at any depth, by name. Skip hidden files, run folders and links to folders."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    files: list[Path] = []
    for entry, is_searched in _entries(folder, refuse):
        if is_searched:
            files.append(entry)
            require_at_most(len(files), MAX_LINES, folder, "files or more", "Give a folder inside it.")
    return files


def skipped_under(folder: Path, used: Iterable[Path]) -> list[Path]:
    """List the unused entries of a folder, as relative paths. A folder that is not searched is one entry."""
    known = set(map(os.path.abspath, used))
    known |= {str(parent) for path in known for parent in Path(path).parents}
    entries = (entry for entry, _ in _entries(folder, None))
    return [entry.relative_to(folder) for entry in entries if os.path.abspath(entry) not in known]  # noqa: PTH100


def _entries(folder: Path, on_error: Callable[[OSError], None] | None) -> Iterator[tuple[Path, bool]]:
    """Yield each file, and each folder that is not entered, with whether clips are sought in it."""
    for parent, folders, names in os.walk(folder, onerror=on_error):
        yield from ((Path(parent, name), name[0] != ".") for name in sorted(names))
        skipped = {name for name in folders if _is_skipped(Path(parent, name))}
        yield from ((Path(parent, name), False) for name in sorted(skipped))
        folders[:] = sorted(set(folders) - skipped)


def _is_skipped(folder: Path) -> bool:
    return folder.name[0] == "." or folder.is_symlink() or os.path.isfile(folder / RUN_MARK)  # noqa: PTH113


def paired_clips(folder: Path, files: Sequence[Path], language: str) -> list[Clip]:
    """Pair audio files with texts. A file with no partner gets an error. Return [] if none has one."""
    texts = {file.with_suffix(""): file for file in files if file.suffix.lower() == ".txt" and file.is_file()}
    in_any_case = {str(stem).casefold(): file for stem, file in texts.items()}
    pairs = {
        file: texts.get(stem := file.with_suffix("")) or in_any_case.get(str(stem).casefold())
        for file in files
        if is_audio_name(file.name)
    }
    used = set(pairs.values())
    if not any(used):
        return []
    unpaired_texts = [
        file for file in texts.values() if file not in used and not DOCUMENTATION_NAMES.fullmatch(file.stem)
    ]
    pairs |= {file: file for file in unpaired_texts}
    ids = file_ids([file.relative_to(folder) for file in pairs])
    return [_clip(clip_id, *pair, language) for clip_id, pair in zip(ids, pairs.items(), strict=True)]


def _clip(clip_id: str, file: Path, text_file: Path | None, language: str) -> Clip:
    if text_file is None:
        return Clip(clip_id, file, "", language, error=f"{file} has no {file.stem}.txt beside it.")
    clip = Clip(clip_id, file, read_text(text_file).strip(), language, where=str(text_file))
    if file == text_file:
        return replace(clip, audio=None, error=f"{file} has no audio of the same name beside it.")
    return clip
