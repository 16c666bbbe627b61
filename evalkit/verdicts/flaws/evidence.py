"""What a check for a flaw is given, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from evalkit.audio.activity import Activity
from evalkit.readings import SignalReading, VoiceReading
from evalkit.records import Flaw, FlawKind, Sample, Verdict

if TYPE_CHECKING:
    from evalkit.verdicts.flaws.usual import Profile


@dataclass(frozen=True)
class Evidence:
    """One sample with its stored readings. A reading that was not made is None."""

    sample: Sample
    verdict: Verdict
    signal: SignalReading | None = None
    voice: VoiceReading | None = None
    reference: VoiceReading | None = None
    """The voice of the sample's reference clip."""
    finders: Mapping[FlawKind, Callable[["Clip"], "Outcome"]] = field(default_factory=dict)
    """The functions that decide some flaws of this clip in place of their checks' `find`."""


@dataclass(frozen=True)
class RunEvidence:
    clips: Sequence[Evidence]
    imported: bool
    """Whether the clips were recorded elsewhere, in which case they may well have several speakers."""
    voice_model: str | None = None
    voice_revision: str | None = None
    voice_error: str | None = None
    """Why the voice listener failed, if it did."""


@dataclass(frozen=True, kw_only=True)
class Clip(Evidence):
    """A clip whose signal was measured, with all that a check may compare it with."""

    signal: SignalReading
    run: RunEvidence
    profile: "Profile | None"
    """The usual voice and loudness. None when only a part of the run is checked."""

    def outcome_of(self, check: "Check") -> "Outcome":
        """Make one check, whatever other flaws the clip has."""
        return self.finders.get(check.kind, check.find)(self)


@dataclass(frozen=True)
class Unchecked:
    """Why a check could not be made."""

    reason: str
    fixable: bool = False
    """Whether the user can make the check possible. `reason` then says how."""


TOO_SHORT = Unchecked("too little speech")
NOT_MEASURED = Unchecked("not measured: judge the run again", fixable=True)
NEEDS_WHOLE_RUN = Unchecked("it is relative to the whole run")

Outcome = Flaw | Unchecked | None
"""The result of one check on one clip. None means that the clip passed."""


@dataclass(frozen=True)
class Check:
    """How one kind of flaw is measured and found."""

    kind: FlawKind
    find: Callable[[Clip], Outcome]
    """Decides from the stored readings, without the audio."""
    measure: Callable[[Activity], dict[str, Any]] | None = None
    """Measures the audio, and returns the fields of `SignalReading` that `find` needs."""
    hidden_by: tuple[FlawKind, ...] = ()
    """The flaws that would mislead this check. It is skipped for a clip that has one of them."""
    hiding_reason: str = ""
    """The reason that is given for a check that this flaw hides."""
