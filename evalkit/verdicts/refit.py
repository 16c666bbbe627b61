"""Fit a whole calibration to labelled readings, and judge clips by fits that left them out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from evalkit.readings import Reading
from evalkit.records import Result, Sample
from evalkit.verdicts.calibration import Calibration, Fusion, Weights
from evalkit.verdicts.decide import Decider, decide
from evalkit.verdicts.features import Features
from evalkit.verdicts.fitting import Example, fit
from evalkit.verdicts.odds import CHANGED, evidence

FOLDS = 5
FEWEST_TO_FIT = 5
"""Of each class. With fewer, the weights stay as they were."""
FEWEST_LABELS = 15
"""Of each class, for a calibration from a person's labels."""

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
    kinds: tuple[str, ...] = ()
    """The kinds of fault that it is known to be, so that no other fusion learns to claim it."""

    @property
    def is_weighed(self) -> bool:
        """Whether likelihoods decide this clip. Only such clips can teach a calibration."""
        return bool(self.reading.words and self.reading.forced)


def example_of(result: Result) -> tuple[str | None, str | None] | None:
    """Return a key that copies of a clip share, or None if a label of the clip cannot teach a fit."""
    weighed = any(call.listener == "forced" for call in result.judgement.calls)
    return (result.sample.audio_sha256, result.judgement.text) if weighed else None


def refit(clips: Sequence[Labelled], start: Calibration, pull: float) -> Calibration:
    """Fit a calibration to the clips. `pull` holds the parameters near those of `start`."""
    weighed = [replace(clip, reading=start.voting(clip.reading)) for clip in clips if clip.is_weighed]
    languages = {
        code: _refit([clip for clip in weighed if clip.reading.language == code], weights, pull)
        for code, weights in start.languages.items()
    }
    others = [clip for clip in weighed if clip.reading.language not in languages]
    return replace(_refit(others, start, pull), languages=languages)


def _refit(clips: Sequence[Labelled], start: W, pull: float) -> W:
    heard = [(clip, evidence(clip.reading, start)) for clip in clips]

    def fit_if_enough(fusions: Mapping[str, Fusion], whisper_alone: bool = False) -> dict[str, Fusion]:
        usable = [
            _example(clip, features, fusions)
            for clip, features in heard
            if set(fusions[CHANGED].weights) <= set(features[CHANGED])
            and (clip.audible_to_whisper or not whisper_alone)
        ]
        garbled = sum(example.garbled for example in usable)
        enough = min(garbled, len(usable) - garbled) >= FEWEST_TO_FIT
        return fit(usable, fusions, pull) if enough else {}

    alone = fit_if_enough({CHANGED: start.whisper_only}, whisper_alone=True)
    together = fit_if_enough({CHANGED: start.fused, **start.checks}) if start.fused else {}
    return replace(
        start,
        whisper_only=alone.get(CHANGED, start.whisper_only),
        fused=together.pop(CHANGED, start.fused),
        checks={**start.checks, **together},
    )


def _example(clip: Labelled, features: Mapping[str, Features], fusions: Mapping[str, Fusion]) -> Example:
    known = {kind: features[kind] for kind in clip.kinds if kind in features and kind in fusions}
    return Example(known or features, clip.garbled, clip.weight)


def held_out_results(
    clips: Sequence[Labelled],
    start: Calibration,
    pull: float,
    decider_for: Callable[[Calibration], Decider] = lambda fitted: partial(decide, calibration=fitted),
) -> list[Result]:
    """Decide each clip, in order, under a calibration that was fitted without its group."""
    fold_of = {group: number % FOLDS for number, group in enumerate(sorted({clip.group for clip in clips}))}
    deciders = {
        fold: decider_for(refit([clip for clip in clips if fold_of[clip.group] != fold], start, pull))
        for fold in set(fold_of.values())
    }
    return [
        Result(clip.sample, deciders[fold_of[clip.group]](clip.sample, None, clip.reading)) for clip in clips
    ]
