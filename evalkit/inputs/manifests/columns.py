"""Read manifests with named fields: CSV and TSV, Hugging Face's metadata, and NeMo's JSON Lines."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.audio.wav import WHOLE, Span
from evalkit.errors import InputError, Mention
from evalkit.inputs.common import LANGUAGE_COLUMNS, bare_name, is_language_code, warn
from evalkit.inputs.manifests.clips import Clip, Ids, Layout, file_ids, seconds
from evalkit.inputs.pronunciations import read_pronunciations
from evalkit.inputs.table import Header, Rows, find_header, table_rows

NEEDED = ("audio", "text")
NEMO_AUDIO = ("audio_filepath", "audio_filename")
FIRST_CHOICES = {
    "audio": ("audio", *NEMO_AUDIO, "file_name"),
    "text": ("text",),
    "id": ("id",),
    "language": ("language",),
}
"""The preferred column names for each role. The first that is present is used."""
USUAL_NAMES = {
    "audio": re.compile(r"(audio|wav)?(file)?(path|name)?(?<!^name)"),
    "text": re.compile(r"transcript(ion)?|sentence|reference|(target|expected|normali[sz]ed)text|expected"),
    "id": re.compile(r"(utt|utterance|clip|sample|audio)id"),
}
"""Other names for each role, as `bare_name` gives them. One is used only if no second matches too."""
NEMO_KEYS = ("offset", "duration")
REFERENCE_COLUMN = "refaudio"
SHOWN_COLUMNS = 12

Roles = Mapping[str, str]
"""The column that plays each role."""


def find_clip_header(text: str, layout: Layout, roles: Sequence[str] = NEEDED) -> Header | None:
    """Find the first line that has a column for each of `roles`."""

    def is_header(names: Sequence[str]) -> bool:
        # A line with `|` may be from a seed-tts-eval list, whose text happens to say "audio, text".
        if len(names) < 2 or any("|" in name for name in names):
            return False
        return all(_candidates(role, names, layout) for role in roles)

    return find_header(text, is_header, FIRST_CHOICES)


def table_clips(path: Path, text: str, header: Header, language: str, layout: Layout) -> list[Clip]:
    roles = _roles(header.names, layout, f"{path}, line {header.line}")
    required = [roles[role] for role in (*NEEDED, "id") if role in roles]
    clips = row_clips(path, table_rows(path, text, header, required, [roles["text"]]), language, layout)
    if not clips:
        raise InputError(f"{path} has a header and no rows. Add a row for each clip.")
    return clips


def row_clips(path: Path, rows: Rows, language: str, layout: Layout) -> list[Clip]:
    """Make a clip from each row. Without an id column, a clip is named after its audio file."""
    clips: list[Clip] = []
    ids = Ids(path)
    unnamed: dict[int, Path] = {}
    names: tuple[str, ...] = ()
    for line, written in rows:
        where, row = f"{path}, line {line}", {name: value.strip() for name, value in written.items()}
        if names != tuple(row):
            names = tuple(row)
            roles = _roles(names, layout, where)
        if "id" not in roles:
            unnamed[len(clips)] = Path(row[roles["audio"]].replace("\\", "/"))
        clip_id = ids.add(row[roles["id"]], line) if "id" in roles else ""
        clips.append(_clip(clip_id, row, roles, path, language, layout, where))
    for place, clip_id in zip(unnamed, file_ids(list(unnamed.values())), strict=True):
        clips[place] = replace(clips[place], id=clip_id)
    return clips


def _clip(
    clip_id: str, row: dict[str, str], roles: Roles, path: Path, language: str, layout: Layout, where: str
) -> Clip:
    values = {role: row[name] for role, name in roles.items()}
    is_nemo = roles["audio"].lower() in NEMO_AUDIO
    nemo = {name.lower(): row[name] for name in row if is_nemo and name.lower() in NEMO_KEYS}
    folders = (path.parent, Path()) if is_nemo else (path.parent,)
    others = {bare_name(name): value for name, value in row.items() if value and name not in roles.values()}
    code = values.get("language") or next(
        (others[name] for name in LANGUAGE_COLUMNS if name in others), language
    )
    if code and not (values.get("language") or is_nemo or is_language_code(code)):
        # The column may mean something else. The message names no line, so each value warns only once.
        warn(f"{path}: {code!r} is not a language code such as en or zh, so it is not used.")
        code = language
    reference = others.get(REFERENCE_COLUMN)
    return Clip(
        id=clip_id,
        audio=layout.locate(values["audio"], *folders) if values["audio"] else None,
        text=values["text"],
        language=code,
        extra={name: value for name, value in row.items() if name not in roles.values()},
        span=_nemo_span(nemo, where),
        ref_audio=layout.locate_reference(reference, *folders) if reference else None,
        where=where,
        pronunciations=read_pronunciations(others.get("pronunciations"), where),
    )


def _nemo_span(nemo: Mapping[str, str], where: str) -> Span:
    """Return the segment that `offset` and `duration` select. As in NeMo, a duration of 0 means the rest."""
    offset, duration = (seconds(nemo.get(name) or "0", name, where) for name in ("offset", "duration"))
    if not (offset or duration):
        return WHOLE
    return Span(offset, offset + duration if duration else None, rough_end=not nemo.get("offset"))


def _roles(names: Sequence[str], layout: Layout, where: str) -> Roles:
    roles = {}
    for role in FIRST_CHOICES:
        matches, option = _candidates(role, names, layout), Mention(f"{role}_column")
        if len(matches) > 1:
            fix = ("Name one with ", option, ".") if role in USUAL_NAMES else ("Rename one.",)
            raise InputError(f"{where}: {matches[0]!r} and {matches[1]!r} could both hold the {role}. ", *fix)
        if matches:
            roles[role] = matches[0]
        elif role in NEEDED or role in layout.columns:
            wanted = f"is named {layout.columns[role]!r}" if role in layout.columns else f"holds the {role}"
            raise InputError(
                f"{where}: none of {', '.join(map(repr, names[:SHOWN_COLUMNS]))} {wanted}. "
                "Add it, or name the right one with ",
                option,
                ".",
            )
    return roles


def _candidates(role: str, names: Sequence[str], layout: Layout) -> list[str]:
    """List the columns that best match a role, leaving out any that was named for another role."""
    if (named := layout.columns.get(role)) is not None:
        return [named] if named in names else [name for name in names if name.lower() == named.lower()]
    taken = {name.lower() for other, name in layout.columns.items() if other != "id"}
    free = [name for name in dict.fromkeys(names) if name.lower() not in taken]
    for choice in FIRST_CHOICES[role]:
        if matches := [name for name in free if name.strip().lower() == choice]:
            return matches
    usual = USUAL_NAMES.get(role)
    return [name for name in free if usual and (bare := bare_name(name)) and usual.fullmatch(bare)]
