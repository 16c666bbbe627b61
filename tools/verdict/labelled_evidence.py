"""The clips that the verdict model is fitted on: their evidence, and what is known of their faults."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from count_edits import write_usual_edits
from labelled_runs import GOOD

from evalkit.readings import Reading
from evalkit.records import Sample
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.decide import plain_fault
from evalkit.verdicts.features import COLUMNS, evidence_table, is_recognised
from evalkit.verdicts.network import FEWEST_WORDS_FOR_LANGUAGE, GAP_KINDS, KINDS, FaultKind
from evalkit.workflows.judge.run_readings import stored_readings

FAULT_KINDS = {
    **dict.fromkeys(("swapped", "changed", "near word", "wrong", "other text", "misread"), FaultKind.CHANGED),
    **dict.fromkeys(("unclear", "garbled"), FaultKind.UNCLEAR),
    **dict.fromkeys(("lost", "lost-short", "lost-digit", "word not said"), FaultKind.LOST),
    **dict.fromkeys(("written twice, said once", "sentence not said"), FaultKind.LOST),
    **dict.fromkeys(("leak", "tail", "extra", "word not written", "end not written"), FaultKind.EXTRA),
    "clipped": FaultKind.CUT,
    "other language": FaultKind.LANGUAGE,
    "repeat": FaultKind.REPEAT,
    "stutter": FaultKind.STUTTER,
}
"""The kind of each fault that the labelled runs name. Any other, such as no speech, may be of any kind."""
NEAR_PLACES = 3
"""Beyond this many places from a fault, the clip is known to be good."""
CHECKED_BY_PEOPLE = ("rhymes", "commands", "learners")
SLIP_NATS = 5.0
LOW_SCORE = 3
"""A learner's word with this score or less is garbled."""


@dataclass(frozen=True, eq=False)
class Example:
    sample: Sample
    panel: str
    table: np.ndarray
    is_garbled: bool
    target: np.ndarray
    """A mask of places and kinds. The fault is at one of them."""
    near: np.ndarray
    """A mask of the places that the fault may have disturbed."""

    @property
    def fault(self) -> str:
        return self.sample.extra["fault"]

    def fold(self, folds: int) -> int:
        """Return the same fold for a clip and for all that was made from it."""
        return zlib.crc32(_recording_of(self.sample).encode()) % folds


def examples_in(runs: Iterable[RunFolder]) -> list[Example]:
    """Return an example for each panel's reading of each clip that the verdict model would decide.

    A reader or a synthetic voice sometimes really slips. Those clips are left out, with all that was made
    from them. The changes that good speech makes are counted first, since the evidence includes their rarity.
    """
    heard = [one for run in runs for one in _readings_in(run)]
    slips = {
        _recording_of(one) for one, panel, reading in heard if panel == "turbo" and _is_a_slip(one, reading)
    }
    write_usual_edits(
        reading.phonemes
        for sample, panel, reading in heard
        if panel == "small" and not sample.extra["fault"]
        if sample.extra["set"] != "learners" and _recording_of(sample) not in slips
    )
    examples = []
    for sample, panel, reading in heard:
        is_too_short = (
            sample.extra["fault"] == "other language" and len(reading.words) < FEWEST_WORDS_FOR_LANGUAGE
        )
        if _recording_of(sample) not in slips and not is_too_short:
            table, is_garbled = evidence_table(reading), sample.extra["label"] != GOOD
            target, near = _masks(sample, table)
            examples.append(Example(sample, panel, table, is_garbled, target & is_garbled, near & is_garbled))
    return examples


def _recording_of(sample: Sample) -> str:
    return sample.extra.get("original", sample.id).rpartition("-")[0]


def _readings_in(run: RunFolder) -> Iterator[tuple[Sample, str, Reading]]:
    for key, record in run.judges().items():
        readings = stored_readings(run, key)
        for sample in run.samples():
            reading = readings.get(sample.id)
            if reading and reading.words and reading.forced and not plain_fault(sample, reading):
                yield sample, record.judge.panel.name, reading


def _is_a_slip(sample: Sample, reading: Reading) -> bool:
    """Tell whether Whisper and the head both find a word of an untouched clip wrong or missing."""
    if sample.extra["set"] in CHECKED_BY_PEOPLE or sample.extra["fault"] or not reading.phonemes.words:
        return False
    return any(
        word.scores and not word.guessed and word.scores.misfit_nats > SLIP_NATS
        for difference in reading.forced.differences
        for word in reading.phonemes.words[difference.first : difference.first + difference.count]
    )


def _masks(sample: Sample, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an example's `target` and `near`."""
    kind, places = FAULT_KINDS.get(sample.extra["fault"]), np.arange(len(table))
    at, near = np.ones((2, len(places)), dtype=bool)
    scores = sample.extra.get("word_scores", "").split()
    if word := sample.extra.get("word"):
        distance = abs(places - min(2 * int(word) + (kind not in GAP_KINDS), places[-1]))
        # Of two copies of a word, either may be taken for the added or the lost one.
        at = distance <= (2 if kind in (FaultKind.REPEAT, FaultKind.LOST) else 1)
        near = (distance <= NEAR_PLACES) | (sample.extra["fault"] == "end not written")
    elif len(scores) == len(table) // 2:
        at = np.isin(places, [2 * index + 1 for index, score in enumerate(scores) if int(score) <= LOW_SCORE])
    if kind in (FaultKind.CHANGED, FaultKind.UNCLEAR):
        kind = _kind_of_change(kind, table[at])
    return np.outer(at, [kind in (None, other) for other in KINDS]), near


def _kind_of_change(made: FaultKind, evidence: np.ndarray) -> FaultKind:
    """Go by what the forced Whisper hears: the word itself is only unclear, and other words are a change."""
    words = evidence[evidence[:, COLUMNS.index("is_word")] > 0]
    if is_recognised(words).all():
        return FaultKind.UNCLEAR
    return made if words[:, COLUMNS.index("non_word")].any() else FaultKind.CHANGED
