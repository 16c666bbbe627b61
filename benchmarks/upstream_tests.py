"""Print how often upstream's CI judge errs with Whisper's language forced, beside the same with it detected.

    python benchmarks/upstream_tests.py AUDIO [--work FOLDER]

See trial_sets.py for AUDIO. The work folder can be shared with accuracy.py.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from accuracy import print_table
from fault_rows import Sets, is_good, of_kind, rate
from fitting_sets import WorkFolder
from spliced_sets import IN_SENTENCES

from evalkit.records import CiLanguage, Result

COLUMNS: dict[str, CiLanguage] = {
    "language forced: the one-word test": "forced",
    "language detected: the other tests": "detected",
}


def rows(sets: Sets, language: CiLanguage) -> Iterator[tuple[str, str]]:
    def passes(result: Result) -> bool:
        return result.judgement.ci_passes[language]

    for name in ("rhymes", "commands"):
        spoken = [result for result in sets[name] if result.sample.extra["truth"] != "broken"]
        yield f"{name}: good failed", rate(not passes(result) for result in spoken if is_good(result))
        yield f"{name}: bad passed", rate(passes(result) for result in spoken if not is_good(result))
    yield "tts: good failed", rate(not passes(result) for result in sets["tts"])
    yield (
        "tts, with faults cut in: bad passed",
        rate(map(passes, of_kind(sets["tts-spliced"], *IN_SENTENCES))),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--work", type=Path, default=Path("reports/accuracy"))
    options = parser.parse_args()
    judged = WorkFolder(options.audio, options.work).heard(
        ["rhymes", "commands", "tts", "tts-spliced"], "small"
    )
    sets = {name: list(run.results) for name, run in judged.items()}
    print_table("errors", {title: rows(sets, language) for title, language in COLUMNS.items()})


if __name__ == "__main__":
    main()
