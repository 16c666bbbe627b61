"""The evidence that speech was added, lost, cut off or slurred, which Whisper tends to repair.

Each feature is capped or grows ever more slowly, so that no one of them decides by being very sure. Where a
model has no head for letters, its phones stand in for them: in a gap its vowels, since a breath has none.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evalkit.upgrade.frozen.old_readings import Ending, PhonemeReading, PhoneScores, Reading, WordPhones
from evalkit.upgrade.frozen.phone_facts import NUCLEI
from evalkit.upgrade.frozen.word_features import Features, repeated

ADDED, LOST, CUT, SLURRED = "added", "lost", "cut", "slurred"
CHECK_FEATURES = {
    ADDED: (
        "heard",
        "vowel",
        "letters",
        "copy",
        "apart",
        "copy_apart",
        "voice",
        "voice_at_end",
        "voice_by_sentence",
        "both",
        "clear",
        "sentence",
    ),
    LOST: ("phones", "both", "transcript", "doubt", "squeezed", "clear", "sentence"),
    CUT: ("phones", "hurried", "loud_hurried", "loud_sudden", "unfinished", "sentence"),
    SLURRED: ("misfit",),
}
MAX_NATS = 30.0
MISFIT_NATS = (20.0, 35.0)
"""The range of misfit, from about one wrong sound, which good speech often has, to about two."""
CLEAR_MARGIN_NATS = 8.0
"""A clear word is at least this much likelier than its rivals."""
USUAL_SHORTFALL_NATS = 3.0
"""How far the words of a clear sentence may fall short of that, on average."""
GAP_NATS = (0.01, 5.0)
"""The range of a gap's evidence. Its scale is logarithmic, to tell a faint sound from none."""
APART_S = 0.2
"""Words this far apart have room for added speech. Closer ones may share a sound, as in "text to"."""
MAX_VOWEL_NATS = 15.0
HEARD_NATS = 2.0
MAX_VOICE_S = 0.15
GAIN_NATS = (-15.0, 20.0)
QUIET_END_DB = -35.0
LOUD_END_DB = -10.0
USUAL_FADE_S = 0.15
"""A last word sounds on for at least this long after its last phone begins, unless that is one of these."""
ABRUPT_PHONES = ("p", "t", "k", "b", "d", "ɡ", "tʃ", "dʒ", "f", "v", "θ", "s", "z")
USUAL_LENGTHENING = 2.0
"""A last word is spoken this much more slowly than those before it."""
WORD_MARGIN_S = 0.05
_UNSCORED = PhoneScores(0.0, 0.0, (), lost_nats=GAIN_NATS[0])


def check_features(reading: Reading, changes: Features) -> dict[str, Features]:
    """Return the features of each check, or none if the reading has no gaps between words.

    `changes` are the features for a changed word.
    """
    phonemes = reading.phonemes
    if not (phonemes and phonemes.gaps):
        return {}
    words = phonemes.words
    scores = [word.scores or _UNSCORED for word in words]
    by_check = {
        ADDED: _added(reading, phonemes),
        LOST: _lost(reading, words, scores)
        | {"doubt": np.maximum(changes["forced_doubt"], changes["ci_doubt"])},
        SLURRED: _slurred(words, scores),
    }
    clear = _clear_elsewhere(words)
    by_check[ADDED]["clear"], by_check[LOST]["clear"] = np.append(clear, clear[-1]), clear
    if phonemes.ending and words[-1].scores:
        by_check[CUT] = _cut(words, phonemes.ending)
    for features in by_check.values():
        features["sentence"] = np.full(len(next(iter(features.values()))), float(len(words) > 1))
    return by_check


def _added(reading: Reading, phonemes: PhonemeReading) -> Features:
    """Return each gap's features. The listeners may disagree on which copy of a word is the extra one."""
    gaps = phonemes.gaps
    nats = np.array([gap.nats for gap in gaps])
    letters = [gap.vowel_nats if gap.letters_nats is None else gap.letters_nats for gap in gaps]
    voice = np.minimum([gap.voiced_s / MAX_VOICE_S for gap in gaps], 1.0) * 3
    at_end = np.isin(np.arange(len(gaps)), (0, len(gaps) - 1))
    vowel = _root([gap.vowel_nats for gap in gaps], MAX_VOWEL_NATS)
    written = _or_beside(_differences(reading, "extra", len(gaps)))
    copies = np.array([gap.copy.nats if gap.copy else 0.0 for gap in gaps])
    starts, ends = _edges_s(phonemes.words)
    room = np.clip(np.append(starts, np.inf) - np.append(-np.inf, ends), 0, APART_S) / APART_S
    apart = room * [bool(gap.phones) for gap in gaps] * (len(gaps) > 2)
    return {
        "heard": np.log(np.clip(nats, *GAP_NATS)),
        "vowel": vowel,
        "letters": _root(_or_beside(letters), MAX_NATS),
        "copy": _root(copies, MAX_NATS),
        "apart": apart,
        "copy_apart": 2 * apart * np.minimum(copies / np.maximum(nats, GAP_NATS[0]), 1),
        "voice": voice,
        "voice_at_end": voice * at_end,
        "voice_by_sentence": voice * at_end * (len(gaps) > 2),
        "both": written * vowel,
    }


def _lost(reading: Reading, words: Sequence[WordPhones], scores: Sequence[PhoneScores]) -> Features:
    phones = _gain([word.lost_nats for word in scores])
    letters = _gain(
        [word.lost_nats if word.letters_lost_nats is None else word.letters_lost_nats for word in scores]
    )
    return {
        "phones": phones,
        "both": np.minimum(phones, letters),
        "transcript": _differences(reading, "missing", len(scores)) * ~repeated(reading.words),
        "squeezed": _squeezed(words),
    }


def _squeezed(words: Sequence[WordPhones]) -> np.ndarray:
    """Return a value above 0 for each word that has less time than the clip's pace would give it."""
    starts, ends = _edges_s(words)
    phones = np.array([len(word.expected) for word in words])
    pace = np.median([_pace_s(word) for word in words])
    room = np.append(starts[1:], np.inf) - np.append(-np.inf, ends[:-1])
    return np.clip(2 * (1 - room / (pace * (phones + 1.5))), -1, 2) * (phones > 0)


def _edges_s(words: Sequence[WordPhones]) -> np.ndarray:
    """Return two rows: the words' starts, and their ends."""
    return np.array([(word.start_s or 0.0, word.end_s or 0.0) for word in words]).T


def _slurred(words: Sequence[WordPhones], scores: Sequence[PhoneScores]) -> Features:
    """Measure how badly a word fits as a whole. That shows several wrong sounds, where a rival shows one.

    Only for a long word on its own: in a sentence, good speech reduces words as much.
    """
    is_long = [not word.guessed and sum(phone in NUCLEI for phone in word.expected) > 1 for word in words]
    misfit = np.interp([score.misfit_nats for score in scores], MISFIT_NATS, (0, 10))
    return {"misfit": misfit * is_long * (len(words) == 1)}


def _cut(words: Sequence[WordPhones], ending: Ending) -> Features:
    """Return the last word's features. Good speech can end loud too, so loudness needs a second sign."""
    last = words[-1]
    loud = 2.5 * np.clip((ending.level_db - QUIET_END_DB) / (LOUD_END_DB - QUIET_END_DB), 0, 1)
    sudden = 2 * np.clip(1 - (ending.at_s - (last.end_s or 0)) / USUAL_FADE_S, 0, 1)
    if last.expected and last.expected[-1] in ABRUPT_PHONES and ending.cut_nats < -HEARD_NATS:
        sudden = 0.0
    hurried = _hurried(words, ending)
    values = {
        "phones": _gain(ending.cut_nats),
        "unfinished": _gain(max(ending.cut_nats, 0)) * (len(words) > 1),
        "hurried": hurried,
        "loud_hurried": loud * hurried,
        "loud_sudden": loud * sudden,
    }
    return {name: np.array([value], dtype=float) for name, value in values.items()}


def _hurried(words: Sequence[WordPhones], ending: Ending) -> float:
    """Return a value above 0 if the last word is faster than the pace of the earlier words predicts."""
    *before, last = words
    paces = [_pace_s(word) for word in before if word.expected]
    if len(paces) < 2 or not last.expected:
        return 0.0
    usual_s = USUAL_LENGTHENING * np.median(paces) * len(last.expected)
    taken_s = max(ending.at_s - (last.start_s or 0), WORD_MARGIN_S)
    return 2 * float(np.clip(math.log(usual_s / taken_s), 0, 1.2))


def _pace_s(word: WordPhones) -> float:
    """Return the word's time for each phone."""
    return ((word.end_s or 0) - (word.start_s or 0) + WORD_MARGIN_S) / max(len(word.expected), 1)


def _clear_elsewhere(words: Sequence[WordPhones]) -> np.ndarray:
    """Return 0 for each word whose more distant neighbours are clear, and less where they are not.

    An accent or noise makes all words unclear, and can look like a fault.

    Among known words, a guessed pronunciation says nothing of how clear the speech is.
    """
    margins = np.array([word.scores.margin if word.scores else np.inf for word in words])
    shortfalls = np.clip(CLEAR_MARGIN_NATS - margins, 0, 2 * CLEAR_MARGIN_NATS)
    if not all(guessed := [word.guessed for word in words]):
        shortfalls[guessed] = 0.0
    nearby, count = (np.convolve(values, np.ones(3))[1:-1] for values in (shortfalls, np.ones(len(words))))
    mean = (shortfalls.sum() - nearby) / np.maximum(len(words) - count, 2)
    return np.minimum(USUAL_SHORTFALL_NATS - mean, 0) / 4


def _differences(reading: Reading, kind: str, places: int) -> np.ndarray:
    """Mark with 1 each place where either Whisper's transcript has a difference of this kind."""
    marks = np.zeros(places)
    for difference in (one for whisper in reading.whispers for one in whisper.differences):
        if difference.kind == kind:
            marks[difference.first : difference.first + max(difference.count, 1)] = 1.0
    return marks


def _root(nats: ArrayLike, most: float) -> np.ndarray:
    return np.sqrt(np.clip(nats, 0, most))


def _gain(nats: ArrayLike) -> np.ndarray:
    return np.clip(nats, *GAIN_NATS) / 5


def _or_beside(values: ArrayLike) -> np.ndarray:
    padded = np.pad(values, 1)
    return np.maximum.reduce([padded[:-2], padded[1:-1], padded[2:]])
