"""Decide a sample's verdict as 0.2.0 did, from its readings or from those of 0.1.0."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evalkit.readings import require_finite
from evalkit.records import Case, Judgement, Sample, Verdict, WordVerdict
from evalkit.upgrade.frozen.listener_calls import ci_passes, listener_calls
from evalkit.upgrade.frozen.old_readings import Reading
from evalkit.upgrade.frozen.phone_counts import faults, phone_edits
from evalkit.upgrade.frozen.reasons import explain
from evalkit.upgrade.frozen.weighing import Odds, probability, weigh
from evalkit.upgrade.frozen.weights import Calibration
from evalkit.verdicts.unheard import is_heard, unheard_judgement, with_thinker_fault
from evalkit.wording import some_of

NO_SPEECH = "noise: not one phoneme in it"
REVIEW_LOG_ODDS = math.log(4)
OTHER_READING_NATS = 1.5
"""How much better another reading must fit. Some differ from the right one in a single weak sound."""
_TONE_TAG = re.compile(r"\d|(?<=[^\sˈˌ])ɜ$")


def decide(
    sample: Sample, case: Case | None, reading: Reading | None, calibration: Calibration, ci_rule: str
) -> Judgement:
    """Return the first verdict that applies. Raises FloatingPointError if a score is NaN or infinite."""
    if reading and is_heard(sample, reading):
        judgement = _from_reading(sample, reading, calibration, ci_rule)
    else:
        judgement = unheard_judgement(sample, reading)
    return with_thinker_fault(judgement, sample, case)


def _from_reading(sample: Sample, reading: Reading, calibration: Calibration, ci_rule: str) -> Judgement:
    require_finite(reading, "reading")
    votes = calibration.voting(reading)
    speechless = NO_SPEECH if votes.phonemes and not votes.phonemes.tokens else None
    if fault := sample.talker_fault or votes.signal_fault or speechless:
        judgement = Judgement(Verdict.BROKEN, fault, reading.text, 1.0)
    else:
        judgement = _from_odds(votes, weigh(votes, calibration), calibration.threshold_log_odds)
    calls = listener_calls(sample, reading, judgement.verdict, ci_rule)
    forced, phonemes = votes.forced, votes.phonemes
    return replace(
        judgement,
        calls=calls,
        ci_judge_pass=next((call.passed for call in calls if call.listener == "ci"), None),
        ci_passes=ci_passes(sample, reading, ci_rule),
        word_edits=forced.word_edits if forced else None,
        character_edits=forced.character_edits if forced else None,
        phone_edits=phone_edits(phonemes.words) if phonemes and phonemes.words else None,
        detected_language=reading.ci.detected_language if reading.ci else None,
        tone_tags=_tone_tags(phonemes.tokens) if phonemes and phonemes.marks_tones else None,
        warnings=reading.warnings,
        reread=reading.reread is not None,
    )


def _from_odds(reading: Reading, odds: Odds, threshold: float) -> Judgement:
    review = abs(odds.clip - threshold) < REVIEW_LOG_ODDS
    if odds.clip > threshold:
        verdict, reason, named, failed = explain(reading, odds.less(threshold))
    else:
        doubts = list(_doubts_about(reading))
        verdict, reason, named = Verdict.CORRECT, "; ".join([_why_correct(reading), *doubts]), ()
        failed = set()
        review = review or bool(doubts)
    return Judgement(
        verdict,
        reason,
        reading.text,
        probability(odds.clip),
        review=review,
        words=tuple(
            _word(reading, index, probability(log_odds), index in failed)
            for index, log_odds in enumerate(odds.words)
        ),
        named_words=named,
    )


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


def _word(reading: Reading, index: int, p_garbled: float, failed: bool) -> WordVerdict:
    if not (reading.phonemes and reading.phonemes.words):
        return WordVerdict(reading.words[index], p_garbled, failed=failed)
    phones = reading.phonemes.words[index]
    return WordVerdict(
        reading.words[index],
        p_garbled,
        phones.start_s,
        phones.end_s,
        phones.expected,
        phones.heard,
        phones.heard_at_s,
        failed,
        phones.guessed,
    )


def _tone_tags(tokens: Sequence[str]) -> int:
    return sum(bool(_TONE_TAG.search(token)) for token in tokens)


def _doubts_about(reading: Reading) -> Iterator[str]:
    """Yield the reasons why a clip that passes is still worth a listen."""
    words = reading.phonemes.words if reading.phonemes else ()
    whispers = reading.whispers
    for index, (word, phones) in enumerate(zip(reading.words, words, strict=False)):
        if (other := phones.other_reading) and other.nats > OTHER_READING_NATS:
            yield f"{word} may have been read as {other.name}"
        disputed = (
            any(d.first <= index < d.first + d.count for d in whisper.differences) for whisper in whispers
        )
        if whispers and all(disputed) and faults(phones):
            yield f"no listener heard {word} as written"
