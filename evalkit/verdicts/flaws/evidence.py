"""What flaws are found from."""

from collections.abc import Sequence
from dataclasses import dataclass

from evalkit.readings import SignalReading, VoiceReading
from evalkit.records import Flaw, Sample, Verdict


@dataclass(frozen=True)
class Unchecked:
    reason: str
    fixable: bool = False
    """The check should have been possible, and `reason` says how to make it so."""


Outcome = Flaw | Unchecked | None
"""Of one check on one clip. None is a pass."""
TOO_SHORT = Unchecked("too little speech")


@dataclass(frozen=True)
class Evidence:
    sample: Sample
    verdict: Verdict
    signal: SignalReading | None = None
    voice: VoiceReading | None = None
    reference: VoiceReading | None = None


@dataclass(frozen=True)
class RunEvidence:
    clips: Sequence[Evidence]
    imported: bool
    """Its clips were recorded elsewhere, so nothing says that one voice was asked for."""
    voice_model: str | None = None
    voice_revision: str | None = None
    voice_error: str | None = None
