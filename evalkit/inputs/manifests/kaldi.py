"""Read a Kaldi data folder: `wav.scp` and `text`, with `segments` and `utt2spk` if it has them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from evalkit.audio.wav import Span
from evalkit.errors import InputError
from evalkit.inputs.common import files_by_name, filled_lines, head_lines, read_text
from evalkit.inputs.manifests.clips import Clip, Ids, Layout, is_audio_name, seconds

RECORDINGS = "wav.scp"
COMPANION_FILES = ("text", "segments")
TO_THE_END = re.compile(r"-1(\.0*)?")
ARCHIVE_ENTRY = re.compile(r".*\.ark:\d+")

Entries = Iterator[tuple[str, str, str]]
"""Each line's id, the rest of the line, and its location for messages."""


def find_recordings(path: Path, text: str) -> Path | None:
    """Return `path` if it lists recordings, or the `wav.scp` beside it if it is `text` or `segments`."""
    beside = files_by_name(path.parent)
    if path.name.lower() in COMPANION_FILES:
        return beside.get(RECORDINGS)
    first = next(filter(None, map(str.split, head_lines(text))), [])
    lists_audio = len(first) > 1 and "|" not in first[0] and (is_audio_name(first[-1]) or first[-1] == "|")
    return path if path.suffix.lower() == ".scp" or (lists_audio and "text" in beside) else None


def kaldi_clips(path: Path, language: str, layout: Layout) -> list[Clip]:
    """Read the clips of a Kaldi folder. An utterance without its text or its audio gets an error."""
    layout.require_no_columns("A Kaldi folder")
    beside = files_by_name(path.parent)
    clips = _recordings(path, layout)
    if "text" not in beside:
        raise InputError(f"{path} has no file named `text` beside it. Add one, with lines of `id words`.")
    listed_in = beside.get("segments", path)
    if "segments" in beside:
        clips = {name: _segment(name, rest, where, clips, path) for name, rest, where in _entries(listed_in)}
    texts, speakers = _values(beside["text"]), _values(beside["utt2spk"]) if "utt2spk" in beside else {}
    if not texts.keys() & clips.keys():
        raise InputError(
            f"{beside['text']} and {listed_in} share no id. Start each line with the id and a space."
        )
    utterances = []
    for name in dict.fromkeys([*clips, *texts]):
        clip = clips.get(name) or Clip(name, None, "", error=f"{listed_in} has no line for {name!r}.")
        error = clip.error if name in texts else f"{beside['text']} has no line for {name!r}."
        extra = {**clip.extra, "speaker": speakers[name]} if name in speakers else clip.extra
        text, where = texts.get(name, ""), f"{beside['text']}, id {name!r}"
        utterances.append(replace(clip, text=text, language=language, extra=extra, error=error, where=where))
    return utterances


def _recordings(path: Path, layout: Layout) -> dict[str, Clip]:
    """Read `wav.scp`. Its paths may start where a Kaldi recipe runs, two folders above `data/NAME`."""
    folders = (path.parent, Path(), path.resolve().parent.parent.parent)
    clips = {}
    for name, written, where in _entries(path):
        if not written:
            raise InputError(f"{where}: write the id, then a space or a tab, then the audio file.")
        if written.endswith("|") or ARCHIVE_ENTRY.fullmatch(written):
            kind = (
                "a command, and evalkit does not run commands"
                if written.endswith("|")
                else "inside a Kaldi archive"
            )
            raise InputError(f"{where}: {written!r} is {kind}. Save the audio as a file, and give its path.")
        clips[name] = Clip(name, layout.locate(written, *folders), "")
    if not clips:
        raise InputError(f"{path} is empty. Add a line for each recording.")
    return clips


def _segment(name: str, rest: str, where: str, recordings: dict[str, Clip], listed_in: Path) -> Clip:
    fields = rest.split()
    if len(fields) != 3 and not (len(fields) == 4 and re.fullmatch(r"\d{1,4}", fields[3])):
        raise InputError(f"{where}: write `id recording start end`, and at most a channel number after them.")
    recording, start, end, *channel = fields
    start_s = seconds(start, "start", where)
    end_s = None if TO_THE_END.fullmatch(end) else seconds(end, "end", where)
    extra = {"recording": recording, "start": start, "end": end}
    if recording not in recordings:
        return Clip(name, None, "", extra=extra, error=f"{listed_in} has no line for {recording!r}.")
    if end_s is not None and end_s <= start_s:
        return Clip(name, None, "", extra=extra, error=f"{where}: the segment must end after it starts.")
    span = Span(start_s, end_s, int(channel[0]) if channel else None)
    return Clip(name, recordings[recording].audio, "", extra=extra, span=span)


def _values(path: Path) -> dict[str, str]:
    return {name: rest for name, rest, _ in _entries(path)}


def _entries(path: Path) -> Entries:
    ids = Ids(path)
    for line, written in filled_lines(read_text(path)):
        name, *rest = written.split(maxsplit=1)
        yield ids.add(name, line), "".join(rest), f"{path}, line {line}"
