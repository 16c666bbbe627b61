"""Fit a calibration to labelled readings, and judge clips by fits that left them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.readings import Reading
from evalkit.records import Result, Sample
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.decide import decide
from evalkit.verdicts.fitting import Example, fit
from evalkit.verdicts.network import fault_log_odds
from evalkit.verdicts.second_opinion import doubts_by_place

FOLDS = 5
FEWEST_TO_FIT = 5
"""Of each class. With fewer, the numbers stay as they were."""
FEWEST_LABELS = 15
"""Of each class, for a calibration from a person's labels."""


@dataclass(frozen=True)
class Labelled:
    sample: Sample
    reading: Reading
    garbled: bool
    group: str
    """The speaker, or else the recording. A group is never split between fitting and checking."""

    @property
    def is_weighed(self) -> bool:
        """Whether a calibration can change this clip's verdict. Only such clips can teach one."""
        return bool(self.reading.words and self.reading.forced) and not self.sample.talker_fault

    @cached_property
    def example(self) -> Example:
        reading = self.reading
        log_odds = fault_log_odds(reading)
        doubts = doubts_by_place(reading) if reading.second_opinion else np.zeros(len(log_odds))
        return Example(log_odds, doubts, self.garbled)


def example_of(result: Result) -> tuple[str | None, str | None] | None:
    """Return a key that copies of a clip share, or None if a label of the clip cannot teach a fit."""
    weighed = any(call.listener == "forced" for call in result.judgement.calls)
    is_whole = not result.judgement.sentences
    return (result.sample.audio_sha256, result.judgement.text) if weighed and is_whole else None


def refit(clips: Sequence[Labelled], start: Calibration) -> Calibration:
    """Return `start` with numbers that are fitted to the clips."""
    examples = [clip.example for clip in clips if clip.is_weighed]
    garbled = sum(example.garbled for example in examples)
    return fit(examples, start) if min(garbled, len(examples) - garbled) >= FEWEST_TO_FIT else start


def held_out_results(clips: Sequence[Labelled], start: Calibration) -> list[Result]:
    """Decide each clip, in order, under a calibration that was fitted without its group."""
    fold_of = {group: number % FOLDS for number, group in enumerate(sorted({clip.group for clip in clips}))}
    fits = {
        fold: refit([clip for clip in clips if fold_of[clip.group] != fold], start)
        for fold in set(fold_of.values())
    }
    return [
        Result(clip.sample, decide(clip.sample, None, clip.reading, fits[fold_of[clip.group]]))
        for clip in clips
    ]
