"""Fit a calibration to a panel's readings of the kit, and check it on recordings that were left out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalkit.errors import Mention, ModelError
from evalkit.listeners.roles import VOTERS
from evalkit.readings import PhonemeReading, WhisperReading
from evalkit.records import SelfCheck, Verdict
from evalkit.stats.accuracy import auc
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.checks import ADDED, CUT, LOST, SLURRED
from evalkit.verdicts.decide import decide
from evalkit.verdicts.odds import CHANGED
from evalkit.verdicts.refit import Labelled, refit
from evalkit.workflows.self_calibration.version import kit_name

PULL = 1.5
"""Synthetic speech should rescale a model's evidence, and not undo what real speech has taught."""
GOOD_WORDS_WEIGHT = 3.0
"""Good words fail far more often than good sentences do, so they count for more."""
CHANGE_MARGIN = 1.2
"""Taken off a changed word's log-odds after the fit: real speech is less clear than the screened kit."""
KEPT_CHECKS = (SLURRED, CUT)
"""The kit has no slurred words, and no good speech that ends abruptly, so its fit of these is one-sided."""
HEARING_AUC = 0.7
"""A model must tell a word from its near neighbour this well. Chance is 0.5."""
SPLICE_KINDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("repeat", "stutter", "leak", "tail"), (ADDED,)),
    **dict.fromkeys(("lost", "lost-short"), (LOST,)),
    "clipped": (CUT,),
}
"""The check that is to learn each. A swapped word is left open, as it is often longer or shorter too."""


def is_checked(recording: int) -> bool:
    """Hold out two recordings in seven. Voices and faults have shorter cycles, so both parts get each."""
    return recording % 7 < 2


def fit_to_kit(clips: Sequence[Labelled], start: Calibration) -> Calibration:
    """Fit and check a calibration. Each clip's group must be the number of its recording."""
    excluded = tuple(role for role in VOTERS if not _hears(clips, role))
    if len(excluded) == len(VOTERS):
        raise ModelError(
            f"None of {', '.join(dict.fromkeys(start.models.values()))} can tell a word from "
            "another, so the panel cannot judge. Check their weights and vocabularies, or add ",
            Mention("self_calibrate", False),
            ".",
        )
    checked = [clip for clip in clips if is_checked(int(clip.group))]
    fitting = [clip for clip in clips if not is_checked(int(clip.group))]
    fitted = _with_margin(refit(list(_balanced(fitting)), replace(start, deaf=excluded), PULL))
    fitted = replace(fitted, checks={**fitted.checks, **{kind: start.checks[kind] for kind in KEPT_CHECKS}})
    failed: dict[bool, list[bool]] = {False: [], True: []}
    for clip in checked:
        failed[clip.garbled].append(
            decide(clip.sample, None, clip.reading, fitted).verdict is not Verdict.CORRECT
        )
    check = SelfCheck(
        kit_name(start),
        good=len(failed[False]),
        good_failed=failed[False].count(True),
        garbled=len(failed[True]),
        garbled_passed=failed[True].count(False),
        deaf={role: start.models[role] for role in excluded},
    )
    return replace(
        fitted, name="self-calibrated", fitted_on="synthetic speech", labelled=False, self_check=check
    )


def _balanced(clips: Sequence[Labelled]) -> Iterator[Labelled]:
    """Weight the clips so that words and sentences, good and garbled, each get a fixed share."""
    parts = [(len(clip.reading.words) == 1, clip.garbled) for clip in clips]
    for clip, (one_word, garbled) in zip(clips, parts, strict=True):
        share = GOOD_WORDS_WEIGHT if one_word and not garbled else 1.0
        fault = clip.sample.extra["fault"]
        kinds = SPLICE_KINDS.get(fault, ()) if fault else (CHANGED, SLURRED)
        yield replace(
            clip,
            weight=share / parts.count((one_word, garbled)),
            audible_to_whisper=not fault,
            kinds=kinds if garbled else (),
        )


def _with_margin(fitted: Calibration) -> Calibration:
    fused = fitted.fused
    return replace(fitted, fused=fused and replace(fused, bias=round(fused.bias - CHANGE_MARGIN, 3)))


def _hears(clips: Sequence[Labelled], role: str) -> bool:
    likelihoods: dict[bool, list[float]] = {False: [], True: []}
    for clip in clips:
        if (
            len(clip.reading.words) == 1
            and not clip.sample.extra["fault"]
            and (heard := getattr(clip.reading, role))
        ):
            likelihoods[clip.garbled].append(_likelihood(heard))
    return auc(likelihoods[False], likelihoods[True]).value >= HEARING_AUC


def _likelihood(reading: WhisperReading | PhonemeReading) -> float:
    if isinstance(reading, WhisperReading):
        return sum(word.logp for word in reading.likelihoods)
    return sum(word.scores.logp for word in reading.words if word.scores)
