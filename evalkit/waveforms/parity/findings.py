"""Name the difference between two runs of the same requests, from their audio and their records alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from evalkit.gates import Gate, Gated, gate_from_reasons
from evalkit.reporting.document import Blocks, Details, Document, Fact, Section, listing
from evalkit.reporting.findings import gate_fact, note_blocks
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.render import Printable
from evalkit.stats.gates.completeness import Completeness
from evalkit.store.run_folder import RunFolder
from evalkit.waveforms.diff.check import Pair, RunDiff, first_facts
from evalkit.waveforms.diff.difference import AudioDiff, Kind, figure
from evalkit.waveforms.runs import NOISE_MARGIN, by_position, differing_fields, is_same_take, order_notes
from evalkit.waveforms.speechless import NO_AUDIO, NO_SPEECH, UNREADABLE, Speechless, speechless_in
from evalkit.wording import NOTHING, count_of

Outcome = Literal["clean", "fault", "inconclusive", "waiting"]
DiffRuns = Callable[[RunFolder, RunFolder], RunDiff]
"""`diff_runs`, with the limits that the user has set."""

GATE = "same speech on both sides"
DIFFERENT_TAKES = "different takes"
NOT_COMPARED = "not compared"
DISTORTION = "distortion"
CLEAN = ("identical", "close")
INCONCLUSIVE = (DIFFERENT_TAKES, NOT_COMPARED)
SHOWN_PAIRS = 4
FIGURES = ("relative L2", "cosine", "length", "slips")
TITLES = {
    "endpoints": "B against A",
    "stream": "Streamed (B) against whole (A)",
    "batch": "In a batch (B) against alone (A)",
}
TAKES_ADVICE = (
    "The sides are separate renditions, which neither shows nor rules out a fault. If the audio depends on "
    "the order of requests (evalkit determinism checks this), "
    "collect each side on a freshly started server, with --side."
)


@dataclass(frozen=True)
class Check:
    """Two runs of the same requests. A is the reference."""

    name: str
    """What sets B apart: `stream`, `batch`, or else `endpoints`."""
    diff: RunDiff
    findings: tuple[str, ...]
    """The name of what each of `diff.pairs` shows."""
    evidence: tuple[str, ...]
    """A sentence for each of those findings."""
    notes: tuple[str, ...]

    @property
    def completeness(self) -> Completeness:
        return self.diff.completeness

    @property
    def faults(self) -> list[str]:
        return [finding for finding in self.findings if finding not in CLEAN + INCONCLUSIVE]

    def describe(self) -> Blocks:
        counts = ", ".join(f"{count:,} {name}" for name, count in Counter(self.findings).most_common())
        return [
            Fact("Check", f"{TITLES[self.name]}: {counts}"),
            *first_facts("Fault", self._lines(self.faults), SHOWN_PAIRS, "bad"),
            *first_facts("Skipped", self._lines([NOT_COMPARED]), SHOWN_PAIRS),
            *note_blocks(self.notes),
        ]

    def _lines(self, findings: Sequence[str]) -> list[str]:
        pairs = zip(self.findings, self.diff.pairs, self.evidence, strict=True)
        return [f"{pair.name}: {sentence}" for finding, pair, sentence in pairs if finding in findings]


@dataclass(frozen=True, repr=False)
class Parity(Printable, Gated):
    """What `parity` found. With one side yet to be collected, it has no checks."""

    checks: tuple[Check, ...]
    runs: tuple[Path, ...]
    completeness: Completeness
    """The completeness of the least complete check, or of the only side that was collected."""
    require: bool = False
    """Whether different takes fail, rather than leave the result undecided."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        gate = gate_from_reasons(
            GATE,
            faults=[self._share(self.diagnoses)] if self.diagnoses else [],
            missing=self.completeness.reasons or ["only one side is collected"] * (not self.checks),
            inconclusive=[self._share([DIFFERENT_TAKES])] if self._count([DIFFERENT_TAKES]) else [],
            require=self.require,
        )
        return (gate,)

    @property
    def diagnoses(self) -> tuple[str, ...]:
        """The faults by name, the commonest first."""
        counts = Counter(fault for check in self.checks for fault in check.faults)
        return tuple(name for name, _ in counts.most_common())

    @property
    def outcome(self) -> Outcome:
        if self.diagnoses:
            return "fault"
        if not self.completeness.complete or self._count([DIFFERENT_TAKES]):
            return "inconclusive"
        return "clean" if self.checks else "waiting"

    @property
    def diff(self) -> RunDiff:
        """The pairs of every check. With two checks, each id starts with its run's name."""
        if len(self.checks) == 1:
            return self.checks[0].diff
        diffs = [check.diff for check in self.checks]
        pairs = tuple(
            replace(pair, a=f"{Path(diff.a).name}/{pair.a}", b=f"{Path(diff.b).name}/{pair.b}")
            for diff in diffs
            for pair in diff.pairs
        )
        a, b = ", ".join(diff.a for diff in diffs), ", ".join(diff.b for diff in diffs)
        return RunDiff(a, b, pairs, self.completeness)

    @property
    def summary(self) -> str:
        match self.outcome:
            case "waiting":
                return "One side is collected. Restart the server, and repeat this with the other --side."
            case "fault":
                return f"The two sides differ by a fault: {self.gates[0].reason}."
            case "inconclusive":
                return f"It is undecided whether the two sides give the same speech: {self.gates[0].reason}."
        alike = "within the limits" if self._count(["close"]) else "identical"
        lost = self._count([NOT_COMPARED])
        but = f" except {lost:,} that could not be compared" if lost else ""
        return f"The two sides give the same speech: {self._all_pairs}, all {alike}{but}."

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        checks = []
        for check in self.checks:
            pairs = zip(check.findings, check.diff.to_dict()["pairs"], strict=True)
            sides = {"name": check.name, "a": check.diff.a, "b": check.diff.b, "notes": list(check.notes)}
            checks.append(sides | {"pairs": [{"finding": finding, **pair} for finding, pair in pairs]})
        heading: dict[str, Any] = {"conclusion": self.summary, "summary": self.summary}
        heading |= {"outcome": self.outcome, "passed": self.passed}
        heading |= {"gates": to_data(self.gates), "completeness": to_data(self.completeness)}
        return heading | {"diagnoses": list(self.diagnoses), "runs": [*map(str, self.runs)], "checks": checks}

    def document(self) -> Document:
        blocks: Blocks = [*map(gate_fact, self.gates)]
        if self.diagnoses:
            blocks += [Fact("Warning", warning, "bad") for warning in self.completeness.warnings]
        for check in self.checks:
            blocks += check.describe()
        if self._count([DIFFERENT_TAKES]):
            blocks.append(Fact("Note", TAKES_ADVICE))
        blocks += [Fact("Run", str(path), wrap=False) for path in self.runs]
        return Document(self.summary, [*blocks, Details([self._unclean_pairs()])])

    def _count(self, names: Sequence[str]) -> int:
        return sum(finding in names for check in self.checks for finding in check.findings)

    @property
    def _all_pairs(self) -> str:
        return count_of(sum(len(check.findings) for check in self.checks), "pair")

    def _share(self, names: Sequence[str]) -> str:
        return f"{' and '.join(names)}, in {self._count(names):,} of {self._all_pairs}"

    def _unclean_pairs(self) -> Section:
        named = (name for check in self.checks for name in check.findings)
        pairs = sorted(zip(named, self.diff.pairs, strict=True), key=lambda one: one[0] in INCONCLUSIVE)
        rows = [
            [pair.b or pair.a or "", name, *_figures(pair.diff)] for name, pair in pairs if name not in CLEAN
        ]
        return listing("Pairs that are not clean", ["sample", "finding", *FIGURES], rows)


def _figures(diff: AudioDiff | None) -> list[str]:
    """Return the cells under `FIGURES`: the errors after alignment, and the length in samples."""
    if diff is None:
        return [NOTHING] * len(FIGURES)
    errors = map(figure, (diff.aligned.relative_l2, diff.aligned.cosine))
    return [*errors, f"{diff.length_delta:+,}", str(len(diff.slips))]


def compare_runs(a: RunFolder, b: RunFolder, diff_of: DiffRuns) -> Check:
    """Compare two runs. The reference is the side sent alone, or else the one not streamed, or else `a`."""
    a, b = sorted((a, b), key=_send_mode)
    (batched_a, streamed_a), (batched_b, streamed_b) = _send_mode(a), _send_mode(b)
    name = "batch" if batched_a != batched_b else "stream" if streamed_a != streamed_b else "endpoints"
    samples = by_position(a, b)
    # Since the two sequences are the same, pairing by case and seed pairs by position.
    diff = diff_of(a, b)
    other_words = {ours.id for ours, theirs in samples if ours.text != theirs.text}
    speechless_a, speechless_b = speechless_in(a), speechless_in(b)
    findings, evidence = [], []
    for pair in diff.pairs:
        finding = _finding(pair, name, pair.a in other_words)
        fault = _lack_of_speech(speechless_a.get(pair.a or ""), speechless_b.get(pair.b or ""))
        finding, sentence = fault if fault and finding != "incomparable" else (finding, pair.summary)
        findings.append(finding)
        evidence.append(sentence)
    notes = []
    if DIFFERENT_TAKES in findings:
        # When each request gives a new rendition, a pair that is merely similar proves nothing.
        findings = [DIFFERENT_TAKES if finding == DISTORTION else finding for finding in findings]
        notes += [note for run in (a, b) for note in order_notes(run, run.samples())]
    if fields := differing_fields(samples) - {"model", "stream", "stream_format"}:
        notes.append(f"The two sides' requests also differ in {', '.join(sorted(fields))}.")
    if name == "batch" and len({len(sample.text or "") for sample, _ in samples}) == 1:
        notes.append(
            "The texts are all of one length, so the batch needed little padding. Use the seams suite."
        )
    return Check(name, diff, tuple(findings), tuple(evidence), tuple(notes))


def _lack_of_speech(a: Speechless | None, b: Speechless | None) -> tuple[str, str] | None:
    """Return the finding and a sentence for it, if the talker gave no speech on either side."""
    sides = {name: one for name, one in (("A", a), ("B", b)) if one and one.finding != UNREADABLE}
    if not sides:
        return None
    finding = NO_AUDIO if any(one.finding == NO_AUDIO for one in sides.values()) else NO_SPEECH
    return finding, " ".join(f"{name} has {one.finding} ({one.cause})." for name, one in sides.items())


def with_controls(check: Check, controls: Sequence[RunDiff]) -> Check:
    """Separate noise from a fault, given how much each side differs from itself when sent again."""
    compared = [pair.diff for control in controls for pair in control.pairs if pair.diff is not None]
    repeats = [diff for diff in compared if is_same_take(diff)]
    if not repeats:
        return check
    noise = NOISE_MARGIN * max(diff.aligned.relative_l2 or 0.0 for diff in repeats)

    def explained(finding: str, diff: AudioDiff | None) -> str:
        if finding != DISTORTION or diff is None:
            return finding
        if noise and (diff.aligned.relative_l2 or 0.0) <= noise:
            return "run-to-run noise"
        return "batch leak" if check.name == "batch" else DISTORTION

    findings = map(explained, check.findings, (pair.diff for pair in check.diff.pairs))
    return replace(check, findings=tuple(findings))


def _send_mode(run: RunFolder) -> tuple[bool, bool]:
    """Return whether the run was batched, and whether it was streamed."""
    settings = run.meta.settings
    return settings.get("concurrency", 1) > 1, bool(settings.get("stream"))


def _finding(pair: Pair, check: str, has_other_words: bool) -> str:
    diff = pair.diff
    if diff is None or diff.silent:
        return NOT_COMPARED
    if diff.passed:
        return "identical" if diff.identical else "close"
    if diff.kind is Kind.INCOMPARABLE and diff.max_abs_error is None:  # Unequal formats, or NaN.
        return "incomparable"
    if has_other_words or not is_same_take(diff):
        return DIFFERENT_TAKES
    shift = _shift(diff)
    return DISTORTION if shift is None else "batch leak" if check == "batch" else shift


def _shift(diff: AudioDiff) -> str | None:
    """Name the shift that exceeds the limits. In distorted audio, only a slip at a seam is trusted."""
    lengths = (diff.length_delta, diff.head_surplus, diff.tail_surplus)
    slipped = len(diff.slips) > diff.limits.max_slips
    if not slipped and max(map(abs, lengths)) <= diff.limits.max_length_delta:
        return None
    if at_seams := [slip.samples for slip in diff.slips if slip.seam is not None]:
        return "seam surplus" if max(at_seams, key=abs) > 0 else "seam loss"
    if diff.kind is Kind.DISTORTED:
        return None
    return "slip" if slipped else "length"
