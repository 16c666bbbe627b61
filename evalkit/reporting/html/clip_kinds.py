"""The kinds and groups that a clip belongs to. A page counts, flags and filters its clips by these alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalkit.records import FlawKind, Result, Sample, Verdict, WordVerdict
from evalkit.stats.listeners import CI_JUDGE, by_listener
from evalkit.stats.summary import Summary
from evalkit.stats.trials import select_trials
from evalkit.text.phone_alignment import align_phones
from evalkit.text.scripts import normal_spelling


@dataclass(frozen=True)
class Kind:
    meaning: str = ""
    """What the page says beside the count. A kind without this is only offered as a filter."""
    plural: str = ""
    flagged: bool = False
    """Whether a clip's row names it."""


KINDS: Mapping[str, Kind] = {
    "garbled": Kind("wrong, broken or degraded"),
    "wrong or broken": Kind(),
    "wrong": Kind("other, missing or extra words"),
    "broken": Kind("silence, noise, too long or cut short"),
    "degraded": Kind("the right words, badly said"),
    "correct": Kind("said as written"),
    "error": Kind("nothing to judge, so in no rate", "errors"),
    "false alarm": Kind("a good clip that the CI judge fails", "false alarms", flagged=True),
    "miss": Kind("a garbled clip that the CI judge passes", "misses", flagged=True),
    "CI judge fails": Kind(),
    "flawed": Kind("sounds or arrives badly, whatever its words"),
    **{kind: Kind(flagged=True) for kind in FlawKind},
    "thinker fault": Kind("the reply's text was wrong", "thinker faults", flagged=True),
    "doubtful": Kind("the panel is unsure, so listen to it", flagged=True),
    "guessed": Kind("has a word with no known pronunciation", flagged=True),
    "warning": Kind("a suspect join between streamed chunks", "warnings", flagged=True),
    "duplicate": Kind("the same seed and audio again, so in no rate", "duplicates", flagged=True),
}

NEED_A_LOOK = ("garbled", "error", "flawed", "false alarm", "thinker fault", "doubtful", "warning")
"""The kinds that a list starts with, in this order."""


def kinds_of(result: Result) -> list[str]:
    judgement = result.judgement
    verdict = judgement.verdict
    ci_fails = None if verdict is Verdict.ERROR else by_listener(CI_JUDGE)(result)
    applies = {
        verdict.value: True,
        "garbled": verdict.counts_as("garbled"),
        "wrong or broken": verdict.counts_as("wrong"),
        "false alarm": ci_fails is True and verdict is Verdict.CORRECT,
        "miss": ci_fails is False and verdict is not Verdict.CORRECT,
        "CI judge fails": ci_fails,
        "flawed": judgement.flaws,
        **{flaw.kind.value: True for flaw in judgement.flaws},
        "thinker fault": judgement.thinker_fault,
        "doubtful": judgement.review,
        "guessed": judgement.guessed_words,
        "warning": judgement.warnings,
    }
    return [kind for kind, is_true in applies.items() if is_true]


def flags_of(kinds: Iterable[str]) -> list[str]:
    return [kind for kind in kinds if KINDS[kind].flagged]


def sound_changes(words: Iterable[WordVerdict], language: str) -> list[tuple[str | None, str | None]]:
    """List, once each, the expected and the heard sounds that differ by more than good speech does."""
    edits = (
        edit for word in words for edit in align_phones(word.expected_phones, word.heard_phones, language)
    )
    return list(dict.fromkeys((edit.expected, edit.heard) for edit in edits if edit.cost))


def change_group(expected: str | None, heard: str | None) -> str:
    """Name the group of the clips in which one sound became another."""
    return f"change: {expected or '–'} → {heard or '–'}"


def conversation_of(sample: Sample) -> str:
    """Name the group of the turns that were spoken in one conversation with this sample."""
    return f"conversation: {sample.conversation}, repeat {sample.repeat + 1}"


class ClipIndex:
    """Sorts a run's clips into kinds, such as `miss`, and groups, such as `turn: 2`."""

    def __init__(self, results: Sequence[Result], summary: Summary, slices: Mapping[str, str]) -> None:
        """`slices` gives each sample's value of `summary.by`, by its id."""
        trials = select_trials(results)
        counted = {result.sample.id for result in (*trials.results, *trials.errors)}
        self.kinds = {
            result.sample.id: kinds_of(result)
            if result.sample.id in counted
            else ["duplicate", *["warning"] * bool(result.judgement.warnings)]
            for result in results
        }
        counts = Counter(kind for kinds in self.kinds.values() for kind in kinds)
        self.counts = {kind: counts[kind] for kind in KINDS if counts[kind]}
        self.menu = list(dict.fromkeys(filter(None, [summary.by, "language", "turn", "case"])))
        """The names of the groups that a page offers in its menu."""
        self._listeners = list(summary.listeners)
        self._by, self._slices = summary.by, slices
        self._worst_words = {normal_spelling(tally.word): tally.word for tally in summary.worst.words}

    def urgency(self, result: Result) -> int:
        """Return the place in `NEED_A_LOOK` of a clip's first such kind, or its length if there is none."""
        kinds = self.kinds[result.sample.id]
        return next((place for place, kind in enumerate(NEED_A_LOOK) if kind in kinds), len(NEED_A_LOOK))

    def groups_of(self, result: Result) -> list[str]:
        sample = result.sample
        values = {
            "case": sample.case,
            "language": sample.language_tag or sample.language,
            "turn": sample.turn,
            self._by: self._slices.get(sample.id),
        }
        groups = [f"{name}: {value}" for name, value in values.items() if value is not None]
        groups += [conversation_of(sample)] if sample.conversation else []
        if {"duplicate", "error"}.isdisjoint(self.kinds[sample.id]):  # Those count in no listener's rate.
            groups += [f"failed by: {name}" for name in self._listeners if by_listener(name)(result)]
        return list(dict.fromkeys([*groups, *self._word_groups(result)]))

    def _word_groups(self, result: Result) -> Iterator[str]:
        words, language = result.judgement.words, result.sample.language
        yield from (change_group(*change) for change in sound_changes(words, language))
        if result.judgement.verdict is not Verdict.BROKEN:  # A broken clip is the failure of no one word.
            failed = [word for word in words if word.failed]
            names = (self._worst_words.get(normal_spelling(word.word)) for word in failed)
            yield from (f"word: {name}" for name in names if name)
            yield from (f"sound: {expected}" for expected, _ in sound_changes(failed, language) if expected)
