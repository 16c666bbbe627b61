"""The words and sounds that fail most. These field names are keys of `--json`: add, and never rename."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from evalkit.records import Result, Verdict, WordVerdict
from evalkit.stats.rates import Estimate, wilson
from evalkit.stats.trials import Trials
from evalkit.text.phone_alignment import align_phones
from evalkit.text.scripts import normal_spelling

KEPT = 20
"""The number of words, and of sounds, that a summary holds."""
EXAMPLES = 3
DROPPED = "dropped"

Key = tuple[str, str]
"""A language, and one of its words or sounds."""


@dataclass(frozen=True)
class WordTally(Estimate):
    """A word's failure rate. Each clip whose text has the word is one trial, however often it occurs."""

    word: str
    """The word as it was written in the first clip in which it failed."""
    language: str
    clips: tuple[str, ...]
    """The ids of the first few clips in which the word failed."""


@dataclass(frozen=True)
class SoundTally(Estimate):
    """A sound's failure rate. A word with the sound is one trial, which fails if it was changed there."""

    sound: str
    language: str
    became: dict[str, int] = field(hash=False)
    """What was heard instead, or `dropped`: the commonest first."""
    words: tuple[str, ...]
    """The few words in which the sound failed most often."""


@dataclass(frozen=True)
class Worst:
    """The words and the sounds that failed at least once, worst first."""

    words: tuple[WordTally, ...]
    sounds: tuple[SoundTally, ...]
    failing_words: int
    """The number of words that failed, including those that are not listed."""
    failing_sounds: int

    def first(self, count: int) -> "Worst":
        return replace(self, words=self.words[:count], sounds=self.sounds[:count])


NONE_FAILED = Worst((), (), 0, 0)


@dataclass
class _Failures:
    written: str
    count: int = 0
    clips: list[str] = field(default_factory=list)


def worst_of(trials: Trials) -> Worst:
    """Rank the words and sounds that fail. Trials are counted only for those that failed at least once."""
    words: dict[Key, _Failures] = {}
    became: dict[Key, Counter[str]] = defaultdict(Counter)
    in_words: dict[Key, Counter[str]] = defaultdict(Counter)
    for result in _counted_results(trials):
        language = result.sample.language
        for spelling, word in _failed_words(result).items():
            failures = words.setdefault((language, spelling), _Failures(word.word))
            failures.count += 1
            failures.clips += [result.sample.id] * (len(failures.clips) < EXAMPLES)
            for sound, heard in _changed_sounds(word, language).items():
                became[language, sound][heard] += 1
                in_words[language, sound][failures.written] += 1
    if not words:
        return NONE_FAILED
    word_trials, sound_trials = _count_trials(trials, words)
    word_rows = [
        WordTally(
            **vars(wilson(failures.count, word_trials[key])),
            word=failures.written,
            language=key[0],
            clips=tuple(failures.clips),
        )
        for key, failures in words.items()
    ]
    sound_rows = [
        SoundTally(
            **vars(wilson(heard.total(), sound_trials[key])),
            sound=key[1],
            language=key[0],
            became=dict(heard.most_common()),
            words=tuple(word for word, _ in in_words[key].most_common(EXAMPLES)),
        )
        for key, heard in became.items()
    ]
    ranked = tuple(sorted(word_rows, key=_rank)), tuple(sorted(sound_rows, key=_rank))
    return Worst(*ranked, len(word_rows), len(sound_rows))


def _rank(tally: Estimate) -> tuple[bool, bool, float]:
    """Sort by the interval's low end, with single failures last, or 1 of 1 would rank above 10 of 30."""
    return tally.failures == 1, tally.trials == 1, -tally.low


def _counted_results(trials: Trials) -> Iterator[Result]:
    """Yield the results that count as trials.

    A broken clip is not the failure of any one word. A case whose clips are all the same counts once.
    """
    identical, seen = set(trials.identical_cases), set()
    for result in trials.results:
        if result.judgement.verdict is not Verdict.BROKEN and result.sample.case not in seen:
            if result.sample.case in identical:
                seen.add(result.sample.case)
            yield result


_spelling = lru_cache(maxsize=2**15)(normal_spelling)


def _failed_words(result: Result) -> dict[str, WordVerdict]:
    """Return the failed words by spelling, each at the first place where it failed."""
    if result.judgement.verdict is Verdict.CORRECT:
        return {}
    return {_spelling(word.word): word for word in reversed(result.judgement.words) if word.failed}


def _was_spoken(word: WordVerdict) -> bool:
    """Return whether most of a word was heard. A lost word may get a few of its neighbours' phones."""
    return 2 * len(word.heard_phones) > len(word.expected_phones)


def _changed_sounds(word: WordVerdict, language: str) -> dict[str, str]:
    edits = align_phones(word.expected_phones, word.heard_phones, language) if _was_spoken(word) else ()
    return {edit.expected: edit.heard or DROPPED for edit in edits if edit.cost and edit.expected}


def _count_trials(trials: Trials, failing: dict[Key, _Failures]) -> tuple[Counter[Key], Counter[Key]]:
    words: dict[str, Counter[str]] = defaultdict(Counter)
    ways: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    spellings: dict[str, set[str]] = defaultdict(set)
    for language, spelling in failing:
        spellings[language].add(spelling)
    for result in _counted_results(trials):
        language = result.sample.language
        distinct = {_spelling(word.word): word for word in result.judgement.words} | _failed_words(result)
        words[language].update(spellings[language].intersection(distinct))
        ways[language].update([word.expected_phones for word in distinct.values() if _was_spoken(word)])
    sounds = Counter[Key]()
    for language, counts in ways.items():
        for phones, count in counts.items():
            sounds.update({(language, sound): count for sound in phones})
    return Counter({key: words[key[0]][key[1]] for key in failing}), sounds
