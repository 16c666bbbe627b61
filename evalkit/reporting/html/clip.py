"""One clip's card: its player, spectrogram, readings and origin."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from markupsafe import Markup

from evalkit.audio.seams import seams_of
from evalkit.audio.wav import Audio, read_audio
from evalkit.errors import InputError
from evalkit.records import Result, Sample, WordVerdict
from evalkit.reporting.commands import command
from evalkit.reporting.html.fault_marks import marked_script, marks_of
from evalkit.reporting.html.media import Media, media_of, sound_of
from evalkit.reporting.html.rendering import render
from evalkit.store.run_folder import RunFolder
from evalkit.text.phone_alignment import align_phones

PHONE_S = 0.02
"""The least time that a word's last phone is shown for."""


@dataclass(frozen=True)
class Origin:
    """The run that clips come from."""

    folder: RunFolder
    endpoint: str | None
    """None for imported audio."""

    @classmethod
    def at(cls, path: Path) -> "Origin":
        endpoint = RunFolder.open(path).meta.endpoint if RunFolder.exists(path) else None
        return cls(RunFolder(path), endpoint)

    def audio(self, sample: Sample) -> Audio | str:
        """Read the sample's audio, or return a sentence on why there is none."""
        if sample.audio is None:
            return "There is no audio."
        try:
            audio = read_audio(self.folder.audio_path(sample))
        except InputError:
            return f"The audio is missing or unreadable: {sample.audio}"
        return audio if len(audio.samples) else "The audio is empty."

    def reference(self, sample: Sample, *, lossless: bool) -> str | None:
        """Encode the sample's reference clip, if it has one that can be read."""
        audio = self.audio(replace(sample, audio=sample.ref_audio))
        return None if isinstance(audio, str) else sound_of(audio, lossless=lossless)

    def file(self, sample: Sample) -> Path | None:
        try:
            return self.folder.audio_path(sample)
        except InputError:
            return None

    def stored_bytes(self, samples: Iterable[Sample]) -> int:
        return sum(file.stat().st_size for file in set(map(self.file, samples)) if file and file.is_file())

    def replay_command(self, sample: Sample) -> str | None:
        if self.endpoint is None or sample.request is None:
            return None
        replay = ("--replay", sample.id, "--endpoint", self.endpoint)
        return command("evalkit", "determinism", self.folder.path, *replay)


def sample_html(result: Result, run_path: Path) -> str:
    """Render a player, spectrogram and readings for a notebook. It has no script, and styles only itself."""
    origin = Origin.at(Path(run_path))
    audio = origin.audio(result.sample)
    if isinstance(audio, str):
        body = evidence(result, origin, absent=audio, alone=True)
    else:
        reference = origin.reference(result.sample, lossless=True)
        body = evidence(result, origin, media_of(audio, lossless=True), reference=reference, alone=True)
    return str(render("sample", result=result, evidence=body))


def evidence(
    result: Result,
    origin: Origin,
    media: Media | None = None,
    absent: str = "",
    link: str | None = None,
    reference: str | int | None = None,
    *,
    alone: bool = False,
) -> Markup:
    """Render the card's body. Without `media`, it says why that is `absent`, and plays the file at `link`.

    `reference` is the reference clip's sound, or its number among those that the page holds.
    A card that is `alone` has no page, and so no script.
    """
    seams_s = [seam / media.rate for seam in seams_of(result.sample.chunk_samples)] if media else []
    judgement = result.judgement
    # A long recording has too many words to show the phones of all.
    words = [
        word for word in judgement.words if word.expected_phones and (word.failed or not judgement.sentences)
    ]
    duration_s = media.duration_s if media else judgement.measures.get("duration_s", 0.0)
    return render(
        "evidence",
        sample=result.sample,
        judgement=judgement,
        duration_s=duration_s,
        marks=marks_of(judgement, duration_s),
        script=marked_script(judgement, duration_s),
        media=media,
        absent=absent,
        link=link,
        reference=reference,
        alone=alone,
        seams_s=seams_s,
        words=[(w, align_phones(w.expected_phones, w.heard_phones, result.sample.language)) for w in words],
        spoken=[_spoken(word) for word in words if word.start_s is not None],
        command=origin.replay_command(result.sample),
    )


def _spoken(word: WordVerdict) -> tuple[str, float, float, list[tuple[str, int]]]:
    """Return the word, its span, and each heard phone with its milliseconds. Untimed phones are equal."""
    start_s, end_s = word.start_s or 0.0, word.end_s or 0.0
    if not word.heard_at_s:
        return word.word, start_s, end_s, [(phone, 1) for phone in word.heard_phones]
    edges = [*word.heard_at_s, max(end_s, word.heard_at_s[-1] + PHONE_S)]
    lengths = [round(1000 * (after - at)) for at, after in pairwise(edges)]
    return word.word, edges[0], edges[-1], list(zip(word.heard_phones, lengths, strict=True))
