"""What each listener would have said alone, and why it disagrees with the panel when it does."""

import numpy as np

from evalkit.readings import PhonemeReading, Reading, WhisperReading
from evalkit.records import CiLanguage, ListenerCall, Sample, Verdict
from evalkit.text.upstream import ONE_WORD_RULE, ci_judge_passes, passing_clause
from evalkit.verdicts import odds
from evalkit.verdicts.features import WHISPER_COLUMNS, without
from evalkit.verdicts.network import weigh


def listener_calls(
    sample: Sample, reading: Reading, verdict: Verdict, ci_rule: str, phones_fit: bool
) -> tuple[ListenerCall, ...]:
    """Return each listener's call. `phones_fit` is the result of `fits_by_phones`."""
    calls = []
    if reading.ci and reading.ci_transcript is not None:
        transcript = _ci_transcripts(reading)["forced"] if ci_rule == ONE_WORD_RULE else reading.ci_transcript
        calls.append(_ci_call(sample, reading.ci, transcript, verdict, ci_rule))
    if forced := reading.forced:
        passed = not forced.differences
        calls.append(_call("forced", forced.transcript, passed, verdict, miss="repaired", alarm="misheard"))
    if reading.phonemes:
        calls.append(_phoneme_call(reading.phonemes, phones_fit, verdict))
    return tuple(calls)


def fits_by_phones(reading: Reading, table: np.ndarray) -> bool:
    """Ask the verdict model whether a clip passes on this table of evidence, without the Whisper models'."""
    has_phones = reading.phonemes and reading.phonemes.tokens and not reading.phonemes.abstained
    return bool(has_phones and odds.total(weigh(without(table, WHISPER_COLUMNS))) <= 0)


def ci_passes(sample: Sample, reading: Reading, ci_rule: str) -> dict[CiLanguage, bool]:
    """Apply the CI judge's rule with Whisper's language forced, and with it detected."""
    transcripts = _ci_transcripts(reading).items()
    return {way: ci_judge_passes(sample.text or "", transcript, ci_rule) for way, transcript in transcripts}


def _ci_transcripts(reading: Reading) -> dict[CiLanguage, str]:
    if reading.ci is None:
        return {}
    forced, detected = reading.reference_transcripts or (
        reading.ci.transcript,
        reading.ci.detected_transcript,
    )
    return {"forced": forced, "detected": detected}


def _ci_call(
    sample: Sample, reading: WhisperReading, transcript: str, verdict: Verdict, rule: str
) -> ListenerCall:
    clause = passing_clause(sample.text or "", transcript, rule)
    if verdict is Verdict.BROKEN and not reading.differences:
        miss = "invented"
    elif reading.differences and clause:
        miss = clause
    else:
        miss = "repaired"
    if reading.detected_language != sample.language and transcript != reading.transcript:
        alarm = "language"
    else:
        alarm = "misheard" if reading.differences or transcript != reading.transcript else "spelling"
    return _call("ci", transcript, clause is not None, verdict, miss=miss, alarm=alarm)


def _phoneme_call(phonemes: PhonemeReading, passed: bool, verdict: Verdict) -> ListenerCall:
    heard = " ".join(phonemes.tokens)
    if phonemes.abstained:
        return ListenerCall("phonemes", heard, None, phonemes.abstained)
    return _call("phonemes", heard, passed, verdict, miss="tolerated", alarm="misheard")


def _call(
    listener: str, heard: str, passed: bool, verdict: Verdict, *, miss: str, alarm: str
) -> ListenerCall:
    if passed:
        cause = None if verdict is Verdict.CORRECT else miss
    else:  # Failing a degraded clip is a false alarm under the wrong rate only.
        cause = {Verdict.CORRECT: alarm, Verdict.DEGRADED: "degraded"}.get(verdict)
    return ListenerCall(listener, heard.strip(), passed, cause)
