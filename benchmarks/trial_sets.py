"""Random draws from the labelled recordings, for the speed benchmarks. See speech_parts.py for AUDIO."""

import random
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from evalkit.inputs.manifests.manifest import Clip, read_manifest


def draw(audio: Path, source: str, count: int, keep: Callable[[Clip], bool] = lambda _: True) -> list[Clip]:
    """Return every trial of `count` random recordings of a set. A larger draw contains a smaller one."""
    trials: dict[Path | None, list[Clip]] = {}
    for clip in _manifest(audio, source):
        trials.setdefault(clip.audio, []).append(replace(clip, id=f"{source}-{clip.id}"))
    shuffled = random.Random(0).sample(list(trials.values()), len(trials))
    return [
        clip for group in islice((group for group in shuffled if keep(group[0])), count) for clip in group
    ]


def _manifest(audio: Path, source: str) -> list[Clip]:
    trials = audio / source / "trials.csv"
    return read_manifest(trials if trials.exists() else trials.with_name("clips.csv"))
