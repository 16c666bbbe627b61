"""The accuracy benchmark's rows for added and lost speech."""

import re
from collections.abc import Callable, Iterable, Iterator

from spliced_sets import ADDED, IN_SENTENCES

from evalkit.faults.catalogue import HARMLESS
from evalkit.inputs.labels import manifest_labels
from evalkit.records import Result, Verdict
from evalkit.reporting.results.accuracy import estimate_text
from evalkit.stats.accuracy import share

Sets = dict[str, list[Result]]
Fails = Callable[[Result], bool]
Rows = Iterator[tuple[str, str]]

KINDS_IN_REASONS = {
    "repeat": "{} is repeated",
    "stutter": "stutter on {}",
    "leak": "extra speech before {}",
    "tail": "extra speech after {}",
    "clipped": "cut off in {}",
    **dict.fromkeys(("lost", "lost-short"), "{} is missing"),
}
NEAR_S = 1.0


def panel_fails(result: Result) -> bool:
    return result.judgement.verdict is not Verdict.CORRECT


def is_good(result: Result) -> bool:
    return not manifest_labels([result.sample])[result.sample.id]


def rate(outcomes: Iterable[bool]) -> str:
    return estimate_text(share(outcomes))


def of_kind(results: Iterable[Result], *kinds: str) -> list[Result]:
    return [result for result in results if result.sample.extra["fault"] in kinds]


def spliced_sentences(sets: Sets) -> list[Result]:
    return sets["tts-spliced"] + sets["qwen-spliced"]


def caught_rows(sets: Sets, fails: Fails) -> Rows:
    for kind in IN_SENTENCES:
        yield f"sentences: {kind}", rate(map(fails, of_kind(spliced_sentences(sets), kind)))
    for name in ("tts", "qwen"):
        yield f"{name}: all of those", rate(map(fails, of_kind(sets[f"{name}-spliced"], *IN_SENTENCES)))
    yield "digits: one lost from a run", rate(map(fails, sets["digits-spliced"]))
    yield "a word written twice, said once", rate(map(fails, of_kind(sets["tts-doubled"], "said once")))
    for kind in (*ADDED, "clipped"):
        yield (
            f"words: {kind}",
            rate(map(fails, of_kind(sets["rhymes-spliced"] + sets["commands-spliced"], kind))),
        )
    for kind in ("repeat", "lost", "swapped"):
        yield f"Mandarin: {kind}", rate(map(fails, of_kind(sets["mandarin-spliced"], kind)))
    if others := of_kind(sets["mandarin-spliced"], "leak", "tail", "clipped"):
        yield "Mandarin: leak, tail or clipped", rate(map(fails, others))


def good_rows(sets: Sets, fails: Fails) -> Rows:
    yield "tts: untouched", rate(map(fails, sets["tts"]))
    for name in ("tts", "qwen"):
        yield f"{name}: a harmless edit", rate(map(fails, of_kind(sets[f"{name}-spliced"], *HARMLESS)))
    yield "digits: untouched", rate(map(fails, sets["digits"]))
    yield "a word written and said twice", rate(map(fails, of_kind(sets["tts-doubled"], "said twice")))
    words = sets["rhymes-spliced"] + sets["commands-spliced"]
    yield "words: a breath or a codec", rate(map(fails, of_kind(words, *HARMLESS)))
    yield "Mandarin: untouched", rate(map(fails, sets["mandarin"]))
    yield "tts-hard, which has no labels", rate(map(fails, sets["tts-hard"]))


def named_rows(sets: Sets) -> Rows:
    for kind in IN_SENTENCES:
        caught = filter(panel_fails, of_kind(spliced_sentences(sets), kind))
        yield f"{kind}: of those caught, kind, word and time named", rate(map(names_the_fault, caught))


def names_the_fault(result: Result) -> bool:
    extra = result.sample.extra
    phrase = KINDS_IN_REASONS[extra["fault"]].format(rf"[^;]*\b{re.escape(extra['word'])}\b[^;]*?")
    times = re.findall(rf"{phrase} at ([\d.]+) s", result.judgement.reason)
    return any(abs(float(at_s) - float(extra["at_s"])) <= NEAR_S for at_s in times)
