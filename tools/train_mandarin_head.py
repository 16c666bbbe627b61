"""Train the Mandarin phoneme head of the `turbo` and `small` panels.

    python tools/train_mandarin_head.py MANDARIN WORK

MANDARIN holds `clips.csv` (audio, text, speaker): transcribed reading, such as a part of Common Voice.
WORK keeps the extracted features, about 2 GB. Speakers whose id begins with one of `HELD_OUT` are left for
the calibration and the accuracy benchmark.
"""

import csv
import random
import sys
from pathlib import Path

import regex
import torch
from head_training import Example, base_model, cached_on_disk, columns, listen, phoneme_error, train
from pypinyin import lazy_pinyin
from torch import Tensor

from evalkit.audio.speech import prepare
from evalkit.audio.wav import read_audio
from evalkit.text.mandarin import MANDARIN
from evalkit.text.mandarin.initials_finals import syllable_phones
from evalkit.text.scripts import simplified

PHONE_SET = MANDARIN.phone_set
HELD_OUT = tuple("012")
CHECKED_CLIPS = 60
EPOCHS = 24
MASKED_FRAMES = 3
FRAMES_PER_MASK = 30


def examples(folder: Path) -> list[Example]:
    model = base_model(max(PHONE_SET.head.layers) + 1)
    with (folder / "clips.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if not regex.search(r"[\p{Latin}\p{N}]", row["text"])]
    held_out = [row for row in rows if row["speaker"].startswith(HELD_OUT)]
    collected = []
    for row in [row for row in rows if row not in held_out] + held_out[:CHECKED_CLIPS]:
        syllables = lazy_pinyin(simplified(row["text"]), errors="ignore")
        phones = tuple(phone for syllable in syllables for phone in syllable_phones(syllable))
        features, _ = listen(model, PHONE_SET, prepare(read_audio(folder / row["audio"])).samples[None])
        collected.append((features[0], columns(PHONE_SET, phones), row in held_out))
    return collected


def augment(features: Tensor) -> Tensor:
    """Change the pace of a clip's features, and blank a few short stretches."""
    frames = round(len(features) * random.uniform(0.7, 1.15))
    changed = features[torch.linspace(0, len(features) - 1, frames).round().long()]
    for start in random.sample(range(frames), frames // FRAMES_PER_MASK):
        changed[start : start + MASKED_FRAMES] = 0
    return changed


def main(folder: Path, work: Path) -> None:
    collected = cached_on_disk(work / "mandarin.pt", lambda: examples(folder))
    head = train(PHONE_SET, [example for example in collected if not example[2]], EPOCHS, augment)
    error = phoneme_error(head, [example for example in collected if example[2]])
    print(f"{len(collected) - CHECKED_CLIPS} clips; held-out phoneme error {error:.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
