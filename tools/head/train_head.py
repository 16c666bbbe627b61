"""Train the phoneme head. It needs a GPU and many cores.

    python tools/head/train_head.py AUDIO SYNTHETIC [--minutes 4.5]

See benchmarks/speech_parts.py for the folders. The head first learns from whole clips and each word's usual
pronunciation. It then chooses the pronunciations that were really said and finds the words' times, and goes
on learning from those, with faults cut in. The encoders hear every example afresh, in another room and at
another speed. At the end, the script prints the phone error on speakers that the head has not heard.
"""

import argparse
import math
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))

import numpy as np
import torch
from faulty_speech import example
from rapidfuzz.distance import Levenshtein
from roughening import in_a_room
from safetensors.torch import save_file
from speech_parts import HEAD, VERDICT, recordings
from torch.nn.functional import ctc_loss
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from utterances import Clip, Utterance, align, load, phrases

from evalkit.audio.speech import RATE, Speech, at_rate, prepare
from evalkit.audio.wav import Audio
from evalkit.listeners.batches import by_length
from evalkit.listeners.checkpoints import find
from evalkit.listeners.layers.precision import choose_precision
from evalkit.listeners.panels import OWN_HEAD
from evalkit.listeners.phonemes.columns import COLUMNS, columns_for
from evalkit.listeners.phonemes.encoders import WAV2VEC2_LANGUAGE, Encoders
from evalkit.listeners.phonemes.head import WEIGHTS_FILE, WHISPER_FEATURES, PhonemeHead
from evalkit.listeners.phonemes.head_readings import head_frames, phones_open_for
from evalkit.text.language_table import find_language
from evalkit.text.phones import Phones

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WORKERS = max((os.cpu_count() or 1) - 2, 1)
BATCH_SAMPLES = (200 if DEVICE.type == "cuda" else 10) * RATE
BATCHES_SORTED_TOGETHER = 4
FIRST_STAGE_SHARE = 0.15
LEARNING_RATE = 1.5e-3
RATES = (14_000, 14_400, 15_200, 16_000, 16_000, 16_000, 16_800, 17_600, 18_400)
"""Playing a clip as if it had one of these rates makes another speaker of it."""
ALL_PHONES_OPEN_SHARE = 0.25
ONE_ENCODER_SHARE = 0.08
"""This share of the English examples loses each encoder, so that the head learns from both."""
DROPPED_MISFITS_SHARE = 0.05
"""The utterances that fit their phones worst were misread or mispronounced, and are left out."""
HUMAN_WEIGHT, ENGLISH_WEIGHT = 1.5, 1.4


class Example(NamedTuple):
    samples: np.ndarray
    phones: Phones
    language: str


class Batches(IterableDataset):
    """An endless stream of batches. A source is drawn in proportion to the square root of its length."""

    def __init__(self, groups: dict, lengths: dict, make: Callable[[list, Random], tuple]) -> None:
        self._groups, self._make = groups, make
        self._weights = [
            math.sqrt(lengths[language, source])
            * (1.0 if source == "kokoro" else HUMAN_WEIGHT)
            * (ENGLISH_WEIGHT if language == "en" else 1.0)
            for language, source in groups
        ]

    def __iter__(self) -> Iterator[list[Example]]:
        chance, rng = Random(get_worker_info().seed), np.random.default_rng(get_worker_info().seed)
        while True:
            examples, total = [], 0
            while total < BATCHES_SORTED_TOGETHER * BATCH_SAMPLES:
                (group,) = chance.choices(list(self._groups), self._weights)
                samples, phones = self._make(self._groups[group], chance)
                samples = in_a_room(at_rate(np.pad(samples, RATE // 10), chance.choice(RATES), RATE), rng)
                examples.append(Example(prepare(Audio(samples, RATE)).samples, phones, group[0]))
                total += len(examples[-1].samples)
            batches = list(by_length([len(one.samples) for one in examples], BATCH_SAMPLES))
            for batch in chance.sample(batches, len(batches)):
                yield [examples[index] for index in batch]


class Trainer:
    def __init__(self) -> None:
        self.encoders = Encoders(find(OWN_HEAD))
        self.encoders.move(DEVICE, choose_precision("auto", DEVICE))
        self.head = PhonemeHead().to(DEVICE)

    @torch.no_grad()
    def features(
        self, clips: Sequence[np.ndarray], languages: Sequence[str]
    ) -> tuple[torch.Tensor, list[int]]:
        return self.encoders.features(list(map(Speech, clips)), languages)

    def standardise(self, clips: Sequence[Clip]) -> None:
        """Set the head's scale for each feature. wav2vec2's are not centred, since zero means absent."""
        features, counts = self.features([clip.samples for clip in clips], [WAV2VEC2_LANGUAGE] * len(clips))
        frames = torch.cat([rows[:count] for rows, count in zip(features, counts, strict=True)]).float()
        self.head.centre[:WHISPER_FEATURES] = frames.mean(0)[:WHISPER_FEATURES]
        self.head.spread[:] = (frames - self.head.centre).square().mean(0).sqrt().clamp(min=0.05) * 4

    def train(self, batches: Batches, seconds: float) -> None:
        """Train for so long, with a learning rate that rises quickly and then falls to zero."""
        optimiser = torch.optim.AdamW(self.head.train().parameters(), weight_decay=0.1, fused=True)
        loader = DataLoader(batches, batch_size=None, num_workers=WORKERS, collate_fn=list)
        started, losses = None, []
        for batch in loader:
            started = started or time.monotonic()
            if (done := (time.monotonic() - started) / seconds) >= 1:
                break
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((len(losses) + 1) / 40, 1, 1.3 * (1 - done))
            loss = self._loss(batch)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.head.parameters(), 1.0)
            optimiser.step()
            losses.append(loss.detach())
            if len(losses) % 200 == 0:
                print(f"step {len(losses)}, {done:.0%}: {torch.stack(losses[-200:]).mean():.3f}", flush=True)
        print(f"{len(losses)} steps", flush=True)

    def _loss(self, batch: Sequence[Example]) -> torch.Tensor:
        clips, targets, languages = zip(*batch, strict=True)
        features, counts = self.features(clips, languages)
        draws = torch.rand(len(batch)) + torch.tensor([one != WAV2VEC2_LANGUAGE for one in languages])
        kept = torch.ones(len(batch), 1, features.shape[2], dtype=features.dtype)
        kept[draws < ONE_ENCODER_SHARE, :, WHISPER_FEATURES:] = 0
        is_closed = torch.stack([_closed_columns(one) for one in batch])[:, None].to(DEVICE)
        features = features * kept.to(DEVICE)
        without_whisper = ((draws > 1 - ONE_ENCODER_SHARE) & (draws < 1)).to(DEVICE)[:, None, None]
        centre = self.head.centre[:WHISPER_FEATURES].to(features.dtype)
        features[..., :WHISPER_FEATURES] = torch.where(
            without_whisper, centre, features[..., :WHISPER_FEATURES]
        )
        with torch.autocast(DEVICE.type, torch.bfloat16):
            logits = self.head(features, counts)
        columns = [COLUMNS[phone] for phones in targets for phone in phones]
        logp = logits.masked_fill(is_closed, -100.0).log_softmax(-1).transpose(0, 1)
        lengths = list(map(len, targets))
        loss = ctc_loss(
            logp, torch.tensor(columns, device=DEVICE), counts, lengths, 0, "sum", zero_infinity=True
        )
        return loss / (BATCH_SAMPLES / RATE * 10)  # About ten phones are said in a second.

    @torch.no_grad()
    def logits(self, clips: Sequence[Clip]) -> list[np.ndarray]:
        self.head.eval()
        heard = {}
        for batch in by_length([len(clip.samples) for clip in clips], 2 * BATCH_SAMPLES):
            features, counts = self.features(
                [clips[i].samples for i in batch], [clips[i].group[0] for i in batch]
            )
            logits = self.head(features, counts).cpu().numpy()
            heard |= {index: rows[:count] for index, rows, count in zip(batch, logits, counts, strict=True)}
        return [heard[index] for index in range(len(clips))]


def _closed_columns(one: Example) -> torch.Tensor:
    """Mark the outputs that an example's language does not use, unless it has foreign sounds."""
    closed = _foreign_columns(one.language)
    has_foreign = closed[[COLUMNS[phone] for phone in one.phones]].any()
    return torch.from_numpy(closed & (not has_foreign and np.random.random() > ALL_PHONES_OPEN_SHARE))


@cache
def _foreign_columns(language: str) -> np.ndarray:
    return ~np.isin(np.arange(len(COLUMNS)), columns_for(find_language(language).phone_set.phones))


def by_group(items: Sequence[Clip | Utterance]) -> dict[tuple[str, str], list]:
    groups = defaultdict(list)
    for item in items:
        groups[item.group].append(item)
    return groups


def whole_clip(clips: list[Clip], chance: Random) -> tuple[np.ndarray, Phones]:
    clip = chance.choice(clips)
    return clip.samples, clip.usual_phones


def faulty_phrase(utterances: list[Utterance], chance: Random) -> tuple[np.ndarray, Phones]:
    return example(chance.choice(utterances), chance.choice(utterances), chance)


def well_read(utterances: Sequence[Utterance]) -> list[Utterance]:
    ranked = sorted(utterances, key=lambda utterance: utterance.misfit)
    return ranked[: math.ceil(len(ranked) * (1 - DROPPED_MISFITS_SHARE))]


def print_errors(
    clips: Sequence[Clip], logits: Sequence[np.ndarray], said: Sequence[Utterance | None]
) -> None:
    counts: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2))
    for clip, rows, utterance in zip(clips, logits, said, strict=True):
        phones = utterance.speech.phones if utterance else clip.usual_phones
        heard = head_frames(rows, phones_open_for(clip.text)).tokens
        counts[clip.group] += Levenshtein.distance(heard, phones), len(phones)
    for (language, source), (errors, phones) in sorted(counts.items()):
        print(f"{language}, {source}: {errors / phones:.1%} of {phones:.0f} phones")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("synthetic", type=Path)
    parser.add_argument("--minutes", type=float, default=4.5)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    unheard = [
        clip
        for clip in recordings(VERDICT, options.audio, options.synthetic)
        if clip.columns.get("truth", "correct") == "correct" and not clip.columns.get("fault")
    ]
    with get_context("fork").Pool(WORKERS) as pool:
        clips = list(filter(None, pool.map(load, recordings(HEAD, options.audio, options.synthetic), 20)))
        checked = list(filter(None, pool.map(load, unheard, 20)))
        lengths = {group: sum(len(clip.samples) for clip in same) for group, same in by_group(clips).items()}
        print({" ".join(group): round(length / RATE / 60) for group, length in lengths.items()}, flush=True)
        trainer = Trainer()
        trainer.standardise(Random(0).choices(clips, k=BATCH_SAMPLES // (3 * RATE)))
        trainer.train(Batches(by_group(clips), lengths, whole_clip), 60 * options.minutes * FIRST_STAGE_SHARE)
        aligned = pool.starmap(align, zip(clips, trainer.logits(clips), strict=True), 20)
        groups = {
            group: [phrase for utterance in well_read(same) for phrase in phrases(utterance)]
            for group, same in by_group(list(filter(None, aligned))).items()
        }
        print(f"{sum(map(len, groups.values()))} phrases of {len(clips)} clips", flush=True)
        trainer.train(Batches(groups, lengths, faulty_phrase), 60 * options.minutes * (1 - FIRST_STAGE_SHARE))
        save_file({name: values.half() for name, values in trainer.head.state_dict().items()}, WEIGHTS_FILE)
        logits = trainer.logits(checked)
        print_errors(checked, logits, pool.starmap(align, zip(checked, logits, strict=True), 20))


if __name__ == "__main__":
    main()
