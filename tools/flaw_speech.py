"""The speech that the two small networks of the flaw checks are fitted on.

It is every second speaker of the human recordings, Kokoro's clips outside the test part, and some of their
texts in the sandbox's espeak-ng voices. benchmarks/flaws.py reports on other speakers and systems.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from random import Random

from evalkit.audio.wav import Audio, read_audio
from evalkit.sandbox.espeak_voice import SECOND_SPEAKER, cached_espeak_voice

CLIPS_PER_SPEAKER = {"read-speech": 12, "mandarin": 2, "crowd": 1, "languages": 4}
CLIPS_PER_SYNTHETIC_VOICE = 5
"""A voice counts once for each language that it speaks."""
ESPEAK_CLIPS = 120
SHORTEST_S = 1.5


def folders(description: str) -> tuple[Path, Path]:
    """Read the folders AUDIO and SYNTHETIC from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("audio", type=Path)
    parser.add_argument("synthetic", type=Path)
    arguments = parser.parse_args()
    return arguments.audio, arguments.synthetic


def recordings(audio: Path, synthetic: Path) -> Iterator[Audio]:
    paths = []
    for name, most in CLIPS_PER_SPEAKER.items():
        speakers = _by_speaker(audio / name, _rows(audio / name))
        paths += [path for clips in speakers[::2] for path in clips[:most]]
    wanted = ("Kokoro", "verdict", "")
    rows = [row for row in _rows(synthetic) if (row["system"], row["part"], row["fault"]) == wanted]
    paths += [path for clips in _by_speaker(synthetic, rows) for path in clips[:CLIPS_PER_SYNTHETIC_VOICE]]
    spoken = (_espeak(row, seed) for seed, row in enumerate(Random(0).sample(rows, ESPEAK_CLIPS)))
    return (clip for clip in chain(map(read_audio, paths), spoken) if clip.duration_s >= SHORTEST_S)


def _espeak(row: dict[str, str], seed: int) -> Audio:
    voice = cached_espeak_voice(row["language"], "" if seed % 3 else SECOND_SPEAKER)
    return voice.utterance(row["text"], seed).say().audio


def _rows(folder: Path) -> list[dict[str, str]]:
    """Return the rows whose audio exists. The synthetic speech's table also lists what is only planned."""
    with (folder / "clips.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if (folder / row["audio"]).exists()]


def _by_speaker(folder: Path, rows: list[dict[str, str]]) -> list[list[Path]]:
    clips = defaultdict(list)
    for row in rows:
        clips[row["speaker"], row.get("language", "")].append(folder / row["audio"])
    return [clips[speaker] for speaker in sorted(clips)]
