"""Decide a sample's verdict from what the listeners heard."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

from evalkit.readings import Reading, require_finite
from evalkit.records import Case, Judgement, Sample, Verdict, WordVerdict
from evalkit.text.answers import thinker_fault
from evalkit.text.markup import plain
from evalkit.text.phones import has_tone_tag
from evalkit.text.upstream import CHAT_RULE
from evalkit.verdicts.calibration import REVIEW_LOG_ODDS, Calibration
from evalkit.verdicts.calls import ci_passes, listener_calls
from evalkit.verdicts.doubts import doubts_about
from evalkit.verdicts.explain import Finder, explain, finding_at
from evalkit.verdicts.odds import Odds, probability, weigh
from evalkit.verdicts.phone_evidence import phone_edits
from evalkit.wording import some_of

NO_SPEECH = "noise: not one phoneme in it"
NO_WORDS = "the text has no words, so there is nothing to judge the audio against"
EMPTY_REPLY = "the reply is empty: it has neither text nor audio"


class Decider(Protocol):
    """`decide`, with its calibration chosen."""

    def __call__(
        self, sample: Sample, case: Case | None, reading: Reading | None, *, ci_rule: str = ...
    ) -> Judgement: ...


class Rules(NamedTuple):
    """How the evidence becomes log-odds, and how the fault at a word is named."""

    weigh: Callable[[Reading, Calibration], Odds]
    find: Finder


def decide(
    sample: Sample,
    case: Case | None,
    reading: Reading | None,
    calibration: Calibration,
    ci_rule: str = CHAT_RULE,
    rules: Rules | None = None,
) -> Judgement:
    """Return the first verdict that applies. `reading` may be None only for a sample that needs none.

    Raises FloatingPointError if a score is NaN or infinite, since no verdict can rest on one.
    """
    if reading and sample.error is None:
        judgement = _from_reading(sample, reading, calibration, ci_rule, rules or Rules(weigh, finding_at))
    else:
        judgement = _without_reading(sample)
    if case is None or sample.error is not None:
        return judgement
    fault = thinker_fault(case, sample.text) or ("wrote no words" if _is_empty(sample) else None)
    return replace(judgement, thinker_fault=fault)


def _is_empty(sample: Sample) -> bool:
    blank = sample.text is not None and not sample.text.strip()
    return blank and sample.audio is None and sample.talker_fault is not None


def _without_reading(sample: Sample) -> Judgement:
    text = None if sample.text is None else plain(sample.text)
    if sample.error is not None:
        return Judgement(Verdict.ERROR, sample.error, text)
    if _is_empty(sample):
        return Judgement(Verdict.BROKEN, EMPTY_REPLY, text, 1.0, ci_judge_pass=False)
    if text is not None and not any(map(str.isalnum, text)):
        return Judgement(Verdict.ERROR, NO_WORDS, text)
    return Judgement(Verdict.BROKEN, sample.talker_fault or "no audio", text, 1.0, ci_judge_pass=False)


def _from_reading(
    sample: Sample, reading: Reading, calibration: Calibration, ci_rule: str, rules: Rules
) -> Judgement:
    if reading.error or not reading.words:
        if sample.talker_fault:
            return Judgement(Verdict.BROKEN, sample.talker_fault, reading.text, 1.0, ci_judge_pass=False)
        return Judgement(Verdict.ERROR, reading.error or NO_WORDS, reading.text)
    require_finite(reading, "reading")
    votes = calibration.voting(reading)
    if fault := plain_fault(sample, votes):
        judgement = Judgement(Verdict.BROKEN, fault, reading.text, 1.0)
    else:
        judgement = _from_odds(
            votes, rules.weigh(votes, calibration), calibration.threshold_log_odds, rules.find
        )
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
        tone_tags=sum(map(has_tone_tag, phonemes.tokens)) if phonemes and phonemes.marks_tones else None,
        warnings=reading.warnings,
        reread=reading.reread is not None,
    )


def plain_fault(sample: Sample, reading: Reading) -> str | None:
    """Return the fault that makes a clip broken whatever the likelihoods, if it has one."""
    speechless = NO_SPEECH if reading.phonemes and not reading.phonemes.tokens else None
    return sample.talker_fault or reading.signal_fault or speechless


def _from_odds(reading: Reading, odds: Odds, threshold: float, find: Finder) -> Judgement:
    review = abs(odds.clip - threshold) < REVIEW_LOG_ODDS
    if odds.clip > threshold:
        verdict, reason, named, failed = explain(reading, odds.less(threshold), find)
    else:
        doubts = list(doubts_about(reading))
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
    )
