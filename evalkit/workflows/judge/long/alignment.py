"""Match a script's sentences with the sounds that were heard, though some are skipped, repeated or added.

Both sides are strings with one letter for each broad class of sound. That is enough to find a sentence, and
it lets the spelling stand in for a pronunciation that is not known.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from evalkit.text.tokens import Word

VOWEL_CLASSES = {"a": "aæɑʌɐəɜɚ", "e": "eɛ", "i": "iɪyʏɨjɥ", "o": "oɔøœɤ", "u": "uʊwɯ"}
CONSONANT_CLASSES = {
    **{"p": "pb", "t": "tdθð", "k": "kɡgqc", "s": "szʃʒɕʂʐʑ", "f": "fvɸ", "h": "hxç"},
    **{"m": "m", "n": "nŋɲɴ", "l": "lʎ", "r": "rɹʁɾ"},
}
SAME, BOTH_VOWELS, DIFFERENT = 4, 0, -2
MISSING_COST, ADDED_CONSONANT_COST, ADDED_VOWEL_COST = 2, 2, 1
"""Inside a sentence. An added vowel is cheap, since some scripts do not write vowels."""
CHANCE_SCORE = 1
"""For each of its sounds, a sentence scores nearly this much against any speech."""
SURE_SCORE = 2
"""With less than this for each sound, a match gives way to a first reading of the next sentence."""
BEAM = 2_000
"""A way to match the earlier sentences is dropped when it scores this much less than the best."""
REACH = 10_000
"""How many added sounds a sentence may come after: about a quarter of an hour of speech."""
NEAR_REACH = 1_000
"""Used in place of `REACH` when the next sentences are found right after the last match. It is faster."""
LOOK_AHEAD = 3
"""How many sentences are tried for that. Finding one is enough, since others may be skipped or garbled."""
FEWEST_SURE_SOUNDS = 40
"""To count as found, a shorter sentence must score as much as one of this length, or chance would do."""
SECOND_READING_SHARE = 0.7
"""A sentence was read twice if its other reading gets this share of its score."""

_CLASS_OF = {char: name for name, chars in (VOWEL_CLASSES | CONSONANT_CLASSES).items() for char in chars}
_IS_VOWEL = np.array([chr(code) in VOWEL_CLASSES for code in range(128)])
_ONE_POINT = 2**24
"""A cell holds its score in the higher bits, and in the lower ones the sound at which its sentence began."""


class _Gains(NamedTuple):
    """The matches of one sentence that raise the best score, in the order of their ends."""

    stops: np.ndarray
    starts: np.ndarray
    equalled_at: np.ndarray
    """From this many sounds on, the earlier sentences score as much without it."""


def classes_of(phones: Iterable[str]) -> str:
    """Return the class of each phone. That of an affricate, such as `tʃ`, is its second sound's."""
    return "".join("s" if _CLASS_OF.get(phone[1:2]) == "s" else _CLASS_OF[phone[0]] for phone in phones)


def sounds_of(word: Word) -> str:
    """Return the classes of a word's commonest pronunciation, or else of its spelling in Latin letters."""
    if word.pronunciations:
        return classes_of(word.pronunciations[0])
    from anyascii import anyascii

    letters = (letter for letter, _ in groupby(anyascii(word.forms[0]).lower()))
    return classes_of(letter for letter in letters if letter in _CLASS_OF)


def match_sentences(sentences: Sequence[str], heard: str) -> list[range | None]:
    """Return the part of `heard` that is each sentence, in order, or None for one that is not there.

    Skipping a sentence costs nothing, and neither does any speech between two sentences.
    """
    matches = _best_matches(sentences, heard)
    last_sure, free_from = -1, 0
    for index, (sentence, match) in enumerate(zip(sentences, matches, strict=True)):
        if not match or (score := _best_in(sentence, heard, match)[0]) < SURE_SCORE * len(sentence):
            continue
        # A sentence may have been read before as well. The later reading is then the repeat.
        earlier = range(free_from, min(match.start, free_from + 2 * len(sentence)))
        earlier_score, first_reading = _best_in(sentence, heard, earlier)
        if earlier_score >= SECOND_READING_SHARE * score:
            matches[last_sure + 1 : index + 1] = [*[None] * (index - last_sure - 1), first_reading]
            match = first_reading
        last_sure, free_from = index, match.stop
    return matches


def _best_matches(sentences: Sequence[str], heard: str) -> list[range | None]:
    # For each number of sounds, the best score that the sentences so far get within that many.
    best = np.zeros(len(heard) + 1, dtype=np.int64)
    gains = []
    for index, sentence in enumerate(sentences):
        first, matched_until = np.searchsorted(best, [best[-1] - BEAM, best[-1]]).tolist()
        goes_on = _any_follows(sentences[index : index + LOOK_AHEAD], heard, matched_until)
        last = matched_until + (NEAR_REACH if goes_on else REACH) + 2 * len(sentence)
        scores, starts = _extend(best[first : last + 1], sentence, heard[first:last])
        raised = best.copy()
        raised[first : last + 1] = np.maximum(best[first : last + 1], scores - CHANCE_SCORE * len(sentence))
        raised = np.maximum.accumulate(raised)
        (stops,) = np.nonzero((raised > best) & (np.diff(raised, prepend=0) > 0))
        gains.append(_Gains(stops, first + starts[stops - first], np.searchsorted(best, raised[stops])))
        best = raised
    matches: list[range | None] = []
    free_until = len(heard)
    for gain in reversed(gains):
        at = int(np.searchsorted(gain.stops, free_until, "right")) - 1
        if at >= 0 and free_until < gain.equalled_at[at]:
            matches.append(range(gain.starts[at], gain.stops[at]))
            free_until = gain.starts[at]
        else:
            matches.append(None)
    return matches[::-1]


def _any_follows(sentences: Sequence[str], heard: str, start: int) -> bool:
    """Tell whether one of these sentences is surely among the next sounds from `start` on."""
    ahead = range(start, min(start + 2 * sum(map(len, sentences)), len(heard)))
    return any(
        _best_in(sentence, heard, ahead)[0] >= SURE_SCORE * max(len(sentence), FEWEST_SURE_SOUNDS)
        for sentence in sentences
    )


def _extend(before: np.ndarray, sentence: str, heard: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the best score with which the sentence ends at each place, and where it then begins.

    `before` has the score with which it may begin at each place. Cells are raised by the cost of adding
    every sound up to them, so that a running maximum takes care of added sounds.
    """
    codes = np.frombuffer(heard.encode(), dtype=np.uint8)
    is_vowel = _IS_VOWEL[codes]
    added = np.where(is_vowel, ADDED_VOWEL_COST, ADDED_CONSONANT_COST)
    all_added = np.concatenate([[0], np.cumsum(added)])
    pairing = {}
    for sound in set(sentence):
        unlike = np.where(is_vowel & (sound in VOWEL_CLASSES), BOTH_VOWELS, DIFFERENT)
        pairing[sound] = (np.where(codes == ord(sound), SAME, unlike) + added) * _ONE_POINT
    cells = (before + all_added) * _ONE_POINT + np.arange(len(before))
    for sound in sentence:
        paired = cells[:-1] + pairing[sound]
        cells -= MISSING_COST * _ONE_POINT
        np.maximum(cells[1:], paired, out=cells[1:])
        np.maximum.accumulate(cells, out=cells)
    scores, starts = np.divmod(cells, _ONE_POINT)
    return scores - all_added, starts


def _best_in(sentence: str, heard: str, within: range) -> tuple[int, range]:
    """Return the score and the place of a sentence's best match in a part of `heard`."""
    before = np.zeros(len(within) + 1, dtype=np.int64)
    scores, starts = _extend(before, sentence, heard[within.start : within.stop])
    stop = int(scores.argmax())
    return int(scores[stop]), range(within.start + starts[stop], within.start + stop)
