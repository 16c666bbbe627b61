"""Which of the stored samples should be alike, and how alike they are."""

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
KEPT_PAIRS = 10
Couple = tuple[RunFolder, Sample, RunFolder, Sample]


@dataclass(frozen=True)
class Mismatch:
    """Two samples that are not equal, by id."""

    a: str
    b: str
    seed: int | None
    relative_l2: float | None
    """None for different renditions."""


@dataclass(frozen=True)
class Agreement:
    """How many pairs of samples are identical, the same rendition with other values, or different."""

    identical: int
    same_take: int
    different: int
    relative_l2: float | None
    """The worst among the pairs in `same_take`."""
    leading: int
    """How many pairs, in send order, come before the first different one."""
    mismatches: tuple[Mismatch, ...] = field(default=(), compare=False)
    """The first few."""


@dataclass(frozen=True)
class SharedFailures:
    """The positions, from 0, at which two judged runs failed. Errors on either side are left out."""

    on: VerdictRate
    positions: int
    before: tuple[int, ...]
    after: tuple[int, ...]
    shared: tuple[int, ...]
    by_chance: float
    """How many they would share if their failures fell anywhere."""


def repeats_in(runs: Iterable[RunFolder]) -> list[Couple]:
    """Each sample, with the first of its run that had the same request."""
    couples = []
    for run in runs:
        first: dict[str, Sample] = {}
        for sample in _answers(run):
            if (
                earlier := first.setdefault(json.dumps(sample.request, sort_keys=True), sample)
            ) is not sample:
                couples.append((run, earlier, run, sample))
    return couples


def reseeds_in(run: RunFolder) -> list[Couple]:
    """Some samples, each with the first of its case, which had another seed."""
    first: dict[str | None, Sample] = {}
    couples: dict[tuple[str | None, int | None], Couple] = {}
    for sample in _answers(run):
        if (earlier := first.setdefault(sample.case, sample)).seed != sample.seed:
            couples.setdefault((sample.case, sample.seed), (run, earlier, run, sample))
    return list(couples.values())[:MAX_RESEEDS]


def across(before: RunFolder, after: RunFolder) -> list[Couple]:
    """The samples that two runs of the same requests have at the same position."""
    pairs = by_position(before, after)
    if fields := differing_fields(pairs):
        raise InputError(
            f"The requests of {before.path} and {after.path} differ in {', '.join(sorted(fields))}. "
            "Collect both with the same options, or compare them with evalkit parity."
        )
    return [(before, a, after, b) for a, b in pairs if not (a.error or b.error)]


def agreement(couples: Sequence[Couple]) -> Agreement | None:
    """Count how the pairs agree, or return None if none can be compared.

    A pair with no audio, or with a file that cannot be read, is skipped. One with a single clip is different.
    """
    compared = []
    for run_a, a, run_b, b in couples:
        if a.audio or b.audio:
            with suppress(InputError):
                compared.append((a, b, _error(run_a, a, run_b, b)))
    errors = [error for _, _, error in compared]
    if not errors:
        return None
    noise = [error for error in errors if error is not None and error < math.inf]
    mismatches = [
        Mismatch(a.id, b.id, b.seed, error if error < math.inf else None)
        for a, b, error in compared
        if error is not None
    ]
    return Agreement(
        identical=errors.count(None),
        same_take=len(noise),
        different=errors.count(math.inf),
        relative_l2=max(noise, default=None),
        leading=[*errors, math.inf].index(math.inf),
        mismatches=tuple(mismatches[:KEPT_PAIRS]),
    )


def shared_failures(
    before: RunFolder, after: RunFolder, on: VerdictRate | None
) -> tuple[SharedFailures | None, list[str]]:
    """From the stored readings, with what a reader should know about them."""
    if unjudged := [run for run in (before, after) if not run.panels()]:
        commands = [*(("judge", run.path) for run in unjudged), ("determinism", before.path, after.path)]
        lines = [shlex.join(["evalkit", *map(str, words)]) for words in commands]
        return None, [COMMAND.join(["For the failing indices, both runs must be judged:", *lines])]
    from evalkit.workflows.judge.results import load_results  # Slow to import, and often not needed.

    ours, theirs = load_results(before.path), load_results(after.path)
    rate = on or ("garbled" if ours.panel.default_rate == theirs.panel.default_rate == "garbled" else "wrong")
    judged = [
        pair
        for pair in zip(ours.results, theirs.results, strict=False)
        if all(result.judgement.verdict is not Verdict.ERROR for result in pair)
    ]
    first, second = (
        tuple(pair[0].sample.order for pair in judged if pair[side].judgement.verdict.counts_as(rate))
        for side in (0, 1)
    )
    shared = tuple(sorted({*first} & {*second}))
    by_chance = len(first) * len(second) / max(len(judged), 1)
    alike = (ours.panel.key, ours.panel.calibration) == (theirs.panel.key, theirs.panel.calibration)
    notes = [] if alike else ["The two runs were judged differently, which alone can change their failures."]
    return SharedFailures(rate, len(judged), first, second, shared, by_chance), notes


def _answers(run: RunFolder) -> list[Sample]:
    return [sample for sample in run.samples() if sample.request is not None and not sample.error]


def _error(run_a: RunFolder, a: Sample, run_b: RunFolder, b: Sample) -> float | None:
    """The relative L2: None for equal samples, and infinity for different renditions."""
    if not (a.audio and b.audio):
        return math.inf
    found = diff_samples(run_a, a, run_b, b)
    if found.identical:
        return None
    return (found.aligned.relative_l2 or 0.0) if a.text == b.text and is_same_take(found) else math.inf
