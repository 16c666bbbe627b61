"""What the assertions about words share: checks of their arguments, and the messages of their failures."""

from pathlib import Path
from typing import Any

from evalkit.audio.coerce import Samples, coerce_audio
from evalkit.errors import InputError
from evalkit.gates import Gate, Status
from evalkit.records import Rate, Result, Verdict
from evalkit.reporting.document import Blocks, Document, Paragraph
from evalkit.reporting.results.evidence import clip_evidence
from evalkit.stats.gates.limits import RELATIVE_FLAWS, LimitGate, most_checks_missing
from evalkit.stats.gates.measures import MeasureGate
from evalkit.stats.trials import by_rate, why_unproven
from evalkit.wording import as_sentence, count_of
from evalkit.workflows.gated import RIGHT_TEXT, GateResult

__tracebackhide__ = True

SHOWN_CLIPS = 3


def clip_gate(result: Result, on: Rate) -> Gate:
    """Decide whether one clip says its text. Other words fail under any rate, however flawless they are."""
    judgement = result.judgement

    def ending(status: Status, reason: str) -> Gate:
        return Gate("the clip says its text", status, (reason,))

    if judgement.verdict is Verdict.ERROR:
        return ending(Status.UNDECIDED, f"The clip cannot be judged: {judgement.reason}")
    if by_rate(on)(result) or judgement.verdict.counts_as("wrong"):
        return ending(Status.FAILED, judgement.reason)
    if on == "flawed" and (why := why_unproven(result, on) or most_checks_missing([result], RELATIVE_FLAWS)):
        return ending(Status.UNDECIDED, f"The clip could not be checked for flaws: {why}")
    return ending(Status.PASSED, judgement.reason)


def gate_document(ended: GateResult, folder: Path) -> Document:
    """Say why a planned gate ended as it did, with the evidence of a failure."""
    gate = ended.gate
    if gate.name == RIGHT_TEXT:
        conclusion = f"This is a thinker fault, not a garble: {gate.reason}."
        return Document(conclusion, [clip_evidence(ended.results[-1], folder)], one_line=True)
    if isinstance(gate, MeasureGate):
        clauses = [f"{one.name}: {one.reason}" for one in ended.measures if not one]
        opening = "A limit on a measure was not met" if gate.decided else "A limit on a measure is undecided"
        return Document(f"{opening}: {'; '.join(clauses)}.", one_line=True)
    if gate.status is not Status.FAILED:
        return Document(
            f"The gate {'passed' if gate.passed else 'is undecided'}: {gate.reason}", one_line=True
        )
    on: Rate = "wrong" if isinstance(gate, LimitGate) else ended.on
    failing = [result for result in ended.results if by_rate(on)(result)]
    blocks: Blocks = []
    for result in failing[:SHOWN_CLIPS]:
        verdict = Paragraph(f"{result.judgement.verdict}: {result.judgement.reason}", wrap=False)
        blocks += [verdict, clip_evidence(result, folder)]
    if rest := failing[SHOWN_CLIPS:]:
        blocks.append(Paragraph(f"{count_of(len(rest), f'more {on} clip')} in {folder}", wrap=False))
    reason = f"{gate.name}: {gate.reason}" if isinstance(gate, LimitGate) else gate.reason
    return Document(as_sentence(f"The talker failed the gate: {reason}"), blocks, one_line=True)


def clip_document(result: Result, folder: Path) -> Document:
    judgement = result.judgement
    if judgement.verdict is Verdict.CORRECT and judgement.flaws:
        conclusion = (
            f"The clip says its text, but is flawed: {'; '.join(flaw.reason for flaw in judgement.flaws)}"
        )
    else:
        conclusion = f"The clip is {judgement.verdict}: {judgement.reason}"
    return Document(as_sentence(conclusion), [clip_evidence(result, folder)], one_line=True)


def one_clip(audio: Any, rate: int | None) -> Path | bytes | Samples:
    """Convert an assertion's audio to a clip, and refuse a `rate` that does not apply to it."""
    clip = coerce_audio(audio, rate)
    if rate is None:
        return clip
    if not isinstance(clip, Samples):
        raise InputError(
            "A file states its own sample rate, so leave out `rate`. For raw PCM, pass "
            "numpy.frombuffer(data, '<i2')."
        )
    if rate != clip.rate:
        raise InputError(
            "Give the pair as (samples, rate), in that order, and do not also give another `rate`."
        )
    return clip


def require_text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{name} must be a string that is not empty, not {value!r:.40}.")
    return value
