"""Print the tables of docs/accuracy.md: each panel beside simpler judges.

    python benchmarks/accuracy.py AUDIO [--work FOLDER] [--panel small] [--panel turbo]

See trial_sets.py for AUDIO. A killed run resumes from the readings in the work folder. On the sets that a
calibration is fitted on, every clip is judged by a fit that left its speaker out.
"""

import argparse
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from random import Random

from fault_rows import Fails, Sets, caught_rows, good_rows, is_good, named_rows, panel_fails, rate
from fitting_sets import FITTED, PULL, UNSEEN, WorkFolder, blank, fitting_clips
from trial_sets import EDITS

from evalkit.records import Result, Verdict
from evalkit.reporting.results.accuracy import estimate_text
from evalkit.stats.accuracy import auc, reliability
from evalkit.text.phones import split_phones
from evalkit.verdicts.refit import held_out_results

LOW_SCORE = 3


def upstream_fails(result: Result) -> bool:
    return not result.judgement.ci_judge_pass


def whisper_fails(result: Result) -> bool:
    """Fail a clip unless the forced transcript sounds like the text. A broken signal has none, and fails."""
    return not any(call.passed for call in result.judgement.calls if call.listener == "forced")


def judged_sets(work: WorkFolder, panel: str) -> Sets:
    judged = work.heard([*FITTED, *UNSEEN], panel)
    fitted = fitting_clips(judged)
    held_out = iter(
        held_out_results([clip for clips in fitted.values() for clip in clips], blank(panel), PULL)
    )
    sets = {name: list(islice(held_out, len(clips))) for name, clips in fitted.items()}
    return sets | {name: list(judged[name].results) for name in UNSEEN}


def names_word(result: Result) -> bool:
    word = result.sample.extra["word"].lower()
    return any(word in re.findall(r"[\w']+", named.lower()) for named in result.judgement.named_words)


def names_phoneme(result: Result) -> bool:
    """Return whether the reason names the injected phoneme, or the one that replaced it."""
    before, after = (split_phones(result.sample.extra[side]) for side in ("before", "after"))
    patterns = [rf"(?<!\S){phone} (became|dropped)" for phone in before] + [
        rf"became {phone}(?!\w)" for phone in after
    ]
    return names_word(result) and any(re.search(pattern, result.judgement.reason) for pattern in patterns)


def names_low_scored_word(result: Result) -> bool:
    scores = zip(result.sample.text.lower().split(), result.sample.extra["word_scores"].split(), strict=True)
    first = result.judgement.named_words[0].lower().split()[0] if result.judgement.named_words else None
    return any(word == first and int(score) <= LOW_SCORE for word, score in scores)


def error_rows(sets: Sets, fails: Fails) -> Iterator[tuple[str, str]]:
    """Yield the figures that any judge has."""
    for name in ("rhymes", "commands", "learners", "qwen", "sandbox-words", "sandbox-sentences"):
        english = [r for r in sets[name] if r.sample.language == "en"]
        yield f"{name}: good failed", rate(fails(r) for r in english if is_good(r))
        if bad := [r for r in english if not is_good(r) and r.sample.extra.get("truth") != "broken"]:
            yield f"{name}: bad passed", rate(not fails(r) for r in bad)
    yield "qwen, text edited: bad passed", rate(not fails(r) for r in sets["qwen-edited"])
    if fails is not whisper_fails:  # The forced Whisper is not asked about a broken signal.
        yield "no speech: passed", rate(not fails(r) for r in no_speech(sets))


def no_speech(sets: Sets) -> list[Result]:
    return [r for r in sets["commands"] if r.sample.extra["truth"] == "broken"]


def explanation_rows(sets: Sets) -> Iterator[tuple[str, str]]:
    """Yield the figures that only a panel has."""
    for name in ("rhymes", "commands"):
        caught = [r for r in sets[name] if r.sample.extra["truth"] == "wrong" and panel_fails(r)]
        yield (
            f"{name}: caught, and called `wrong`",
            rate(r.judgement.verdict is Verdict.WRONG for r in caught),
        )
    yield "no speech: called `broken`", rate(r.judgement.verdict is Verdict.BROKEN for r in no_speech(sets))
    garbled, good = ([r for r in sets["learners"] if is_good(r) is wanted] for wanted in (False, True))
    area = auc(*([r.judgement.p_garbled for r in side] for side in (garbled, good)))
    yield "learners: AUC", f"{area.value:.3f} ({area.low:.3f} to {area.high:.3f})"
    yield "learners: first word named scored 3 or less", rate(map(names_low_scored_word, garbled))
    yield "the same, of those caught", rate(map(names_low_scored_word, filter(panel_fails, garbled)))
    yield "qwen, text edited: caught, word named", rate(map(names_word, sets["qwen-edited"]))
    for kind in EDITS:
        yield (
            f"the same, word {kind}",
            rate(names_word(r) for r in sets["qwen-edited"] if r.sample.extra["fault"] == kind),
        )
    yield (
        "qwen, Korean and Chinese: failed",
        rate(panel_fails(r) for r in sets["qwen"] if r.sample.language != "en"),
    )
    for name in ("sandbox-words", "sandbox-sentences"):
        yield f"{name}: caught, phoneme named", rate(names_phoneme(r) for r in sets[name] if not is_good(r))
    yield from named_rows(sets)


def reliability_rows(sets: Sets) -> Iterator[tuple[str, str]]:
    """Compare `p_garbled` with the truth on as many garbled clips as good ones, which is its prior."""
    results = [
        r for name in ("rhymes", "commands", "learners", "synthetic", "tts-doubled") for r in sets[name]
    ]
    for name in ("tts", "mandarin"):
        clips = sets[name] + sets[f"{name}-spliced"]
        good, garbled = ([r for r in clips if is_good(r) is wanted] for wanted in (True, False))
        count = min(len(good), len(garbled))
        results += Random(0).sample(good, count) + Random(0).sample(garbled, count)
    predictions = [(r.judgement.p_garbled, not is_good(r)) for r in results if r.judgement.words]
    for band in reliability(predictions):
        yield f"{band.low:g} to {band.high:g}", f"{band.predicted:.1%}: {estimate_text(band.observed)}"


def print_table(title: str, columns: dict[str, Iterable[tuple[str, str]]]) -> None:
    cells = {name: dict(rows) for name, rows in columns.items()}
    print(f"\n| {title} | {' | '.join(cells)} |\n|{'---|' * (len(cells) + 1)}")
    for row in next(iter(cells.values())):
        print(f"| {row} | {' | '.join(column.get(row, '-') for column in cells.values())} |")


def report(panels: dict[str, Sets]) -> None:
    first, sets = next(iter(panels.items()))
    for title, rows in {
        "errors": error_rows,
        "faults caught": caught_rows,
        "good clips failed": good_rows,
    }.items():
        simpler = {"upstream's rule": upstream_fails, f"`{first}`'s forced Whisper alone": whisper_fails}
        print_table(
            title,
            {f"`{panel}`": rows(panel_sets, panel_fails) for panel, panel_sets in panels.items()}
            | {name: rows(sets, fails) for name, fails in simpler.items()},
        )
    print_table(
        "explanations", {f"`{panel}`": explanation_rows(panel_sets) for panel, panel_sets in panels.items()}
    )
    print_table(
        "`p_garbled`",
        {
            f"`{panel}`, predicted: observed": reliability_rows(panel_sets)
            for panel, panel_sets in panels.items()
        },
    )
    for panel, panel_sets in panels.items():
        print(f"\nUntouched qwen and tts clips that `{panel}` fails:")
        for result in filter(panel_fails, panel_sets["qwen"] + panel_sets["tts"]):
            print(f"- {result.sample.id}, {result.judgement.verdict}: {result.judgement.reason}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--work", type=Path, default=Path("reports/accuracy"))
    parser.add_argument("--panel", action="append", choices=["small", "turbo"])
    options = parser.parse_args()
    work = WorkFolder(options.audio, options.work)
    report({panel: judged_sets(work, panel) for panel in options.panel or ("small", "turbo")})


if __name__ == "__main__":
    main()
