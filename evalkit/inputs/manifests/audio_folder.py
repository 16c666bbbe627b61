"""A folder of audio files, each with its text in a `.txt` file of the same name."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from evalkit.errors import InputError
from evalkit.inputs.common import MAX_LINES, read_text, require_at_most
from evalkit.inputs.manifests.clips import Clip, file_ids, is_audio_name

RUN_MARK = "run.json"
ABOUT_THE_FOLDER = re.compile(r"readme|licen[cs]e|copying|notice|changelog", re.IGNORECASE)


def files_under(folder: Path) -> list[Path]:
    """Every file at any depth, by name. Hidden ones and run folders are left out."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in sorted(folders) if name[0] != "." and RUN_MARK not in names]
        files += [Path(parent, name) for name in sorted(names) if name[0] != "." and RUN_MARK not in names]
        require_at_most(len(files), MAX_LINES, folder, "files or more", "Give a folder inside it.")
    return files


def paired_clips(folder: Path, files: Sequence[Path], language: str) -> list[Clip]:
    """Audio without a text, and a text without audio, are kept with an error. Empty if nothing pairs up."""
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
    alone = [
        file for file in texts.values() if file not in used and not ABOUT_THE_FOLDER.fullmatch(file.stem)
    ]
    pairs |= {file: file for file in alone}
    ids = file_ids([file.relative_to(folder) for file in pairs])
    return [_clip(clip_id, *pair, language) for clip_id, pair in zip(ids, pairs.items(), strict=True)]


def _clip(clip_id: str, file: Path, text_file: Path | None, language: str) -> Clip:
    if text_file is None:
        return Clip(clip_id, file, "", language, error=f"{file} has no {file.stem}.txt beside it.")
    text = read_text(text_file).strip()
    if file == text_file:
        return Clip(clip_id, None, text, language, error=f"{file} has no audio of the same name beside it.")
    return Clip(clip_id, file, text, language)
