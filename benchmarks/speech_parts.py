"""Which recordings train the phoneme head, which fit the verdict model, and which only measure the judge.

AUDIO holds a folder for each source, with a `clips.csv` or a `trials.csv`. docs/accuracy.md names them.
SYNTHETIC is the folder that the scripts in `tools/speech` fill. No person speaks in two parts. The head hears
none of the speech that the verdict model is fitted on, since it is surer of its own training speech than
of any other.
"""

import csv
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

HEAD, VERDICT, TEST = "head", "verdict", "test"
FORMS = "forms"
"""The name of the set in which Kokoro reads numbers, codes and names."""
SPEAKER_SHARES = {
    "crowd": (70, 18),
    "mandarin": (70, 18),
    "cv-multilingual": (45, 35),
    "commands": (0, 60),
    "learners": (0, 60),
}
"""The percentages of a source's speakers that go to the head and to the verdict. The test has the rest."""
WHOLE_SOURCES = {
    **dict.fromkeys(("read-speech", "kerstin-de", "artikulate-fr", "asterisk-ru", "words-ja"), HEAD),
    "fleurs": VERDICT,
    "qwen": TEST,
}
FOLDERS = (
    *("read-speech", "crowd", "mandarin", "languages", "rhymes", "commands", "learners"),
    *("tts", "tts-languages", "qwen"),
)


@dataclass(frozen=True)
class Recorded:
    """A clip and its text."""

    audio: Path
    text: str
    language: str
    folder: str
    """One of `FOLDERS`, `kokoro`, `piper` or `FORMS`."""
    columns: Mapping[str, str]
    """Its whole row in the manifest."""

    @property
    def source(self) -> str:
        return self.columns["source"] if self.folder == "languages" else self.folder

    @property
    def speaker(self) -> str:
        return self.columns.get("speaker") or self.columns.get("system") or self.audio.stem


def recordings(part: str, audio: Path, synthetic: Path | None = None) -> list[Recorded]:
    """Return the clips of one part."""
    clips = [clip for folder in FOLDERS for clip in _read(audio / folder, folder)]
    if synthetic:
        planned = (*_read(synthetic, "kokoro"), *_read(synthetic / "piper", "piper"))
        clips += [clip for clip in planned if clip.audio.exists()]
    return [clip for clip in clips if _part_of(clip) == part]


def _read(path: Path, folder: str) -> Iterator[Recorded]:
    manifest = path / "trials.csv" if (path / "trials.csv").exists() else path / "clips.csv"
    with manifest.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            text = row["text"].lower() if folder == "read-speech" else row["text"]
            name = FORMS if row.get("class") else folder
            yield Recorded(path / row["audio"], text, row.get("language") or "en", name, row)


def _part_of(clip: Recorded) -> str | None:
    if clip.source in WHOLE_SOURCES:
        return WHOLE_SOURCES[clip.source]
    if clip.source in SPEAKER_SHARES:
        head, verdict = SPEAKER_SHARES[clip.source]
        draw = zlib.crc32(clip.speaker.encode()) % 100
        return HEAD if draw < head else VERDICT if draw < head + verdict else TEST
    match clip.source:
        case "rhymes":
            return VERDICT if clip.speaker == "F1" else TEST
        case "tts" if clip.columns["part"] == "hard":  # Many of these have real faults, and no labels.
            return None
        case "tts":
            return TEST if clip.columns["system"] == "CosyVoice" else VERDICT
        case "tts-languages":  # One system speaks nearly all of it, so it is split by text.
            return TEST if zlib.crc32(clip.text.encode()) % 2 else VERDICT
    return clip.columns["part"]
