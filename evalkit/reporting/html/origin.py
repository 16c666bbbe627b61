"""The run folder that a page's clips come from: their audio, and the commands that repeat them."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import inf
from pathlib import Path

from evalkit.audio.wav import read_duration_s
from evalkit.errors import InputError
from evalkit.records import Result, Sample
from evalkit.reporting.commands import command, is_reachable
from evalkit.reporting.html.fault_marks import excerpt_spans, marks_of
from evalkit.reporting.html.media import (
    BLOCK_S,
    Media,
    excerpt_of,
    media_of,
    short_media_of,
    sound_of,
    undrawn_excerpt_of,
)
from evalkit.reporting.html.rendering import link_to
from evalkit.store.run_folder import RunFolder

DRAWN_EXCERPTS = 30
"""How many of a recording's excerpts have a spectrogram."""
EXCERPT_TAG_BYTES = 120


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

    def short_media(self, sample: Sample, *, lossless: bool) -> Media | None:
        """Encode the sample's audio whatever the room, if it is short and can be read."""
        with suppress(InputError):  # `media` reports audio that cannot be read.
            return short_media_of(self.folder.audio_path(sample), lossless=lossless)
        return None

    def excerpts(self, result: Result, *, lossless: bool, room: float = inf) -> list[Media]:
        """Encode and draw the audio around the first faults of a long recording, as far as there is room."""
        return self._excerpts(result, partial(excerpt_of, lossless=lossless), room, most=DRAWN_EXCERPTS)

    def other_excerpts(self, result: Result, held: Sequence[Media], room: float) -> list[Media]:
        """Encode the audio around each fault that the `held` excerpts lack, as far as there is room."""
        return self._excerpts(result, undrawn_excerpt_of, room, held)

    def _excerpts(
        self,
        result: Result,
        encode: Callable[[Path, float, float], Media],
        room: float,
        held: Sequence[Media] = (),
        most: int | None = None,
    ) -> list[Media]:
        excerpts: list[Media] = []
        if not (result.sample.audio and (result.judgement.faults or result.judgement.flaws)):
            return excerpts
        with suppress(InputError):  # `media` reports audio that cannot be read.
            file = self.folder.audio_path(result.sample)
            if (duration_s := read_duration_s(file)) <= BLOCK_S:
                return excerpts
            marks = marks_of(result.judgement, duration_s)
            for span in islice(excerpt_spans(marks, duration_s, [one.span for one in held]), most):
                excerpt = encode(file, *span)
                if (room := room - excerpt.size - EXCERPT_TAG_BYTES) < 0:
                    break
                excerpts.append(excerpt)
        return excerpts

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
