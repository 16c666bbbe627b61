"""Print the tables of docs/accuracy.md: each panel beside simpler judges, on the speech that was set aside.

    python benchmarks/accuracy.py WORK [PANEL...]

WORK holds the `test` part, as labelled_runs.py judges it with `small` and with any other PANEL. The
verdicts are decided afresh from its readings, so no model is loaded.
"""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from labelled_runs import GOOD, REAL_TTS, runs_in, session
from made_faults import (
    BESIDE_THE_WORDS,
    HARMLESS_EDITS,
    IN_SENTENCES,
    IN_WORDS,
    OVER_THE_WORDS,
    RARER_SPLICES,
)
from speech_parts import FORMS, TEST

from evalkit.records import Result, Verdict
from evalkit.reporting.results.accuracy import estimate_text
from evalkit.stats.accuracy import auc, reliability, share
from evalkit.text.language_table import find_language

OTHER_EIGHT = ("de", "fr", "es", "it", "pt", "ru", "ja", "ko")
LANGUAGE_GROUPS = {"English": ("en",), "Mandarin": ("zh",), "the other eight": OTHER_EIGHT}
PEOPLE = ("crowd", "mandarin", "languages")
WORDS = ("rhymes", "commands")
UNTOUCHED = ("",)
KINDS_IN_REASONS = {
    "repeat": "is repeated",
    "stutter": "stutter on",
    "leak": "extra speech before",
    "tail": "extra speech after",
    "clipped": "cut off",
    "lost": "is missing",
}
NEAR_S = 1.0
TOTALS = {"code": "codes and spelled strings", "name": "names with a given pronunciation"}

Fails = Callable[[Result], bool]
Rows = Iterator[tuple[str, list[Result]]]


def panel_fails(result: Result) -> bool:
    return result.judgement.verdict is not Verdict.CORRECT


def upstream_fails(result: Result) -> bool:
    return not result.judgement.ci_judge_pass


def one_word_test_fails(result: Result) -> bool:
    return not result.judgement.ci_passes.get("forced")


def whisper_fails(result: Result) -> bool:
    """Fail a clip unless the forced transcript sounds like the text. A broken signal has none, and fails."""
    return not any(call.passed for call in result.judgement.calls if call.listener == "forced")


class Results(list[Result]):
    """One panel's results for the whole part."""

    def pick(
        self,
        sets: Collection[str],
        faults: Collection[str],
        languages: Collection[str] = (),
        is_word: bool | None = None,
    ) -> list[Result]:
        return [
            result
            for result in self
            if result.sample.extra["set"] in sets
            and result.sample.extra["fault"] in faults
            and (not languages or result.sample.language in languages)
            and is_word in (None, " " not in (result.sample.text or ""))
        ]


def judged(work: Path, panel: str) -> Results:
    """Decide every run that this panel has heard."""
    runs = (
        run for run in runs_in(work, TEST) if any(r.judge.panel.name == panel for r in run.judges().values())
    )
    return Results(result for run in runs for result in session(panel).judge(run).results)


def by_language(results: Results, sets: Collection[str], faults: Collection[str]) -> Rows:
    for name, codes in (
        LANGUAGE_GROUPS | {find_language(code).name: (code,) for code in OTHER_EIGHT}
    ).items():
        yield name, results.pick(sets, faults, codes)


def by_kind(results: Results) -> Rows:
    for name, codes in {"English": ("en",), "the other nine": ("zh", *OTHER_EIGHT)}.items():
        for kind in (*IN_SENTENCES, "lost-short", "near word"):
            yield f"{name}: {kind}", results.pick(REAL_TTS, [kind], codes)
    for kind in ("word not written", "word not said", "written twice, said once", "other language"):
        yield f"all ten: {kind}", results.pick(REAL_TTS, [kind])


def other_good_clips(results: Results) -> Rows:
    yield "real talkers, a harmless edit", results.pick(REAL_TTS, HARMLESS_EDITS)
    yield "real talkers, a flaw", results.pick(REAL_TTS, BESIDE_THE_WORDS)
    yield "real talkers, choppy or overlapped", results.pick(REAL_TTS, OVER_THE_WORDS)
    yield "Kokoro, a filler that is not in the text", results.pick(["kokoro"], ["filler"])
    yield "real talkers, a word written and said twice", results.pick(REAL_TTS, ["written and said twice"])
    for name, codes in LANGUAGE_GROUPS.items():
        yield f"people reading: {name}", results.pick(PEOPLE, UNTOUCHED, codes)
        yield f"Kokoro: {name}", results.pick(["kokoro"], UNTOUCHED, codes)
    for name in (*WORDS, "learners"):
        yield name, results.pick([name], UNTOUCHED)
    yield "sandbox words", results.pick(["piper"], UNTOUCHED, is_word=True)
    yield "sandbox sentences and codes", results.pick(["piper"], UNTOUCHED, is_word=False)


def other_faults(results: Results) -> Rows:
    for name, codes in LANGUAGE_GROUPS.items():
        yield f"people reading, spliced: {name}", results.pick(PEOPLE, IN_SENTENCES, codes)
    for kind in ("unclear", "changed", "extra"):
        yield f"Kokoro, spoken: {kind}", results.pick(["kokoro"], [kind])
    for name in WORDS:
        yield f"{name}: another word", results.pick([name], ["wrong"])
    for kind in IN_WORDS:
        yield f"rhymes and commands: {kind}", results.pick(WORDS, [kind])
    yield "commands: no speech", results.pick(["commands"], ["broken"])
    yield "learners", results.pick(["learners"], ["garbled"])
    yield "sandbox words: one phoneme", results.pick(["piper"], ["unclear"], is_word=True)
    yield "sandbox sentences: one phoneme", results.pick(["piper"], ["unclear"], is_word=False)
    yield "sandbox codes: a lost digit", results.pick(["piper"], RARER_SPLICES[1:])


def spoken_forms(results: Results, fault: str) -> Rows:
    """Group the right readings of numbers, codes and names, or with `fault` the wrong ones."""
    groups: dict[str, dict[str, list[Result]]] = {"all": {}, "class": {}, "language": {}}
    for result in results.pick([FORMS], [fault]):
        kind, language = result.sample.extra["class"], find_language(result.sample.language).name
        side = "English" if language == "English" else "the other nine"
        if kind in TOTALS:
            rows = {"all": TOTALS[kind]}
        else:
            rows = {"all": f"numbers and the like: {side}", "class": f"{side}: {kind}"}
            rows |= {} if side == language else {"language": language}
        for group, row in rows.items():
            groups[group].setdefault(row, []).append(result)
    for group in groups.values():
        yield from sorted(group.items())


def names_kind_and_time(result: Result) -> bool:
    times = re.findall(
        rf"{KINDS_IN_REASONS[result.sample.extra['fault']]}[^;]*? at ([\d.]+) s", result.judgement.reason
    )
    return any(abs(float(at_s) - float(result.sample.extra["at_s"])) <= NEAR_S for at_s in times)


def explanations(results: Results) -> Iterator[tuple[str, str]]:
    def of_caught(picked: list[Result], is_right: Fails) -> str:
        return rate(map(is_right, filter(panel_fails, picked)))

    for kind in KINDS_IN_REASONS:
        yield f"{kind}: kind and time named", of_caught(results.pick(REAL_TTS, [kind]), names_kind_and_time)
    foreign = results.pick([*REAL_TTS, *PEOPLE], ["other language"])
    yield "other language: that language named", of_caught(foreign, names_spoken_language)
    wrong_words = results.pick(WORDS, ["wrong"])
    yield (
        "another word: called `wrong`",
        of_caught(wrong_words, lambda one: one.judgement.verdict is Verdict.WRONG),
    )
    learners = (results.pick(["learners"], [fault]) for fault in ("garbled", ""))
    area = auc(*([result.judgement.p_garbled for result in side] for side in learners))
    yield "learners: AUC of `p_garbled`", f"{area.value:.3f} ({area.low:.3f} to {area.high:.3f})"


def names_spoken_language(result: Result) -> bool:
    name = find_language(result.sample.extra["spoken_language"]).name.replace("Mandarin", "Chinese")
    return result.judgement.reason.startswith(f"spoken in {name}")


def reliability_bands(results: Results) -> Iterator[tuple[str, str]]:
    """Compare `p_garbled` with the truth on as many garbled clips as good ones, which is its prior."""
    weighed = [result for result in results if result.judgement.words]
    good, garbled = (
        [one for one in weighed if (one.sample.extra["label"] == GOOD) is side] for side in (True, False)
    )
    garbled = garbled[:: max(round(len(garbled) / len(good)), 1)]
    outcomes = [(one.judgement.p_garbled, side is garbled) for side in (good, garbled) for one in side]
    for band in reliability(outcomes):
        yield f"{band.low:g} to {band.high:g}", f"{band.predicted:.1%}: {estimate_text(band.observed)}"


def rate(outcomes: Iterable[bool]) -> str:
    return estimate_text(share(outcomes))


def print_table(title: str, columns: Mapping[str, Iterable[tuple[str, str]]]) -> None:
    cells = {name: dict(rows) for name, rows in columns.items()}
    print(f"\n| {title} | {' | '.join(cells)} |\n|{'---|' * (len(cells) + 1)}")
    for row in next(iter(cells.values())):
        print(f"| {row} | {' | '.join(column.get(row, '-') for column in cells.values())} |")


def main(work: Path, names: Collection[str]) -> None:
    panels = {f"`{panel}`": judged(work, panel) for panel in ("small", *names)}
    judges: dict[str, tuple[Results, Fails]] = {
        name: (results, panel_fails) for name, results in panels.items()
    }
    judges["upstream's rule"] = panels["`small`"], upstream_fails
    judges["forced whisper-small alone"] = panels["`small`"], whisper_fails
    tables: dict[str, Callable[[Results], Rows]] = {
        "good sentences failed": lambda results: by_language(results, REAL_TTS, UNTOUCHED),
        "faults caught": lambda results: by_language(results, REAL_TTS, IN_SENTENCES),
        "caught, by kind": by_kind,
        "other good clips failed": other_good_clips,
        "other faults caught": other_faults,
    }
    for title, rows in tables.items():
        columns = {
            name: [(row, rate(map(fails, picked))) for row, picked in rows(results)]
            for name, (results, fails) in judges.items()
        }
        print_table(title, columns)
    for name, (results, fails) in judges.items():
        sides = {"right readings failed": "", "wrong readings caught": "misread"}
        columns = {
            title: [(row, rate(map(fails, picked))) for row, picked in spoken_forms(results, fault)]
            for title, fault in sides.items()
        }
        print_table(f"spoken forms, {name}", columns)
    forced = [
        (f"{name}: {title}", rate(map(one_word_test_fails, panels["`small`"].pick([name], [fault]))))
        for name in WORDS
        for title, fault in (("good clips failed", ""), ("another word caught", "wrong"))
    ]
    print_table("upstream's one-word test", {"its rule, with English forced": forced})
    print_table("of those caught", {name: explanations(results) for name, results in panels.items()})
    print_table(
        "`p_garbled`", {f"{name}, predicted: observed": reliability_bands(r) for name, r in panels.items()}
    )
    print("\nThe real talkers' untouched clips that `small` fails:")
    for result in filter(panel_fails, panels["`small`"].pick(REAL_TTS, UNTOUCHED)):
        print(f"- {result.sample.id} ({result.sample.language}): {result.judgement.reason}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
