"""Turn what `judge` is given into a run folder: a run, a manifest, or audio files with their text."""

import os
from collections.abc import Sequence
from pathlib import Path

from evalkit.audio.wav import read_duration_s
from evalkit.errors import InputError, Mention
from evalkit.inputs.common import read_text
from evalkit.inputs.manifests.clips import Layout, is_audio_name
from evalkit.inputs.workbook import WORKBOOK_SUFFIXES
from evalkit.records import WrittenPronunciations
from evalkit.secrets import blank_message
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.importing import import_files, import_manifest

MANIFEST_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
OTHER_MANIFEST_SUFFIXES = (".json", ".jsonl", ".lst", ".scp")
"""These endings only choose an error message, since a manifest may have any name."""


def open_source(
    paths: Sequence[Path],
    text: str | None = None,
    out: Path | None = None,
    language: str | None = None,
    *,
    text_file: Path | str | None = None,
    audio_column: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    audio_dir: Path | str | None = None,
    pronunciations: WrittenPronunciations | None = None,
    channel: int | None = None,
) -> RunFolder:
    """Open a run in place. Copy anything else into `out`, or a new folder under reports/."""
    layout = Layout(audio_column, text_column, id_column, None if audio_dir is None else Path(audio_dir))
    first, text = paths[0], _text_to_say(text, text_file)
    if len(paths) > 1 and any(path.is_dir() or path.suffix.lower() in MANIFEST_SUFFIXES for path in paths):
        raise InputError(
            "Give one run folder, one manifest, or any number of audio files, and not a mixture."
        )
    if urls := [path for path in paths if blank_message(str(path)) != str(path) and not path.exists()]:
        raise InputError(f"{urls[0]} is not a file. Download it, and give its path.")
    if len(paths) == 1 and not first.exists():
        raise InputError(
            f"{first} does not exist. Give a run folder, a manifest, or audio files with ",
            Mention("text"),
            ".",
        )
    if RunFolder.exists(first):
        layout.require_unset("A run folder")
        if pronunciations:
            raise InputError(
                f"{first} holds its own pronunciations. Leave out ", Mention("pronunciations"), "."
            )
        if channel is not None:
            raise InputError(
                f"{first} is judged as it was recorded. Leave out ",
                Mention("channel"),
                ", or give the audio files or their manifest instead.",
            )
        if text is not None or language is not None or (out is not None and out.resolve() != first.resolve()):
            raise InputError(
                f"{first} is judged in place, against its own texts. Leave out ",
                Mention("text"),
                ", ",
                Mention("language"),
                " and ",
                Mention("out"),
                ".",
            )
        return RunFolder.open(first)
    if text is not None:
        layout.require_unset("A list of audio files")
        if len(paths) == 1 and first.is_file() and _is_named_as_manifest(first):
            raise InputError(f"{first} holds its own texts. Leave out ", Mention("text"), ".")
        return import_files(
            paths, text, out, language=language, pronunciations=pronunciations, channel=channel
        )
    if len(paths) > 1 or _is_audio(first):
        raise InputError(
            "Audio files need the text that they should say: add ", Mention("text", "London"), "."
        )
    return import_manifest(
        first, out, language=language, layout=layout, pronunciations=pronunciations, channel=channel
    )


def _text_to_say(text: str | None, file: Path | str | None) -> str | None:
    """Return the text that was given, or that of the file."""
    if file is not None and text is not None:
        raise InputError("Give either ", Mention("text"), " or ", Mention("text_file"), ", and not both.")
    # Unlike pathlib's, this test takes a text of any length.
    if text and text.lower().endswith((".txt", ".md")) and os.path.isfile(text):  # noqa: PTH113
        raise InputError(
            f"{text} is a file. To judge against its content, use ", Mention("text_file", text), "."
        )
    return text if file is None else read_text(Path(file)).strip()


def _is_named_as_manifest(path: Path) -> bool:
    return path.suffix.lower() in (*MANIFEST_SUFFIXES, *OTHER_MANIFEST_SUFFIXES)


def _is_audio(path: Path) -> bool:
    """Tell whether a path is an audio file. Only a regular file is opened, since a pipe is read once."""
    if not path.is_file() or _is_named_as_manifest(path):
        return False
    try:
        read_duration_s(path)
    except InputError:
        return is_audio_name(path.name)
    return True
