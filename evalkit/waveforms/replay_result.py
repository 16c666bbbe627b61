"""The result of a replay."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit.gates import Gate, Gated, gate_from_reasons
from evalkit.reporting.document import Blocks, Document, Fact
from evalkit.reporting.findings import gate_fact, note_blocks
from evalkit.reporting.json_text import to_data
from evalkit.reporting.terminal.render import Printable
from evalkit.waveforms.diff.difference import AudioDiff
from evalkit.waveforms.speechless import Speechless
from evalkit.wording import count_of


@dataclass(frozen=True, repr=False)
class Replay(Printable, Gated):
    """Whether a sample came back the same, after the requests that went before it."""

    sample: str
    matched: bool
    recorded_sha256: str | None
    replayed_sha256: str | None
    """None where there was no audio."""
    requests: int
    first_mismatch: str | None
    """The id of the first sample that came back with other audio."""
    diff: AudioDiff | None
    """The replayed clip against the recorded one, where both have audio."""
    run: Path
    notes: tuple[str, ...]
    speechless: Speechless | None = None
    """What is wrong with the replayed clip, if it holds no speech."""
    new_errors: int = 0
    """Earlier requests that failed now, and had not in the run. They can change all later audio."""

    @property
    def gates(self) -> tuple[Gate, ...]:
        faults, missing = [], []
        if self.speechless:
            faults.append(f"the replay gave {self.speechless.finding} ({self.speechless.cause})")
        if not self.matched and self.new_errors:
            missing.append(f"{count_of(self.new_errors, 'earlier request')} failed in the replay")
        elif not self.matched:
            faults.append("the audio is not the recorded audio")
        return (
            gate_from_reasons(f"same audio in a replay of {self.sample}", faults=faults, missing=missing),
        )

    @property
    def summary(self) -> str:
        if self.speechless:
            return f"The replay of {self.sample} gave {self.speechless.finding}."
        outcome, earlier = (
            "matched" if self.matched else "did not match",
            count_of(self.requests - 1, "earlier request"),
        )
        return f"The replay of {self.sample} {outcome} the recorded audio, after {earlier}."

    @property
    def runs(self) -> tuple[Path, ...]:
        return (self.run,)

    def to_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        heading = {
            "conclusion": self.summary,
            "summary": self.summary,
            "passed": self.passed,
            "gates": self.gates,
        }
        plain = {"diff": None if self.diff is None else self.diff.to_dict(), "run": str(self.run)}
        return dict(to_data(heading | vars(self) | plain))

    def document(self) -> Document:
        blocks: Blocks = [*map(gate_fact, self.gates)]
        blocks.append(Fact("Recorded", self.recorded_sha256 or "no audio"))
        blocks.append(Fact("Replayed", self.replayed_sha256 or "no audio"))
        if self.diff is not None and not self.matched:
            blocks.append(Fact("Diff", self.diff.summary))
        if mismatch := self.first_mismatch:
            blocks.append(Fact("Parted", f"The first sample that came back with other audio is {mismatch}."))
        return Document(
            self.summary, [*blocks, *note_blocks(self.notes), Fact("Run", str(self.run), wrap=False)]
        )
