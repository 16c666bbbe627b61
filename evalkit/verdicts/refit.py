"""A whole calibration from labelled readings, and judgements from calibrations that never saw the clip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from evalkit.readings import Reading
from evalkit.records import Result, Sample
from evalkit.verdicts.calibration import Calibration, Fusion, Weights
from evalkit.verdicts.checks import SLURRED
from evalkit.verdicts.decide import decide
from evalkit.verdicts.fitting import Example, fit
from evalkit.verdicts.odds import CHANGED, evidence

FOLDS = 5
FEWEST_TO_FIT = 5
"""Of each class. With fewer, the weights stay as they were."""

W = TypeVar("W", bound=Weights)


@dataclass(frozen=True)
class Labelled:
    sample: Sample
    reading: Reading
    garbled: bool
    group: str
    """The speaker, or else the recording. A group is never split between fitting and checking."""
    weight: float = 1.0
    audible_to_whisper: bool = True
    """False for a set of faults that Whisper repairs, which would only teach it to doubt everything."""
    changed_only: bool = False
    """True for a fault that is known to be a changed sound, so that no other check learns to claim it."""

    @property
    def is_weighed(self) -> bool:
        """Whether likelihoods decide this clip. Only such clips can teach a calibration."""
        return bool(self.reading.words and self.reading.forced)


def refit(clips: Sequence[Labelled], start: Calibration, pull: float) -> Calibration:
    """`pull` holds the parameters near those of `start`."""
    weighed = [replace(clip, reading=start.voting(clip.reading)) for clip in clips if clip.is_weighed]
    mandarin = [clip for clip in weighed if clip.reading.is_mandarin]
    fitted = _refit([clip for clip in weighed if not clip.reading.is_mandarin], start, pull)
    return replace(
        fitted, mandarin=_refit(mandarin, start.weights(True), pull) if mandarin else start.mandarin
    )


def _refit(clips: Sequence[Labelled], start: W, pull: float) -> W:
    examples = [_example(clip, start) for clip in clips]
    audible = [example for example, clip in zip(examples, clips, strict=True) if clip.audible_to_whisper]
    alone = _fit_if_enough(audible, {CHANGED: start.whisper_only}, pull)
    together = _fit_if_enough(examples, {CHANGED: start.fused, **start.checks}, pull) if start.fused else {}
    return replace(
        start,
        whisper_only=alone.get(CHANGED, start.whisper_only),
        fused=together.pop(CHANGED, start.fused),
        checks={**start.checks, **together},
    )


def _example(clip: Labelled, weights: Weights) -> Example:
    features = evidence(clip.reading, weights)
    if clip.changed_only:
        features = {kind: own for kind, own in features.items() if kind in (CHANGED, SLURRED)}
    return Example(features, clip.garbled, clip.weight)


def _fit_if_enough(
    examples: Sequence[Example], start: Mapping[str, Fusion], pull: float
) -> dict[str, Fusion]:
    usable = [
        example for example in examples if set(start[CHANGED].weights) <= set(example.features[CHANGED])
    ]
    garbled = sum(example.garbled for example in usable)
    return fit(usable, start, pull) if min(garbled, len(usable) - garbled) >= FEWEST_TO_FIT else {}


def held_out_results(clips: Sequence[Labelled], start: Calibration, pull: float) -> list[Result]:
    """Each clip under a calibration fitted without its group, in the order given."""
    fold_of = {group: number % FOLDS for number, group in enumerate(sorted({clip.group for clip in clips}))}
    calibrations = {
        fold: refit([clip for clip in clips if fold_of[clip.group] != fold], start, pull)
        for fold in set(fold_of.values())
    }
    return [
        Result(clip.sample, decide(clip.sample, None, clip.reading, calibrations[fold_of[clip.group]]))
        for clip in clips
    ]
