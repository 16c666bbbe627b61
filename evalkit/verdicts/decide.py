"""Decide a sample's verdict from what the listeners heard."""

from dataclasses import replace

import numpy as np

from evalkit.readings import Reading, require_finite
from evalkit.records import Case, Judgement, Sample, Verdict, WordVerdict
from evalkit.text.upstream import CHAT_RULE
from evalkit.verdicts import odds
from evalkit.verdicts.calibration import REVIEW_LOG_ODDS, Calibration
from evalkit.verdicts.calls import ci_passes, fits_by_phones, listener_calls
from evalkit.verdicts.doubts import doubts_about
from evalkit.verdicts.explain import broken_fault, explain
from evalkit.verdicts.fault_summary import failed
from evalkit.verdicts.features import GAPS, WORDS, evidence_table
from evalkit.verdicts.findings import find_faults
from evalkit.verdicts.phone_changes import phone_edits
from evalkit.verdicts.recordings import joined_judgement, joined_reading, pieces_to_judge, unmatched_judgement
from evalkit.verdicts.unheard import is_heard, unheard_judgement, with_thinker_fault
from evalkit.wording import some_of

NO_SPEECH = "noise: not one phoneme in it"


def decide(
    sample: Sample,
    case: Case | None,
    reading: Reading | None,
    calibration: Calibration,
    ci_rule: str = CHAT_RULE,
) -> Judgement:
    """Return the first verdict that applies. `reading` may be None only for a sample that needs none.

    Raises FloatingPointError if a score is NaN or infinite, since no verdict can rest on one.
    """
    if reading and is_heard(sample, reading):
        judgement = _from_reading(sample, reading, calibration, ci_rule)
    else:
        judgement = unheard_judgement(sample, reading)
    return with_thinker_fault(judgement, sample, case)


def _from_reading(sample: Sample, reading: Reading, calibration: Calibration, ci_rule: str) -> Judgement:
    require_finite(reading, "reading")
    if reading.pieces:
        judgement, phones_fit = _weigh_recording(sample, reading, calibration)
        reading = joined_reading(reading)
    else:
        judgement, phones_fit = _weigh_clip(sample, reading, calibration)
    calls = listener_calls(sample, reading, judgement.verdict, ci_rule, phones_fit)
    forced, phonemes = reading.forced, reading.phonemes
    return replace(
        judgement,
        calls=calls,
        ci_judge_pass=next((call.passed for call in calls if call.listener == "ci"), None),
        ci_passes=ci_passes(sample, reading, ci_rule),
        word_edits=forced.word_edits if forced else None,
        character_edits=forced.character_edits if forced else None,
        phone_edits=phone_edits(phonemes) if phonemes and phonemes.words else None,
        detected_language=reading.ci.detected_language if reading.ci else None,
        warnings=reading.warnings,
        reread=reading.reread is not None,
    )


def _weigh_clip(sample: Sample, reading: Reading, calibration: Calibration) -> tuple[Judgement, bool]:
    """Return the verdict with its faults, and whether the phoneme listener alone would pass the clip."""
    table = evidence_table(reading)
    if reason := plain_fault(sample, reading):
        judgement = failed(reading.text, [broken_fault(reading, reason, sample.language)], 1.0)
    else:
        judgement = _from_odds(reading, calibration.log_odds(reading, table), calibration.threshold_log_odds)
    return judgement, fits_by_phones(reading, table)


def _weigh_recording(sample: Sample, reading: Reading, calibration: Calibration) -> tuple[Judgement, bool]:
    """Return the same for a long recording, each of whose sentences is weighed as a clip."""
    clip = replace(sample, talker_fault=None)
    reading = replace(reading, pieces=tuple(pieces_to_judge(reading)))
    weighed = [
        _weigh_clip(clip, piece, calibration)
        if piece.words and not piece.skipped
        else (unmatched_judgement(piece, reading), False)
        for piece in reading.pieces
    ]
    reason = plain_fault(sample, reading)
    overall = [broken_fault(reading, reason, sample.language)] if reason else []
    judgement = joined_judgement(reading, [judgement for judgement, _ in weighed], overall)
    return judgement, all(fits for _, fits in weighed)


def plain_fault(sample: Sample, reading: Reading) -> str | None:
    """Return the fault that makes a clip broken whatever the likelihoods, if it has one."""
    speechless = NO_SPEECH if reading.phonemes and not reading.phonemes.tokens else None
    return sample.talker_fault or reading.signal_fault or speechless


def _from_odds(reading: Reading, log_odds: np.ndarray, threshold: float) -> Judgement:
    clip = float(odds.total(log_odds))
    review = abs(clip - threshold) < REVIEW_LOG_ODDS
    words = tuple(_word(reading, index, p) for index, p in enumerate(_word_probabilities(log_odds)))
    if clip > threshold:
        faults = explain(reading, find_faults(log_odds, threshold))
        return replace(failed(reading.text, faults, float(odds.probability(clip)), words), review=review)
    doubts = list(doubts_about(reading))
    reason = "; ".join([_why_correct(reading), *doubts])
    return Judgement(
        Verdict.CORRECT,
        reason,
        reading.text,
        float(odds.probability(clip)),
        review or bool(doubts),
        words=words,
    )


def _word_probabilities(log_odds: np.ndarray) -> list[float]:
    """Return the probability of a fault in each word or just before it. The last word also has the end."""
    by_place = odds.total(log_odds, axis=1)
    by_word = np.logaddexp(by_place[WORDS], by_place[GAPS][:-1])
    by_word[-1] = np.logaddexp(by_word[-1], by_place[-1])
    return odds.probability(by_word).tolist()


def _why_correct(reading: Reading) -> str:
    reason = "heard as written"
    if reading.forced and reading.forced.differences:
        first = reading.forced.differences[0]
        wrote = f'wrote "{first.heard}"' if first.heard else f"left out {reading.words[first.first]}"
        reason = f"the text fits the audio, though Whisper {wrote}"
    if reading.forced and (tones := reading.forced.tone_differences):
        reason += f"; Whisper heard another tone in {some_of([reading.words[tone.first] for tone in tones])}"
    abstained = reading.phonemes.abstained if reading.phonemes else None
    return f"{reason}; the phoneme listener abstains: {abstained}" if abstained else reason


def _word(reading: Reading, index: int, p_garbled: float) -> WordVerdict:
    if not (reading.phonemes and reading.phonemes.words):
        return WordVerdict(reading.words[index], p_garbled)
    phones = reading.phonemes.words[index]
    return WordVerdict(
        reading.words[index],
        p_garbled,
        phones.start_s,
        phones.end_s,
        phones.expected,
        phones.heard,
        phones.heard_at_s,
        guessed=phones.guessed,
    )
