"""seed-tts-eval's `meta.lst` as a suite."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import regex

from evalkit.inputs.common import bare_name, filled_lines
from evalkit.inputs.manifests.seed_tts import seed_rows
from evalkit.inputs.suites.prompt_tables import Fields, case_header, holds_json_rows, names_audio

_AFTER_AN_ID = regex.compile(r"[^\s|]+\s*\|")
_HAN = regex.compile(r"\p{Han}")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_LATIN_WORD = regex.compile(r"\p{Latin}+")


def seed_cases(path: Path, text: str) -> Iterator[tuple[int, Fields]] | None:
    """The texts of a list in seed-tts-eval's form, each with the voice to clone. None for any other file."""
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
    """The benchmark has an English and a Mandarin set, and names neither."""
    clip, text = fields.get("prompt_wav"), fields["text"]
    is_mandarin = len(_HAN.findall(text)) > len(_LATIN_WORD.findall(text)) and not _KANA.search(text)
    case = {"id": fields["id"], "read": text, "language": "zh" if is_mandarin else "en"}
    cloned = {"ref_audio": clip, "ref_text": clip and fields.get("prompt_text")}
    return case | {key: value for key, value in cloned.items() if value}
