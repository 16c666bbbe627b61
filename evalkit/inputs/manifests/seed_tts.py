"""Read seed-tts-eval's `meta.lst`: fields between `|`, no header, and the audio at FOLDER/ID.wav."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evalkit.errors import InputError, Mention
from evalkit.inputs.common import filled_lines, head_lines
from evalkit.inputs.manifests.clips import Clip, Ids, Layout, is_audio_name

BENCHMARK = "seed-tts-eval"
FORMS = {
    2: ("id", "text"),
    3: ("id", "text", "prompt_wav"),
    4: ("id", "prompt_text", "prompt_wav", "text"),
    5: ("id", "prompt_text", "prompt_wav", "text", "truth_wav"),
}
HEADER = re.compile(r"(id|utt|utt_id)\s*\|(.*\|)?\s*\w*text\s*(\|.*)?", re.IGNORECASE)


def is_seed_list(text: str) -> bool:
    return any("|" in line for line in head_lines(text))


def seed_rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each line's number and its fields, by their names in `FORMS`."""
    ids, is_first = Ids(path), True
    for line, written in filled_lines(text):
        if not written.strip("| \t") or (is_first and HEADER.fullmatch(written)):
            continue
        fields, is_first = _fields(written, f"{path}, line {line}"), False
        yield line, fields | {"id": ids.add(re.sub(r"(?i)\.wav$", "", fields["id"]), line)}


def benchmark_of(path: Path, has_prompts: bool) -> str | None:
    """Name the benchmark, if this is its list. Many data sets use `id|text`, so that form needs `.lst`."""
    return BENCHMARK if has_prompts or path.suffix.lower() == ".lst" else None


def seed_clips(path: Path, text: str, language: str, layout: Layout) -> list[Clip]:
    layout.require_no_columns("A seed-tts-eval list")
    clips: list[Clip] = []
    rows = list(seed_rows(path, text))
    benchmark = benchmark_of(path, any(fields.get("prompt_wav") for _, fields in rows))
    for line, fields in rows:
        clip_id, clip_text, prompt = fields.pop("id"), fields.pop("text"), fields.get("prompt_wav")
        audio = layout.locate(f"{clip_id}.wav", path.parent)
        ref_audio = layout.locate_reference(prompt, path.parent) if prompt else None
        clip = Clip(clip_id, audio, clip_text, language, fields, ref_audio=ref_audio, benchmark=benchmark)
        clips.append(replace(clip, where=f"{path}, line {line}"))
    # A test set's own `wavs` folder holds its human recordings, so no other folder is tried.
    if clips and not any(os.path.exists(str(clip.audio)) for clip in clips):  # noqa: PTH110
        raise InputError(
            f"None of the audio of {path} exists, such as {clips[0].audio}. Give ",
            Mention("audio_dir"),
            " the folder that holds ID.wav.",
        )
    return clips


def _fields(written: str, where: str) -> dict[str, str]:
    """Split a line into named fields. A `|` inside a text is noticed when a `_wav` field names no audio."""
    values = [value.strip() for value in written.split("|")]
    fields = dict(zip(FORMS.get(len(values), ()), values, strict=False))
    files = [value for name, value in fields.items() if name.endswith("_wav") and value]
    if not fields.get("text") or not all(map(is_audio_name, files)):
        raise InputError(
            f"{where} is not `id|text`, `id|text|prompt.wav` or `id|prompt "
            "text|prompt.wav|text[|truth.wav]`. If the line is a title, delete it. If a text contains `|`, "
            "use a CSV file instead."
        )
    return fields
