"""Read seed-tts-eval's `meta.lst` as a suite."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from evalkit.inputs.common import bare_name, filled_lines
from evalkit.inputs.manifests.seed_tts import seed_rows
from evalkit.inputs.suites.prompt_tables import Fields, case_header, holds_json_rows, names_audio

_AFTER_AN_ID = re.compile(r"[^\s|]+\s*\|")


def seed_cases(path: Path, text: str) -> Iterator[tuple[int, Fields]] | None:
    """Read a seed-tts-eval list as texts to say in cloned voices. Return None for any other file."""
    is_lst = path.suffix.lower() == ".lst"
    has_rows = any(
        "|" in line and (names_audio(line, "|") or (is_lst and _AFTER_AN_ID.match(line)))
        for _, line in filled_lines(text)
    )
    if not has_rows or holds_json_rows(path, text):
        return None
    if not (is_lst and _has_seed_header(text)) and case_header(path, text):
        return None
    return ((line, _seed_case(fields)) for line, fields in seed_rows(path, text))


def _has_seed_header(text: str) -> bool:
    _, first = next(filled_lines(text))
    return [bare_name(name) for name in first.split("|")][1:4] == ["prompttext", "promptwav", "text"]


def _seed_case(fields: Mapping[str, str]) -> Fields:
    clip = fields.get("prompt_wav")
    case = {"id": fields["id"], "read": fields["text"]}
    cloned = {"ref_audio": clip, "ref_text": clip and fields.get("prompt_text")}
    return case | {key: value for key, value in cloned.items() if value}
