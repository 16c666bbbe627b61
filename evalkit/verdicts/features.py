"""The verdict model's input: what the listeners measured at each place, on scales of about one.

A text of n words has 2n + 1 places: the gap before each word, the word, and the gap after the last.
Nothing here weighs the evidence. A listener that gave none leaves its columns at zero.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from evalkit.readings import Gap, PhonemeReading, PhoneScores, Reading, Sound, WhisperReading, WordPhones
from evalkit.text.inventory import count_vowels
from evalkit.text.language_table import find_language
from evalkit.text.phone_alignment import align_phones
from evalkit.verdicts.usual_edits import rarities_nats

GAPS, WORDS, LAST_WORD = slice(0, None, 2), slice(1, None, 2), slice(-2, -1)
"""The rows of the places of each sort."""
NEIGHBOURS = 2
"""The model sees this many places on each side, since a fault also disturbs what is next to it."""
LONGEST_WORDS = 30
"""The model cannot tell longer texts apart by their length."""
FILLER_PHONES = frozenset(
    ("a", "ɑ", "æ", "ɐ", "ʌ", "ə", "ɜ", "ɛ", "e", "œ", "ø", "ɤ", "o", "oʊ", "ɔ", "h", "x", "m")
)
"""The sounds of "ah", "uh", "oh", "um" and "haha", and of their like in other languages."""

_WHISPER = (
    "listened",
    "doubt",
    "rival",
    "changed",
    "likeness",
    "missing",
    "extra",
    "extra_letters",
    "foreign",
)
_SOUND = ("level", "voiced", "separate_voice", "broken_off")
WHISPER_COLUMNS = (*(f"{role}_{name}" for role in ("forced", "ci") for name in _WHISPER), "non_word")
PHONE_COLUMNS = (
    *("scored", "guessed", "given", "phones", "vowels", "vowels_heard", "length", "pace"),
    *("logp", "margin", "rival_rarity", "misfit", "misfit_per_phone", "uncertainty", "lost", "cut"),
    *("dropped", "added", "replaced", "rarity", "rarest", "has_misreading", "misread"),
    *(
        "gap_nats",
        "gap_vowel",
        "gap_phones",
        "gap_length",
        "copy_whole",
        "copy_start",
        "copy_share",
        "filler",
    ),
    *(f"{place}_{name}" for place in ("word", "gap") for name in _SOUND),
    *("end_level", "end_fade", "end_delay"),
)
COLUMNS = (
    "is_word",
    "is_gap",
    "is_english",
    "written_twice",
    "punctuation",
    "is_figure",
    "letters",
    *WHISPER_COLUMNS,
    *PHONE_COLUMNS,
)
SUMMARISED = ("forced_doubt", "forced_changed", "scored", "margin", "misfit_per_phone", "uncertainty", "pace")
"""Their mean and median over the words show how clear the whole clip is."""
WIDTH = (2 * NEIGHBOURS + 1) * len(COLUMNS) + 2 * len(SUMMARISED) + 2

_INDEX = {name: index for index, name in enumerate(COLUMNS)}
_UNSCORED = PhoneScores(0.0, 0.0, ())
_Measure = tuple[str, slice, ArrayLike]
"""A column's name, the places that it has values for, and those values."""


def evidence_table(reading: Reading) -> np.ndarray:
    """Return a row for each place, with a value for each of `COLUMNS`."""
    table = np.zeros((2 * len(reading.words) + 1, len(COLUMNS)), dtype=np.float32)
    for name, places, values in _measures(reading):
        table[places, _INDEX[name]] = values
    return table


def without(table: np.ndarray, columns: Sequence[str]) -> np.ndarray:
    """Return the evidence as it would be if a listener had given none of these columns."""
    rest = table.copy()
    rest[..., [_INDEX[name] for name in columns]] = 0.0
    return rest


def is_recognised(table: np.ndarray) -> np.ndarray:
    """Mark the words that the forced Whisper wrote as the text has them, and that sound like no misreading.

    Whisper writes "10-15" for "ten minus fifteen" too.
    """
    listened, changed, missing = (
        table[:, _INDEX[f"forced_{name}"]] for name in ("listened", "changed", "missing")
    )
    return (listened > changed + missing) & (table[:, _INDEX["misread"]] <= 0)


def model_input(table: np.ndarray) -> np.ndarray:
    """Extend each place's evidence with that of its neighbours, and with a summary of the clip."""
    margin = np.zeros((NEIGHBOURS, len(COLUMNS)), dtype=table.dtype)
    padded = np.concatenate([margin, table, margin])
    nearby = [padded[shift : shift + len(table)] for shift in range(2 * NEIGHBOURS + 1)]
    words = table[WORDS, [_INDEX[name] for name in SUMMARISED]]
    size = [len(words) == 1, np.log(min(len(words), LONGEST_WORDS)) / 2]
    ranked = np.sort(words, axis=0)  # np.median is slow, and imports numpy.ma.
    median = (ranked[(len(words) - 1) // 2] + ranked[len(words) // 2]) / 2
    summary = np.concatenate([words.mean(0), median, size], dtype=np.float32)
    return np.hstack([*nearby, np.tile(summary, (len(table), 1))])


def _measures(reading: Reading) -> Iterator[_Measure]:
    same = [one.casefold() == other.casefold() for one, other in pairwise(reading.words)]
    yield "is_word", WORDS, 1.0
    yield "is_gap", GAPS, 1.0
    yield "is_english", WORDS, reading.language == "en"  # Its phones come from two encoders.
    yield "is_figure", WORDS, [any(map(str.isdigit, word)) for word in reading.words]
    yield "letters", WORDS, _count([len(word.encode()) / 5 for word in reading.words])
    yield "written_twice", WORDS, np.logical_or([False, *same], [*same, False])
    yield (
        "punctuation",
        slice(2, -1, 2),
        [not between.isspace() and between != "" for between in _separators(reading)],
    )
    for role, whisper in (("forced", reading.forced), ("ci", reading.ci)):
        for name, places, values in _whisper_measures(whisper) if whisper else ():
            yield f"{role}_{name}", places, values
    in_dictionary = find_language(reading.language).in_dictionary
    for change in reading.forced.differences if reading.forced else ():
        is_one_word = change.kind == "changed" and change.heard.isalpha()
        if is_one_word and in_dictionary(reading.words[change.first]) and not in_dictionary(change.heard):
            yield "non_word", _words_from(change.first, change.count), 1.0
    if (phonemes := reading.phonemes) and phonemes.words:
        yield from _word_measures(phonemes)
        yield from _gap_measures(phonemes.gaps)
        yield from _sound_measures("word", WORDS, [word.sound for word in phonemes.words])
        yield from _sound_measures("gap", GAPS, [gap.sound for gap in phonemes.gaps])
        if ending := phonemes.ending:
            yield "end_level", LAST_WORD, _level(ending.level_db)
            yield "end_fade", LAST_WORD, _seconds(ending.fade_s)
            yield "end_delay", LAST_WORD, _seconds(ending.at_s - (phonemes.words[-1].end_s or 0.0))


def _separators(reading: Reading) -> Iterator[str]:
    """Yield what the text has between each word and the next."""
    rest = reading.text.partition(reading.words[0])[2]
    for word in reading.words[1:]:
        between, _, rest = rest.partition(word)
        yield between


def _whisper_measures(whisper: WhisperReading) -> Iterator[_Measure]:
    yield "listened", WORDS, 1.0
    if words := whisper.likelihoods:
        yield "doubt", WORDS, _nats([-word.logp for word in words])
        yield (
            "rival",
            WORDS,
            _nats([0 if word.rival_logp is None else word.rival_logp - word.logp for word in words]),
        )
    yield "foreign", WORDS, _nats(-whisper.language_logp)
    for difference in whisper.differences:
        if difference.kind == "extra":
            gap = slice(2 * difference.first, 2 * difference.first + 1)
            yield "extra", gap, 1.0
            yield "extra_letters", gap, _count(len(difference.heard.encode()) / 4)
        else:
            yield difference.kind, _words_from(difference.first, difference.count), 1.0
            yield "likeness", _words_from(difference.first, difference.count), difference.likeness


def _word_measures(phonemes: PhonemeReading) -> Iterator[_Measure]:
    words = phonemes.words
    scores = [word.scores or _UNSCORED for word in words]
    phones = np.array([len(word.expected) for word in words])
    length_s = np.array([(word.end_s or 0.0) - (word.start_s or 0.0) for word in words])
    misfit = np.array([score.misfit_nats for score in scores])
    yield "scored", WORDS, [word.scores is not None for word in words]
    yield "guessed", WORDS, [word.guessed for word in words]
    yield "given", WORDS, [word.given for word in words]
    yield "phones", WORDS, _count(phones)
    yield "vowels", WORDS, _count([count_vowels(word.expected) for word in words])
    yield (
        "vowels_heard",
        WORDS,
        _count([count_vowels(word.heard) - count_vowels(word.expected) for word in words]),
    )
    yield "length", WORDS, _seconds(length_s)
    yield "pace", WORDS, _seconds(4 * length_s / np.maximum(phones, 1))
    yield "logp", WORDS, _nats([-score.logp for score in scores])
    yield "margin", WORDS, _nats([-score.margin for score in scores])
    yield "misfit", WORDS, _nats(misfit)
    yield "misfit_per_phone", WORDS, _nats(4 * misfit / np.maximum(phones, 1))
    yield (
        "uncertainty",
        WORDS,
        _nats(8 * ([-score.logp for score in scores] - misfit) / np.maximum(phones, 1)),
    )
    yield "lost", WORDS, _nats([score.lost_nats for score in scores])
    yield "cut", WORDS, _nats([score.cut_nats for score in scores])
    misread = [other.nats if (other := word.other_reading) and other.ruled_out else None for word in words]
    yield "has_misreading", WORDS, [nats is not None for nats in misread]
    yield "misread", WORDS, _nats([nats or 0.0 for nats in misread])
    edits = np.array([_edit_measures(word, phonemes.language) for word in words])
    dropped, added, replaced, rarity, rarest, rival_rarity = edits.T
    yield "dropped", WORDS, _count(dropped)
    yield "added", WORDS, _count(added)
    yield "replaced", WORDS, _count(replaced)
    yield "rarity", WORDS, _count(rarity / 6)
    yield "rarest", WORDS, _beyond_the_commonest(rarest)
    yield "rival_rarity", WORDS, _beyond_the_commonest(rival_rarity)


def _edit_measures(word: WordPhones, language: str) -> list[float]:
    """Count the phones that were dropped, added and replaced, and say how rare that is in good speech.

    The rarities are of all the changes, of the rarest, and of those that would make a likelier rival.
    """
    edits = align_phones(word.expected, word.heard, language) if word.heard != word.expected else ()
    has_rival = word.scores is not None and word.scores.margin < 0
    rival = align_phones(word.expected, word.scores.rival, language) if word.scores and has_rival else ()
    rarities = rarities_nats(edits)
    return [
        sum(edit.cost for edit in edits if edit.heard is None),
        sum(edit.cost for edit in edits if edit.expected is None),
        sum(edit.cost for edit in edits if edit.expected and edit.heard),
        sum(rarities),
        max(rarities, default=0.0),
        sum(rarities_nats(rival)),
    ]


def _gap_measures(gaps: Sequence[Gap]) -> Iterator[_Measure]:
    if not gaps:
        return
    copies = np.array([gap.copy.nats if gap.copy else 0.0 for gap in gaps])
    is_whole = np.array([bool(gap.copy and gap.copy.whole) for gap in gaps])
    yield "gap_nats", GAPS, _nats([4 * gap.nats for gap in gaps], most=240.0)
    yield "gap_vowel", GAPS, _nats([4 * gap.vowel_nats for gap in gaps], most=240.0)
    yield "gap_phones", GAPS, _count([len(gap.phones) for gap in gaps])
    yield "gap_length", GAPS, _seconds([gap.length_s for gap in gaps])
    yield "filler", GAPS, [bool(gap.phones) and set(gap.phones) <= FILLER_PHONES for gap in gaps]
    yield "copy_whole", GAPS, _nats(copies * is_whole)
    yield "copy_start", GAPS, _nats(copies * ~is_whole)
    yield "copy_share", GAPS, np.minimum(copies / np.maximum([gap.nats for gap in gaps], 1.0), 1.0)


def _sound_measures(place: str, places: slice, sounds: Sequence[Sound]) -> Iterator[_Measure]:
    if not sounds:
        return
    yield f"{place}_level", places, _level([sound.level_db for sound in sounds])
    yield f"{place}_voiced", places, _seconds([sound.voiced_s for sound in sounds])
    yield f"{place}_separate_voice", places, _seconds([sound.separate_voice_s for sound in sounds])
    yield f"{place}_broken_off", places, np.log1p([200 * sound.broken_off for sound in sounds]) / 2


def _words_from(first: int, count: int) -> slice:
    return slice(2 * first + 1, 2 * (first + count), 2)


# Each scale is capped and grows ever more slowly, so that no listener outvotes the rest by being very sure.


def _clipped(values: ArrayLike, least: float, most: float) -> np.ndarray:
    """Do what `np.clip` does, in a third of its time on arrays as short as these."""
    return np.minimum(np.maximum(values, least), most)


def _nats(values: ArrayLike, most: float = 60.0) -> np.ndarray:
    return np.arcsinh(_clipped(values, -most, most)) / 2


def _count(values: ArrayLike) -> np.ndarray:
    return np.arcsinh(_clipped(values, -12, 12))


def _beyond_the_commonest(rarity_nats: ArrayLike) -> np.ndarray:
    return (_clipped(rarity_nats, 3.0, 16.0) - 3.0) / 3


def _seconds(values: ArrayLike) -> np.ndarray:
    return np.arcsinh(10 * _clipped(values, -1.0, 1.0))


def _level(decibels: ArrayLike) -> np.ndarray:
    return (_clipped(decibels, -45.0, 10.0) + 45.0) / 25
