"""Pair the stored samples that should be equal, and measure how well they agree."""

import json
import math
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from evalkit.errors import InputError
from evalkit.records import Sample, Verdict, VerdictRate
from evalkit.reporting.findings import COMMAND
from evalkit.store.run_folder import RunFolder
from evalkit.waveforms.diff.check import diff_samples
from evalkit.waveforms.runs import by_position, differing_fields, is_same_take

MAX_RESEEDS = 12
MAX_MISMATCHES = 10
SamplePair = tuple[RunFolder, Sample, RunFolder, Sample]


@dataclass(frozen=True)
class Mismatch:
    """Two samples that are not equal, by id."""

    a: str
    b: str
    seed: int | None
    relative_l2: float | None
    """The distance between the two clips, or None if they are different renditions."""


@dataclass(frozen=True)
class Agreement:
    """How many pairs of samples are identical, the same rendition with other values, or different."""

    identical: int
    same_take: int
    different: int
    relative_l2: float | None
    """The largest distance among the pairs in `same_take`."""
    leading: int
    """How many pairs, in send order, come before the first different one."""
    mismatches: tuple[Mismatch, ...] = field(default=(), compare=False)
    """The first `MAX_MISMATCHES` pairs that are not identical."""

    @property
    def changed(self) -> int:
        """The number of pairs that are not identical."""
        return self.same_take + self.different


@dataclass(frozen=True)
class SharedFailures:
    """The positions, from 0, at which two judged runs failed. Errors on either side are left out."""

    on: VerdictRate
    positions: int
    before: tuple[int, ...]
    after: tuple[int, ...]
    shared: tuple[int, ...]
    by_chance: float
    """How many positions they would share on average if their failures fell at random."""


def repeats_in(runs: Iterable[RunFolder]) -> list[SamplePair]:
    """Pair each sample with the first of its run that had the same request."""
    pairs = []
    for run in runs:
        first: dict[str, Sample] = {}
        for sample in _replies(run):
            earlier = first.setdefault(json.dumps(sample.request, sort_keys=True), sample)
            if earlier is not sample:
                pairs.append((run, earlier, run, sample))
    return pairs


def reseeds_in(run: RunFolder) -> list[SamplePair]:
    """Pair up to `MAX_RESEEDS` samples with the first of their case, which had another seed."""
    first: dict[str | None, Sample] = {}
    pairs: dict[tuple[str | None, int | None], SamplePair] = {}
    for sample in _replies(run):
        if (earlier := first.setdefault(sample.case, sample)).seed != sample.seed:
            pairs.setdefault((sample.case, sample.seed), (run, earlier, run, sample))
    return list(pairs.values())[:MAX_RESEEDS]


def across(before: RunFolder, after: RunFolder) -> list[SamplePair]:
    """Pair the samples at the same position in two runs of the same requests."""
    pairs = by_position(before, after)
    if fields := differing_fields(pairs):
        raise InputError(
            f"The requests of {before.path} and {after.path} differ in {', '.join(sorted(fields))}. "
            "Collect both with the same options, or compare them with evalkit parity."
        )
    return [(before, a, after, b) for a, b in pairs if not (a.error or b.error)]


def agreement(pairs: Sequence[SamplePair]) -> Agreement | None:
    """Count how the pairs agree, or return None if none can be compared.

    A pair with no audio, or with a file that cannot be read, is skipped. One with a single clip is different.
    """
    compared = []
    for run_a, a, run_b, b in pairs:
        if a.audio or b.audio:
            with suppress(InputError):
                compared.append((a, b, _distance(run_a, a, run_b, b)))
    distances = [distance for _, _, distance in compared]
    if not distances:
        return None
    noise = [distance for distance in distances if distance is not None and distance < math.inf]
    mismatches = [
        Mismatch(a.id, b.id, b.seed, distance if distance < math.inf else None)
        for a, b, distance in compared
        if distance is not None
    ]
    return Agreement(
        identical=distances.count(None),
        same_take=len(noise),
        different=distances.count(math.inf),
        relative_l2=max(noise, default=None),
        leading=[*distances, math.inf].index(math.inf),
        mismatches=tuple(mismatches[:MAX_MISMATCHES]),
    )


def shared_failures(
    before: RunFolder, after: RunFolder, on: VerdictRate | None
) -> tuple[SharedFailures | None, list[str]]:
    """Find the positions at which two judged runs both failed, and return notes for the user with them."""
    if unjudged := [run for run in (before, after) if not run.judges()]:
        commands = [*(("judge", run.path) for run in unjudged), ("determinism", before.path, after.path)]
        lines = [shlex.join(["evalkit", *map(str, words)]) for words in commands]
        return None, [COMMAND.join(["For the failing indices, both runs must be judged:", *lines])]
    from evalkit.workflows.judge.results import load_results  # Slow to import, and often not needed.

    run_a, run_b = load_results(before.path), load_results(after.path)
    rate = on or ("garbled" if run_a.panel.default_rate == run_b.panel.default_rate == "garbled" else "wrong")
    judged = [
        pair
        for pair in zip(run_a.results, run_b.results, strict=False)
        if all(result.judgement.verdict is not Verdict.ERROR for result in pair)
    ]
    first, second = (
        tuple(pair[0].sample.order for pair in judged if pair[side].judgement.verdict.counts_as(rate))
        for side in (0, 1)
    )
    shared = tuple(sorted({*first} & {*second}))
    by_chance = len(first) * len(second) / max(len(judged), 1)
    notes = []
    if run_a.panel.judged_by != run_b.panel.judged_by:
        notes.append("The two runs were judged differently, which alone can change their failures.")
    return SharedFailures(rate, len(judged), first, second, shared, by_chance), notes


def _replies(run: RunFolder) -> list[Sample]:
    return [sample for sample in run.samples() if sample.request is not None and not sample.error]


def _distance(run_a: RunFolder, a: Sample, run_b: RunFolder, b: Sample) -> float | None:
    """Return the relative L2 distance: None for equal samples, and infinity for different renditions."""
    if not (a.audio and b.audio):
        return math.inf
    diff = diff_samples(run_a, a, run_b, b)
    if diff.identical:
        return None
    return (diff.aligned.relative_l2 or 0.0) if a.text == b.text and is_same_take(diff) else math.inf
