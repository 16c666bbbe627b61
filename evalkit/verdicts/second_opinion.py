"""What a second phoneme model adds: a call of its own, a flag for review, and evidence for a calibration."""

from dataclasses import replace

import numpy as np

from evalkit.errors import InputError
from evalkit.judges import SECOND_OPINION
from evalkit.readings import Gap, PhonemeReading, Reading, WordPhones
from evalkit.records import Judgement, ListenerCall, Verdict
from evalkit.text.inventory import ALL_VOWELS
from evalkit.text.phones import has_tone_tag

DISPUTED_NATS = 20.0
"""It fails a clip in which a word or a gap fits this badly: more than one clearly wrong sound. Not fitted."""


def with_second_opinion(judgement: Judgement, reading: Reading | None) -> Judgement:
    """Add the second opinion's call, and flag the clip for review if it disagrees. The verdict stays."""
    if not (reading and (opinion := reading.second_opinion)) or judgement.verdict is Verdict.ERROR:
        return judgement
    call = _call(opinion, judgement.verdict)
    disagrees = call.passed is not None and call.passed != (judgement.verdict is Verdict.CORRECT)
    return replace(
        judgement,
        calls=(*judgement.calls, call),
        review=judgement.review or disagrees,
        tone_tags=sum(map(has_tone_tag, opinion.tokens)) if opinion.marks_tones else None,
    )


def doubts_by_place(reading: Reading) -> np.ndarray:
    """Return the second opinion's doubt about each gap and word. It is 0 where the text fits the audio.

    It grows ever more slowly, so that the model cannot outvote the panel by being very sure.
    """
    if (opinion := reading.second_opinion) is None:
        raise InputError(
            "The calibration gives the second opinion a vote, and it has not heard this clip. Judge the run "
            "again with that phoneme model, or without the calibration."
        )
    return np.log1p(_misfits(opinion)) if opinion.words else np.zeros(2 * len(reading.words) + 1)


def _misfits(opinion: PhonemeReading) -> np.ndarray:
    """Return how badly the text fits at each place, in nats."""
    misfits = np.zeros(2 * len(opinion.words) + 1)
    misfits[0::2] = list(map(_gap_misfit, opinion.gaps)) or 0.0
    misfits[1::2] = list(map(_word_misfit, opinion.words))
    return np.maximum(misfits, 0.0)


def _gap_misfit(gap: Gap) -> float:
    """Count all the sounds in a gap if one is a vowel. Without a vowel, they may be a breath."""
    return gap.nats if set(gap.phones) & set(ALL_VOWELS) else 0.0


def _word_misfit(word: WordPhones) -> float:
    if word.scores is None or word.heard == word.expected:
        return 0.0
    return max(word.scores.misfit_nats, -word.scores.margin)


def _call(opinion: PhonemeReading, verdict: Verdict) -> ListenerCall:
    heard = " ".join(opinion.tokens)
    if not opinion.words:
        return ListenerCall(SECOND_OPINION, heard, None, opinion.abstained)
    if _misfits(opinion).max() < DISPUTED_NATS:
        return ListenerCall(SECOND_OPINION, heard, True, None if verdict is Verdict.CORRECT else "tolerated")
    # Failing a degraded clip is a false alarm under the wrong rate only.
    cause = {Verdict.CORRECT: "misheard", Verdict.DEGRADED: "degraded"}.get(verdict)
    return ListenerCall(SECOND_OPINION, heard, False, cause)
