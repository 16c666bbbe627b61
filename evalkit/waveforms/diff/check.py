"""Compare the waveforms of two clips, or of two runs sample by sample."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap, zip_longest
from pathlib import Path
from typing import Any

from evalkit.audio.waveform import Waveform, read_waveform
from evalkit.errors import InputError, Mention
from evalkit.gates import Gate, Gated, Status, conclude, gate_from_reasons
from evalkit.options import DIFF_LIMITS, MAX_ERRORS, DiffLimits, Gating
from evalkit.records import Sample
from evalkit.reporting.document import Block, Blocks, Details, Document, Fact, Section, Table, Tone
from evalkit.reporting.findings import gate_fact
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.render import Printable
from evalkit.spelling import takes
from evalkit.stats.gates.completeness import NO_CASE, Completeness, check_samples
from evalkit.store.run_folder import RunFolder
from evalkit.waveforms.diff.comparison import compare
from evalkit.waveforms.diff.difference import SAME_AUDIO, AudioDiff
from evalkit.wording import count_of
from evalkit.workers import spread, usable_cores
from evalkit.workflows.planned import check_collected, planned_samples

DEFAULT_LIMITS = DiffLimits()
SHOWN_PAIRS = 10
PAIRS_PER_WORKER = 200
"""Starting a worker process takes about as long as comparing half as many pairs."""
MAX_WORKERS = 4
"""More would wait for the process that reads the clips."""
LONGEST_SHARED_S = 60
"""A longer pair is compared as it is read, so that only one is in memory."""


@dataclass(frozen=True)
class Pair(Gated):
    """A sample of each run, by id, and their difference."""

    a: str | None
    b: str | None
    """None when that run has no such sample."""
    case: str | None
    seed: int | None
    diff: AudioDiff | None
    problem: str | None = None
    """Why there is no `diff`."""
    one_sided: bool = False
    """Whether only one side has audio, though no request failed or is still to be sent. This fails."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        if self.diff is not None:
            return self.diff.gates
        return (Gate(SAME_AUDIO, Status.FAILED if self.one_sided else Status.UNDECIDED, (self.summary,)),)

    @property
    def name(self) -> str:
        return self.a or self.b or ""

    @property
    def status(self) -> Status:
        return conclude(self.gates).status

    @property
    def summary(self) -> str:
        return (self.problem or "") if self.diff is None else self.diff.summary


_ReadPair = tuple[Pair, tuple[Waveform, Waveform] | tuple[()]]
"""A pair with its two waveforms, or with none if nothing is left to compare."""


@dataclass(frozen=True, repr=False)
class RunDiff(Printable, Gated):
    """Two runs, pair by pair. They pass if no pair failed, and enough of the planned pairs were compared."""

    a: str
    b: str
    pairs: tuple[Pair, ...]
    completeness: Completeness
    """How complete the pairs are. A pair with one side is missing, and other undecided pairs are errors."""
    warnings: tuple[str, ...] = ()
    """What either run lacks of its plan."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        failed = sum(pair.status is Status.FAILED for pair in self.pairs)
        faults = [f"{failed:,} of {count_of(len(self.pairs), 'pair')} failed"] if failed else []
        return (gate_from_reasons(SAME_AUDIO, faults=faults, missing=self.completeness.reasons),)

    @property
    def counts(self) -> dict[str, int]:
        """How many pairs are of each kind, or `not compared`: the commonest first."""
        kinds = Counter(
            "not compared" if pair.diff is None or pair.diff.silent else str(pair.diff.kind)
            for pair in self.pairs
        )
        return dict(kinds.most_common())

    @property
    def summary(self) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())
        passed = sum(pair.passed for pair in self.pairs)
        pairs = count_of(len(self.pairs), "pair")
        compared = (
            f"The two runs have the same audio in {passed:,} of {pairs} ({kinds or 'none was collected'})."
        )
        if conclude(self.gates).status is Status.UNDECIDED:
            return f"The comparison is undecided: {self.completeness.finding}. {compared}"
        return compared

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        pairs = [
            vars(pair) | {"passed": pair.passed, "diff": None if pair.diff is None else pair.diff.to_dict()}
            for pair in self.pairs
        ]
        heading: dict[str, Any] = {"conclusion": self.summary, "summary": self.summary}
        heading |= {"passed": self.passed, "gates": to_data(self.gates)}
        heading |= {"counts": self.counts, "completeness": to_data(self.completeness)}
        return heading | {"a": self.a, "b": self.b, "pairs": pairs, "warnings": list(self.warnings)}

    def document(self) -> Document:
        rows = [[pair.status, pair.name, pair.summary] for pair in self.failures_first]
        every_pair = Table(["result", "pair", "difference"], rows, open_rows=SHOWN_PAIRS)
        blocks: Blocks = [
            *map(gate_fact, self.gates),
            Details([Fact("A", self.a), Fact("B", self.b)]),
            *first_facts("Fault", self._lines(Status.FAILED), SHOWN_PAIRS, "bad"),
            *first_facts("Skipped", self._lines(Status.UNDECIDED), SHOWN_PAIRS),
            *(Fact("Warning", warning) for warning in self.warnings),
            Details([Section("Every pair, failures first", [every_pair])]),
        ]
        return Document(self.summary, blocks)

    @property
    def failures_first(self) -> list[Pair]:
        """The pairs that failed, then those that are undecided, then those that passed."""
        return sorted(self.pairs, key=lambda pair: (pair.passed, pair.status is Status.UNDECIDED))

    def _lines(self, status: Status) -> list[str]:
        return [f"{pair.name}: {pair.summary}" for pair in self.pairs if pair.status is status]

    def __str__(self) -> str:
        return self.summary


def first_facts(label: str, lines: Sequence[str], limit: int, tone: Tone = "plain") -> Iterator[Block]:
    """Yield the first few lines under one label, and then count those that only the details list."""
    yield from (Fact(label, line, tone) for line in lines[:limit])
    if rest := lines[limit:]:
        yield Details([], brief=[Fact("", f"and {count_of(len(rest), 'more pair')}")])


@takes(*DIFF_LIMITS, MAX_ERRORS)
def diff(
    a: Any,
    b: Any,
    *,
    rate: int | None = None,
    max_relative_l2: float = DiffLimits.max_relative_l2,
    min_cosine: float = DiffLimits.min_cosine,
    max_slips: int = DiffLimits.max_slips,
    max_length_delta: int = DiffLimits.max_length_delta,
    identical: bool = DiffLimits.identical,
    max_errors: float = Gating.max_errors,
) -> AudioDiff | RunDiff:
    """Compare B with the reference A, as `evalkit diff` does.

    Both are runs (a folder or a `Report`), or both are clips: a path, a file's bytes, an array with its
    `rate`, or `(samples, rate)`. The result is true only if it passed.
    """
    limits = DiffLimits(max_relative_l2, min_cosine, max_slips, max_length_delta, identical)
    run_a, run_b = _as_run(a), _as_run(b)
    if run_a and run_b:
        return diff_runs(run_a, run_b, limits, max_errors)
    if run := run_a or run_b:
        raise InputError(
            f"{run.path} is a run and the other side is not. Give two run folders, or two clips."
        )
    return compare(_read_clip(a, rate), _read_clip(b, rate), limits)


def diff_samples(run_a: RunFolder, sample_a: Sample, run_b: RunFolder, sample_b: Sample) -> AudioDiff:
    """Compare two stored samples, and match the slips to their recorded seams."""
    return compare(_stored_waveform(run_a, sample_a), _stored_waveform(run_b, sample_b), DEFAULT_LIMITS)


def _as_run(source: Any) -> RunFolder | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "path", None)
    return RunFolder.open(Path(path)) if path is not None and Path(path).is_dir() else None


def _read_clip(source: Any, rate: int | None) -> Waveform:
    """Read a clip, with its recorded seams if it is a file in a run folder."""
    waveform = read_waveform(source, rate)
    if waveform.path and RunFolder.exists(folder := Path(waveform.path).resolve().parent.parent):
        name = Path(waveform.path).resolve().relative_to(folder).as_posix()
        with suppress(InputError):
            chunks = {sample.audio: sample.chunk_samples for sample in RunFolder.open(folder).samples()}
            return replace(waveform, chunk_samples=chunks.get(name, ()))
    return waveform


def _stored_waveform(run: RunFolder, sample: Sample) -> Waveform:
    return replace(read_waveform(run.audio_path(sample)), chunk_samples=sample.chunk_samples)


def diff_runs(run_a: RunFolder, run_b: RunFolder, limits: DiffLimits, max_errors: float) -> RunDiff:
    """Compare the samples that share a case and a seed, and hold the pairs to both runs' plans."""
    samples_a, samples_b = _by_key(run_a), _by_key(run_b)
    if samples_a and samples_b and not samples_a.keys() & samples_b.keys():
        raise InputError(
            f"No sample of {run_a.path} has the case and seed of one in {run_b.path}. Collect both "
            "from the same suite with the same ",
            Mention("seed"),
            ".",
        )
    collected = {run.path: check_collected(run, max_errors) for run in (run_a, run_b)}
    keys = samples_a | samples_b
    couples = [couple for key in keys for couple in zip_longest(samples_a[key], samples_b[key])]

    def read(a: Sample | None, b: Sample | None) -> tuple[_ReadPair, float]:
        if a is None or b is None:
            lacking = run_a if a is None else run_b
            return (_unpartnered(a, b, is_finished=not collected[lacking.path].missing), ()), 0.0
        pair, sides = _read_pair(run_a, a, run_b, b)
        seconds = max((len(side.frames) / side.rate for side in sides), default=0.0)
        if seconds > LONGEST_SHARED_S:
            return (_compared(limits, (pair, sides)), ()), 0.0
        return (pair, sides), seconds

    pairs = list(
        spread(partial(_compared, limits), starmap(read, couples), _workers_for(len(couples)), ahead=2)
    )
    plan = Counter(planned_samples(run_a.meta)) | Counter(planned_samples(run_b.meta))
    warnings = [
        f"{path} is incomplete: {state.finding}." for path, state in collected.items() if not state.complete
    ]
    completeness = _check_pairs(pairs, plan, max_errors)
    return RunDiff(str(run_a.path), str(run_b.path), tuple(pairs), completeness, tuple(warnings))


def _workers_for(pairs: int) -> int:
    """Return how many worker processes are worth starting."""
    workers = min(usable_cores(), pairs // PAIRS_PER_WORKER, MAX_WORKERS)
    return workers if workers > 1 else 0


def _check_pairs(pairs: Sequence[Pair], plan: Counter[str], max_errors: float) -> Completeness:
    with_both_sides = [
        (pair.case, pair.summary if pair.status is Status.UNDECIDED else None)
        for pair in pairs
        if pair.a is not None and pair.b is not None
    ]
    return check_samples(with_both_sides, plan | Counter(pair.case or NO_CASE for pair in pairs), max_errors)


def _by_key(run: RunFolder) -> defaultdict[Hashable, list[Sample]]:
    """Group samples by case and seed. The repeat's number replaces a missing seed, and the id a case."""
    keyed = defaultdict[Hashable, list[Sample]](list)
    for sample in run.samples():
        draw = ("repeat", sample.repeat) if sample.seed is None else sample.seed
        keyed[sample.id if sample.case is None else (sample.case, draw)].append(sample)
    return keyed


def _unpartnered(a: Sample | None, b: Sample | None, *, is_finished: bool) -> Pair:
    """Describe a sample that the other run lacks. Unless that run is finished, it may be yet to come."""
    known = next(filter(None, (a, b)))
    problem = f"Only {'A' if a else 'B'} has this sample."
    return Pair(a.id if a else None, b.id if b else None, known.case, known.seed, None, problem, is_finished)


def _read_pair(run_a: RunFolder, a: Sample, run_b: RunFolder, b: Sample) -> _ReadPair:
    pair = Pair(a.id, b.id, a.case, a.seed, None)
    for name, sample in (("A", a), ("B", b)):
        if sample.error:
            return replace(pair, problem=f"{name} is an error: {sample.error}"), ()
    for name, sample, other in (("A", a, b), ("B", b, a)):
        if sample.audio is None:
            problem = f"{name} has no audio to compare: {sample.talker_fault or 'none was recorded'}"
            return replace(pair, problem=problem, one_sided=other.audio is not None), ()
    try:
        return pair, (_stored_waveform(run_a, a), _stored_waveform(run_b, b))
    except InputError as error:
        return replace(pair, problem=str(error)), ()


def _compared(limits: DiffLimits, read: _ReadPair) -> Pair:
    pair, sides = read
    try:
        return replace(pair, diff=compare(*sides, limits)) if sides else pair
    except InputError as error:
        return replace(pair, problem=str(error))
