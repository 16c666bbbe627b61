"""Compare the waveforms of two clips, or of two runs sample by sample."""

import os
from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalkit.audio.waveform import Waveform, read_waveform
from evalkit.errors import InputError
from evalkit.options import DIFF_LIMITS, MAX_ERRORS, DiffLimits
from evalkit.records import Sample
from evalkit.reporting.findings import TEXT_WIDTH
from evalkit.reporting.terminal.layout import lines_as_html, lines_as_text, paragraph
from evalkit.spelling import takes
from evalkit.store.run_folder import RunFolder
from evalkit.waveforms.diff.comparison import compare
from evalkit.waveforms.diff.difference import Difference, Kind
from evalkit.waveforms.diff.terminal import diff_data, diff_lines, run_diff_lines
from evalkit.wording import count_of
from evalkit.workflows.planned import check_collected

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.text import Text

__all__ = ["AudioDiff", "Kind", "Pair", "RunDiff", "diff", "diff_samples"]

DEFAULT_LIMITS = DiffLimits()


class _Shown:
    """Prints as its summary, and shows at a prompt or in a notebook as the command's output."""

    def __str__(self: Any) -> str:
        return str(self.summary)

    def __repr__(self: Any) -> str:
        return lines_as_text(lines_of(self, TEXT_WIDTH))

    def _repr_html_(self: Any) -> str:
        return lines_as_html(lines_of(self, TEXT_WIDTH))


@dataclass(frozen=True, repr=False)
class AudioDiff(_Shown, Difference):
    """How clip B differs from clip A."""

    def plot(self) -> "Figure":
        """The two waveforms, and the lag over time."""
        from evalkit.waveforms.diff.plot import plot_difference

        return plot_difference(self)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return diff_data(self)


@dataclass(frozen=True)
class Pair:
    """A sample of each run, by id, and their difference."""

    a: str | None
    b: str | None
    """None when that run has no such sample."""
    case: str | None
    seed: int | None
    diff: AudioDiff | None
    problem: str | None = None
    """Why there is no `diff`."""

    @property
    def passed(self) -> bool:
        return self.diff is not None and self.diff.passed

    @property
    def summary(self) -> str:
        return self.diff.summary if self.diff else self.problem or ""


@dataclass(frozen=True, repr=False)
class RunDiff(_Shown):
    """Two runs, pair by pair. A sample that could not be compared is a pair that did not pass."""

    a: str
    b: str
    pairs: tuple[Pair, ...]
    warnings: tuple[str, ...] = ()
    """What either run lacks of its plan."""

    @property
    def passed(self) -> bool:
        return all(pair.passed for pair in self.pairs)

    @property
    def counts(self) -> dict[str, int]:
        """How many pairs are of each kind, or `not compared`: the commonest first."""
        kinds = Counter(str(pair.diff.kind) if pair.diff else "not compared" for pair in self.pairs)
        return dict(kinds.most_common())

    @property
    def summary(self) -> str:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in self.counts.items())
        passed = sum(pair.passed for pair in self.pairs)
        return f"{passed:,} of {count_of(len(self.pairs), 'pair')} passed: {kinds}."

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        pairs = [
            vars(pair) | {"passed": pair.passed, "diff": pair.diff and pair.diff.to_dict()}
            for pair in self.pairs
        ]
        heading = {"passed": self.passed, "summary": self.summary, "counts": self.counts}
        return heading | {"a": self.a, "b": self.b, "pairs": pairs, "warnings": list(self.warnings)}


@takes(*DIFF_LIMITS)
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
) -> AudioDiff | RunDiff:
    """Compare B with the reference A, as `evalkit diff` does.

    Both are runs (a folder or a `Report`), or both are clips: a path, a file's bytes, an array with its
    `rate`, or `(samples, rate)`.
    """
    limits = DiffLimits(max_relative_l2, min_cosine, max_slips, max_length_delta, identical)
    run_a, run_b = _as_run(a), _as_run(b)
    if run_a and run_b:
        return _diff_runs(run_a, run_b, limits)
    if run := run_a or run_b:
        raise InputError(
            f"{run.path} is a run and the other side is not. Give two run folders, or two clips."
        )
    return _diff_waveforms(_clip(a, rate), _clip(b, rate), limits)


def diff_samples(
    run_a: RunFolder,
    sample_a: Sample,
    run_b: RunFolder,
    sample_b: Sample,
    limits: DiffLimits = DEFAULT_LIMITS,
) -> AudioDiff:
    """Compare two stored samples, and match the slips to their recorded seams."""
    return _diff_waveforms(_stored(run_a, sample_a), _stored(run_b, sample_b), limits)


def lines_of(found: AudioDiff | RunDiff, width: int) -> list["Text"]:
    """What `evalkit diff` prints."""
    if isinstance(found, AudioDiff):
        return diff_lines(found, width)
    failed = [(pair.a or pair.b or "", pair.summary) for pair in found.pairs if not pair.passed]
    warned = [line for warning in found.warnings for line in paragraph("Warning", warning, width)]
    return [*run_diff_lines(found.summary, failed, width), *warned]


def _diff_waveforms(a: Waveform, b: Waveform, limits: DiffLimits) -> AudioDiff:
    if not len(a.frames) and not len(b.frames):
        raise InputError("Both clips are empty, so there is nothing to compare. Check what produced them.")
    return AudioDiff(**vars(compare(a, b, limits)))


def _as_run(source: Any) -> RunFolder | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "path", None)
    return RunFolder.open(Path(path)) if path is not None and Path(path).is_dir() else None


def _clip(source: Any, rate: int | None) -> Waveform:
    """A file that lies in a run folder brings its recorded seams."""
    waveform = read_waveform(source, rate)
    if waveform.path and RunFolder.exists(folder := Path(waveform.path).resolve().parent.parent):
        name = Path(waveform.path).resolve().relative_to(folder).as_posix()
        with suppress(InputError):
            chunks = {sample.audio: sample.chunk_samples for sample in RunFolder.open(folder).samples()}
            return replace(waveform, chunk_samples=chunks.get(name, ()))
    return waveform


def _stored(run: RunFolder, sample: Sample) -> Waveform:
    return replace(read_waveform(run.audio_path(sample)), chunk_samples=sample.chunk_samples)


def _diff_runs(run_a: RunFolder, run_b: RunFolder, limits: DiffLimits) -> RunDiff:
    ours, theirs = _by_key(run_a), _by_key(run_b)
    if not ours.keys() & theirs.keys():
        raise InputError(
            f"No sample of {run_a.path} has the case and seed of one in {run_b.path}. "
            "Collect both from the same suite with the same --seed."
        )
    couples = [couple for key in ours | theirs for couple in zip_longest(ours[key], theirs[key])]
    pairs = tuple(_pair(run_a, a, run_b, b, limits) for a, b in couples)
    found = {run.path: check_collected(run, MAX_ERRORS.default) for run in (run_a, run_b)}
    warnings = tuple(
        f"{path} is incomplete: {one.finding}." for path, one in found.items() if not one.complete
    )
    return RunDiff(str(run_a.path), str(run_b.path), pairs, warnings)


def _by_key(run: RunFolder) -> defaultdict[Hashable, list[Sample]]:
    """Without a seed the repeat's number stands in for it, and without a case the id."""
    keyed = defaultdict[Hashable, list[Sample]](list)
    for sample in run.samples():
        draw = ("repeat", sample.repeat) if sample.seed is None else sample.seed
        keyed[sample.id if sample.case is None else (sample.case, draw)].append(sample)
    return keyed


def _pair(run_a: RunFolder, a: Sample | None, run_b: RunFolder, b: Sample | None, limits: DiffLimits) -> Pair:
    known = next(filter(None, (a, b)))
    pair = Pair(a.id if a else None, b.id if b else None, known.case, known.seed, None)
    if a is None or b is None:
        return replace(pair, problem=f"Only {'A' if a else 'B'} has this sample.")
    for name, sample in (("A", a), ("B", b)):
        if cause := sample.error or (sample.audio is None and (sample.talker_fault or "none was recorded")):
            return replace(pair, problem=f"{name} has no audio to compare: {cause}")
    try:
        return replace(pair, diff=diff_samples(run_a, a, run_b, b, limits))
    except InputError as error:
        return replace(pair, problem=str(error))
