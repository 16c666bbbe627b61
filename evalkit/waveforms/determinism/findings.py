"""What determines a talker's audio, concluded from how its samples agree."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from evalkit.gates import Gate, Gated, gate_from_reasons
from evalkit.reporting.document import Details, Document, Fact, Section, listing
from evalkit.reporting.findings import gate_fact, note_blocks
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.render import Printable
from evalkit.stats.gates.completeness import Completeness
from evalkit.waveforms.determinism.evidence import Agreement, SharedFailures
from evalkit.waveforms.runs import NOISE_MARGIN
from evalkit.waveforms.speechless import NO_AUDIO, Speechless
from evalkit.wording import NOTHING, count_of, some_of

FixedBy = Literal[
    "seed", "input", "process", "order", "nothing", "seed or order", "order or nothing", "unknown"
]

GATE = "same audio for a repeated request"
SHOWN_INDICES = 30
SHOWN_SPEECHLESS = 4
NOISE = "run-to-run noise"
SEEDS_IGNORED = "seeds ignored"
SENTENCES: dict[FixedBy, str] = {
    "seed": "depends only on the input and the seed",
    "input": "depends only on the input",
    "process": "is the same within a process, and differs in the next",
    "order": "depends on the order of requests since the start",
    "nothing": "is random: neither the seed nor the order of requests determines it",
    "seed or order": "is determined either by the seed or by the order of requests",
    "order or nothing": "is not determined by the seed: it depends on the order of requests, or is random",
    "unknown": "could not be compared, since no request gave any twice",
}
DIAGNOSES: dict[FixedBy, str] = {
    "process": "audio fixed by process",
    "order": "audio fixed by request order",
    "nothing": "audio fixed by nothing",
    "order or nothing": "audio not fixed by the seed",
}


@dataclass(frozen=True, repr=False)
class Determinism(Printable, Gated):
    """What `determinism` found. An agreement is None where the runs hold no such pairs."""

    repeats: Agreement | None
    """How the audio agrees when a request is sent again to the same process."""
    reseeds: Agreement | None
    """How the audio agrees when a case is sent with another seed."""
    restart: Agreement | None
    """How the audio agrees with that at the same position in another process's sequence of requests."""
    seeded: bool
    """Whether seeds were sent, at a temperature at which they should count."""
    failures: SharedFailures | None
    runs: tuple[Path, ...]
    notes: tuple[str, ...]
    completeness: Completeness
    """The completeness of the least complete run."""
    speechless: tuple[Speechless, ...] = ()
    """Replies with no audio, or with audio that is no speech."""
    require: bool = False
    """Whether the audio must be shown to follow the seed: an open answer fails, and so do ignored seeds."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        gate = gate_from_reasons(
            GATE,
            faults=self._faults,
            missing=self.completeness.reasons,
            inconclusive=self._open_questions,
            require=self.require,
        )
        return (gate,)

    @property
    def outcome(self) -> Literal["clean", "fault", "inconclusive"]:
        return "fault" if self._faults else "clean" if self.passed else "inconclusive"

    @property
    def mute(self) -> int:
        """How many replies had no audio, or nothing but silence."""
        return sum(reply.finding == NO_AUDIO for reply in self.speechless)

    @property
    def fixed_by(self) -> FixedBy:
        """What determines the audio, apart from noise. `repeatable` says whether samples are equal."""
        restart, rerolls = self.restart, self.retry_rerolls
        if restart is None and rerolls is None:
            return "unknown"
        if rerolls is False:
            if restart and restart.different:
                return "process"
            return "seed" if self.seeded and not self._seeds_do_nothing else "input"
        if restart and not restart.different:
            return "order" if rerolls else "seed or order"
        # Runs that begin alike and then diverge may have met another client's request.
        return "nothing" if restart and not restart.leading else "order or nothing"

    @property
    def repeatable(self) -> bool | None:
        """Whether every request that was sent again, in one process or in another, gave equal samples.

        None if none differed, but the run is incomplete or some replies had no speech.
        """
        if any(agreement and agreement.changed for agreement in (self.repeats, self.restart)):
            return False
        return True if self.completeness.complete and not self.speechless else None

    @property
    def retry_rerolls(self) -> bool | None:
        """Whether the same request again gives another rendition. None if that was not seen."""
        if self.repeats:
            return self.repeats.different > 0
        return False if self._seeds_do_nothing else None

    @property
    def new_seed_rerolls(self) -> bool | None:
        """Whether a retry with another seed gives another rendition. None if that was not seen."""
        return None if self.reseeds is None else not self._seeds_do_nothing

    @property
    def diagnoses(self) -> tuple[str, ...]:
        """Name whatever keeps the audio from being a function of the request and its seed."""
        names = [DIAGNOSES[self.fixed_by]] if self.fixed_by in DIAGNOSES else []
        if self.seeded and self._seeds_do_nothing:
            names.append(SEEDS_IGNORED)
        return (*names, *[NOISE] * (self._noise is not None), *self._speechless_counts)

    @property
    def summary(self) -> str:
        if self.speechless:
            return f"The talker is at fault: {self.gates[0].reason}."
        if self.outcome == "inconclusive":
            return f"It is undecided whether the audio is repeatable: {self.gates[0].reason}."
        cause = SENTENCES[self.fixed_by] + (f" ({SEEDS_IGNORED})" if SEEDS_IGNORED in self.diagnoses else "")
        if self._noise is None:
            return f"The audio {cause}."
        return (
            f"The audio is not repeatable: the same input gave different samples ({NOISE}, up to a "
            f"relative L2 of {self._noise:.3g}). Apart from that noise, the audio {cause}."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        answers = (
            "conclusion",
            "summary",
            "fixed_by",
            "repeatable",
            "retry_rerolls",
            "new_seed_rerolls",
            "diagnoses",
        )
        data = {name: getattr(self, name) for name in (*answers, "outcome", "passed", "gates", "mute")}
        return dict(to_data(data | vars(self) | {"runs": [*map(str, self.runs)]}))

    @property
    def _faults(self) -> list[str]:
        faults = [f"{count_of(n, 'request')} gave {name}" for name, n in self._speechless_counts.items()]
        for agreement, when in ((self.repeats, "when sent again"), (self.restart, "in another process")):
            if agreement and agreement.changed:
                faults.append(f"{count_of(agreement.changed, 'request')} gave other samples {when}")
        if self.require and SEEDS_IGNORED in self.diagnoses:
            faults.append("another seed gave the same audio")
        return faults

    @property
    def _open_questions(self) -> list[str]:
        if not (self.repeats or self.restart):
            return ["no request gave audio twice"]
        if self.fixed_by == "seed or order":
            return [f"the audio {SENTENCES[self.fixed_by]}, and no request was repeated to tell which"]
        return []

    @property
    def _speechless_counts(self) -> Counter[str]:
        return Counter(reply.finding for reply in self.speechless)

    @property
    def _noise(self) -> float | None:
        """The worst relative L2 between repeats, where they never gave another rendition."""
        steady = [
            agreement for agreement in (self.repeats, self.restart) if agreement and not agreement.different
        ]
        return max(
            (agreement.relative_l2 for agreement in steady if agreement.relative_l2 is not None), default=None
        )

    @property
    def _seeds_do_nothing(self) -> bool:
        if self.reseeds is None or self.reseeds.different:
            return False
        return (self.reseeds.relative_l2 or 0.0) <= NOISE_MARGIN * (self._noise or 0.0)

    def document(self) -> Document:
        blocks = [
            *map(gate_fact, self.gates),
            *self._evidence(),
            *note_blocks(self.notes),
            *(Fact("Run", str(path), wrap=False) for path in self.runs),
            Details([self._differing_pairs()]),
        ]
        return Document(self.summary, blocks)

    def _evidence(self) -> Iterator[Fact]:
        if self._faults:
            yield from (Fact("Warning", warning, "bad") for warning in self.completeness.warnings)
        for reply in self.speechless[:SHOWN_SPEECHLESS]:
            yield Fact("Fault", f"{reply.sample} has {reply.finding} ({reply.cause}).", "bad")
        for label, what, agreement in (
            ("Repeat", "The same request again", self.repeats),
            ("Reseed", "Another seed", self.reseeds),
            ("Restart", "The same position in another process", self.restart),
        ):
            if agreement:
                yield Fact(label, f"{what}: {_counts(agreement)}")
        yield Fact("Retry", self._retry_sentence())
        if self.failures:
            yield from _failure_facts(self.failures)

    def _differing_pairs(self) -> Section:
        """List the repeats that differ. Pairs with different seeds are left out, as they are meant to."""
        rows = [
            [
                check,
                pair.a,
                pair.b,
                NOTHING if pair.seed is None else str(pair.seed),
                _distance(pair.relative_l2),
            ]
            for check, agreement in (("repeat", self.repeats), ("restart", self.restart))
            for pair in (agreement.mismatches if agreement else ())
        ]
        return listing(
            "The first pairs that differ", ["check", "sample", "against", "seed", "difference"], rows
        )

    def _retry_sentence(self) -> str:
        if self.retry_rerolls:
            same = " The same requests after a restart fail in the same places." * (self.fixed_by == "order")
            return f"A retry gives new audio, even with the same request.{same}"
        if self.new_seed_rerolls is False:
            return "No retry gives new audio, even with another seed."
        if self.retry_rerolls is None:
            return "No request was sent twice, so what a retry does is not known."
        other = " One with another seed does." if self.new_seed_rerolls else ""
        return f"A retry of the same request does not give new audio.{other}"


def _distance(relative_l2: float | None) -> str:
    return "another rendition" if relative_l2 is None else f"relative L2 {relative_l2:.3g}"


def _counts(agreement: Agreement) -> str:
    distance = f"relative L2 {agreement.relative_l2 or 0:.3g}"
    counts = {
        f"{agreement.identical:,} identical": agreement.identical,
        f"{agreement.same_take:,} nearly identical ({distance})": agreement.same_take,
        f"{agreement.different:,} different": agreement.different,
    }
    return ", ".join(phrase for phrase, count in counts.items() if count)


def _failure_facts(failures: SharedFailures) -> Iterator[Fact]:
    def listed(positions: tuple[int, ...]) -> str:
        return some_of([*map(str, positions)], SHOWN_INDICES) or "none"

    yield Fact("Before", f"Of {failures.positions:,}, {failures.on} at: {listed(failures.before)}")
    yield Fact("After", f"Of {failures.positions:,}, {failures.on} at: {listed(failures.after)}")
    yield Fact("Shared", f"{listed(failures.shared)} (chance would give {failures.by_chance:.1f} of them)")
