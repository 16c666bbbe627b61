"""The kinds and groups that a clip belongs to. A page counts, flags and filters its clips by these alone."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from evalkit.records import FlawKind, Result, Sample, Verdict, WordVerdict
from evalkit.reporting import clip_groups
from evalkit.stats.listeners import CI_JUDGE, UNKNOWN_CAUSE, by_listener, listeners_of
from evalkit.stats.trials import is_flawed, select_trials
from evalkit.stats.words.worst import NONE_FAILED, Worst
from evalkit.text.language_table import find_language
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
    "CI judge catches": Kind(),
    "CI judge heard": Kind(),
    "judged": Kind(),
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
        "CI judge catches": ci_fails and verdict is not Verdict.CORRECT,
        "CI judge heard": ci_fails is not None,
        "judged": verdict is not Verdict.ERROR,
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


def _finding_groups(result: Result) -> Iterator[str]:
    """Name a trial's groups by the checks that it missed, and by its signs of another language."""
    judgement = result.judgement
    yield from (clip_groups.unchecked(flaw, reason) for flaw, reason in judgement.unchecked.items())
    if judgement.lacking:
        yield clip_groups.lacking(judgement.lacking)
    if is_flawed(result) is None:
        yield clip_groups.NEVER_CHECKED
    if (heard := judgement.detected_language) and heard != find_language(result.sample.language).code:
        yield from (clip_groups.OTHER_LANGUAGE, clip_groups.heard_as(heard))
    if judgement.tone_tags:
        yield clip_groups.TONES


class ClipIndex:
    """Sorts a run's clips into kinds, such as `miss`, and groups, such as `turn: 2`."""

    def __init__(
        self,
        results: Sequence[Result],
        by: str | None,
        slices: Mapping[str, str],
        worst: Worst = NONE_FAILED,
        run: str = "",
    ) -> None:
        """`slices` gives each sample's value of `by`, by its id. `run` names one of a page's several runs."""
        self.run = run
        trials = select_trials(results)
        counted = {result.sample.id for result in (*trials.results, *trials.errors)}
        self.kinds = {
            result.sample.id: kinds_of(result)
            if result.sample.id in counted
            else ["duplicate", "judged", *["warning"] * bool(result.judgement.warnings)]
            for result in results
        }
        counts = Counter(kind for kinds in self.kinds.values() for kind in kinds)
        self.counts = {kind: counts[kind] for kind in KINDS if counts[kind]}
        self.menu = list(dict.fromkeys(filter(None, [by, "language", "turn", "case"])))
        """The names of the groups that a page offers in its menu."""
        self._listeners = listeners_of(trials)
        self._by, self._slices = by, slices
        self._worst_words = {normal_spelling(tally.word): tally.word for tally in worst.words}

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
        groups.append(clip_groups.with_verdict(result.judgement.verdict))
        groups += [clip_groups.READ_AGAIN] if result.judgement.reread else []
        if {"duplicate", "error"}.isdisjoint(self.kinds[sample.id]):  # Only trials count in these.
            groups += [*self._listener_groups(result), *_finding_groups(result), *self._word_groups(result)]
        return list(dict.fromkeys(groups))

    def _listener_groups(self, result: Result) -> Iterator[str]:
        is_garbled = result.judgement.verdict.counts_as("garbled")
        causes = {call.listener: call.cause for call in result.judgement.calls}
        for name in self._listeners:
            failed = by_listener(name)(result)
            if failed is None:
                yield from [clip_groups.abstained(name)] if name in causes else []
                continue
            if failed:
                yield clip_groups.failed_by(name)
            elif is_garbled:
                yield clip_groups.missed_by(name)
            if failed != is_garbled:
                yield clip_groups.overruled(name, causes.get(name) or UNKNOWN_CAUSE)

    def _word_groups(self, result: Result) -> Iterator[str]:
        words, language = result.judgement.words, result.sample.language
        yield from (change_group(*change) for change in sound_changes(words, language))
        if result.judgement.verdict is not Verdict.BROKEN:  # A broken clip is the failure of no one word.
            failed = [word for word in words if word.failed]
            names = (self._worst_words.get(normal_spelling(word.word)) for word in failed)
            yield from (f"word: {name}" for name in names if name)
            yield from (f"sound: {expected}" for expected, _ in sound_changes(failed, language) if expected)
