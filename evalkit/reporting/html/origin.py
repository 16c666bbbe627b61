"""The run folder that a page's clips come from: their audio, and the commands that repeat them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from evalkit.audio.wav import read_duration_s
from evalkit.errors import InputError
from evalkit.records import Result, Sample
from evalkit.reporting.commands import command, is_reachable
from evalkit.reporting.html.fault_marks import excerpt_spans, marks_of
from evalkit.reporting.html.media import BLOCK_S, Media, excerpt_of, media_of, sound_of
from evalkit.reporting.html.rendering import link_to
from evalkit.store.run_folder import RunFolder

MOST_EXCERPTS = 30


@dataclass(frozen=True)
class Origin:
    folder: RunFolder
    endpoint: str | None
    """None for imported audio."""

    @classmethod
    def at(cls, path: Path) -> "Origin":
        endpoint = RunFolder.open(path).meta.endpoint if RunFolder.exists(path) else None
        return cls(RunFolder(path), endpoint)

    def media(self, sample: Sample, *, lossless: bool, room: float = inf) -> Media | str | None:
        """Encode the sample's audio. Return a sentence if it has none, and None if there is no room."""
        if sample.audio is None:
            return "There is no audio."
        try:
            file = self.folder.audio_path(sample)
            return (
                media_of(file, lossless=lossless, room=room)
                if read_duration_s(file)
                else "The audio is empty."
            )
        except InputError:
            return f"The audio is missing or unreadable: {sample.audio}"

    def excerpts(self, result: Result, *, lossless: bool, room: float = inf) -> list[Media]:
        """Encode the audio around the faults of a long recording, as far as there is room."""
        excerpts: list[Media] = []
        if not (result.sample.audio and (result.judgement.faults or result.judgement.flaws)):
            return excerpts
        with suppress(InputError):  # `media` reports audio that cannot be read.
            file = self.folder.audio_path(result.sample)
            if (duration_s := read_duration_s(file)) <= BLOCK_S:
                return excerpts
            for span in excerpt_spans(marks_of(result.judgement, duration_s), duration_s, MOST_EXCERPTS):
                excerpt = excerpt_of(file, *span, lossless=lossless)
                if (room := room - excerpt.size) < 0:
                    break
                excerpts.append(excerpt)
        return sorted(excerpts, key=lambda excerpt: excerpt.start_s)

    def sound(self, sample: Sample, *, lossless: bool, room: float = inf) -> str | None:
        """Encode the sample's audio with no picture, if there is room. Raise InputError if it has none."""
        file = self.folder.audio_path(sample)
        if not read_duration_s(file):
            raise InputError(f"{file} is empty.")
        return sound_of(file, lossless=lossless, room=room)

    def reference(self, sample: Sample, *, lossless: bool, room: float = inf) -> str | None:
        """Encode the sample's reference clip, if it has one that can be read and fits."""
        if sample.ref_audio:
            with suppress(InputError):
                return self.sound(replace(sample, audio=sample.ref_audio), lossless=lossless, room=room)
        return None

    def file(self, sample: Sample) -> Path | None:
        try:
            return self.folder.audio_path(sample)
        except InputError:
            return None

    def link(self, sample: Sample, page: Path) -> str | None:
        """Link to the sample's audio file from a page."""
        file = self.file(sample)
        return link_to(file, page.parent) if file else None

    def stored_bytes(self, samples: Iterable[Sample]) -> int:
        return sum(file.stat().st_size for file in set(map(self.file, samples)) if file and file.is_file())

    def replay_command(self, sample: Sample) -> str | None:
        if self.endpoint is None or sample.request is None or not is_reachable(self.endpoint):
            return None
        replay = ("--replay", sample.id, "--endpoint", self.endpoint)
        return command("evalkit", "determinism", self.folder.path, *replay)
