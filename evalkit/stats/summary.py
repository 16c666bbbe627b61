"""The summary of one run. These field names are the keys of `--json`: add to them, and never rename."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evalkit.errors import InputError
from evalkit.gates import conclude
from evalkit.records import CiLanguage, ListenerCall, PanelInfo, Rate, Verdict, VerdictRate
from evalkit.stats.corpus import EditRate, LanguageSigns
from evalkit.stats.flaws import Flaws, Spread
from evalkit.stats.gates.completeness import Completeness
from evalkit.stats.gates.limits import LimitGate
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.listeners import ListenerRecord
from evalkit.stats.retakes import Retakes
from evalkit.stats.retry import Outlook, RetryTest
from evalkit.stats.slices import Slice
from evalkit.stats.trials import RunTally
from evalkit.stats.turns import ByTurn
from evalkit.stats.words.benchmark import Benchmark
from evalkit.stats.words.worst import NONE_FAILED, Worst


@dataclass(frozen=True)
class Remark:
    """A note about one sample."""

    id: str
    reason: str


@dataclass(frozen=True)
class FailingClip:
    id: str
    audio: str | None
    """The WAV's path inside the run folder."""
    text: str | None
    verdict: Verdict
    p_garbled: float | None
    reason: str
    named_words: tuple[str, ...]
    calls: tuple[ListenerCall, ...]


@dataclass(frozen=True)
class Summary:
    run: str
    panel: PanelInfo
    default_rate: VerdictRate
    samples: int
    verdicts: Mapping[Verdict, int]
    """Every sample's verdict, duplicates included. All else below counts trials."""
    wrong: RunTally
    garbled: RunTally
    duplicates: int
    shared_audio: int
    identical_cases: tuple[str, ...]
    listeners: Mapping[str, ListenerRecord]
    ci_judge: Mapping[CiLanguage, RunTally]
    """What the CI judge would report under each way of setting Whisper's language."""
    retry_test: RetryTest
    retry: Mapping[str, Outlook]
    """The odds of `retry_test` under each rate and each listener."""
    wer: EditRate
    cer: EditRate
    phoneme_error: EditRate
    drift: Mapping[Verdict, LanguageSigns]
    thinker_faults: tuple[Remark, ...]
    errors: tuple[Remark, ...]
    review: tuple[Remark, ...]
    failing: tuple[FailingClip, ...]
    warnings: tuple[str, ...]
    gates: tuple[LimitGate | MeasureGate, ...]
    completeness: Completeness
    flawed: RunTally
    """The flawed rate, over the trials whose sound could be checked for some flaw."""
    flaws: Flaws
    measures: Mapping[str, Spread]
    """The spread of each measure over every sample, by the name of its exported column."""
    sample_warnings: tuple[Remark, ...] = ()
    """Samples whose audio has a warning, whatever their verdict. Duplicates are among them."""
    reread: int = 0
    """Samples that Whisper read again with its full window."""
    seeded: bool = True
    """False when the endpoint accepts no seed."""
    worst: Worst = NONE_FAILED
    benchmark: Benchmark | None = None
    """The benchmark's figures, if the run came from a list in seed-tts-eval's form."""
    guessed_words: tuple[str, ...] = ()
    """The words whose pronunciation the judge only guessed, those in the most trials first."""
    by_turn: ByTurn | None = None
    """None unless the run has conversations."""
    by: str | None = None
    slices: Mapping[str, Slice] = field(default_factory=dict)
    """The rates for each value of `by`, worst first. Each is tested on the default rate."""
    retakes: Retakes | None = None
    """None unless retakes were asked for. They count in no other field."""
    ci_false_alarms: tuple[FailingClip, ...] = ()
    """The correct clips that the CI judge fails."""

    @property
    def rates(self) -> dict[Rate, RunTally]:
        return {"wrong": self.wrong, "garbled": self.garbled, "flawed": self.flawed}

    @property
    def only_errors(self) -> bool:
        return 0 < self.samples == len(self.errors)

    @property
    def gates_passed(self) -> bool:
        """Return whether every gate passed. Raise an InputError if there is no gate."""
        if not self.gates:
            raise InputError("This report has no gate to pass. Give a limit, such as max_garbled=0.1.")
        return conclude(self.gates).passed
