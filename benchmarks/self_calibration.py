"""How a panel with no built-in fit does once it has calibrated itself, on audio that is not in the kit.

    python benchmarks/self_calibration.py AUDIO PHONEME_MODEL... [--work FOLDER]

Each phoneme model listens beside whisper-small. The work folder is shared with accuracy.py.
The last table tries `small`'s weights on the readings of `turbo`'s larger Whisper.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from accuracy import print_table
from fault_rows import Sets, is_good, of_kind, panel_fails, rate
from fitting_sets import WorkFolder
from spliced_sets import IN_SENTENCES

from evalkit.listeners.options import JudgeOptions
from evalkit.listeners.panels import PANELS
from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration import Calibration
from evalkit.wording import self_check_phrase
from evalkit.workflows.judge.calibrations import calibration_for
from evalkit.workflows.judge.results import results_under

NAMES = ("rhymes", "commands", "tts", "tts-spliced")


def rows(sets: Sets) -> Iterator[tuple[str, str]]:
    words = [r for r in sets["rhymes"] + sets["commands"] if r.sample.extra["truth"] != "broken"]
    yield "good words failed", rate(panel_fails(r) for r in words if is_good(r))
    yield "wrong words passed", rate(not panel_fails(r) for r in words if not is_good(r))
    yield "good sentences failed", rate(map(panel_fails, sets["tts"]))
    yield "faults cut into them, caught", rate(map(panel_fails, of_kind(sets["tts-spliced"], *IN_SENTENCES)))


def under(judged: dict[str, JudgedRun], calibration: Calibration | None = None) -> Iterator[tuple[str, str]]:
    sets = {}
    for name, run in judged.items():
        ids = {result.sample.id for result in run.results}
        own = results_under(RunFolder.open(run.path), run.panel.key, calibration, ids) if calibration else run
        sets[name] = list(own.results)
    return rows(sets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--work", type=Path, default=Path("reports/accuracy"))
    arguments = parser.parse_args()
    work, small = WorkFolder(arguments.audio, arguments.work), calibration_for(PANELS["small"])
    for model in arguments.models:
        judged = work.heard(NAMES, JudgeOptions(panel="small", phoneme_model=model))
        columns = {"self-calibrated": under(judged), "`small`'s weights unchanged": under(judged, small)}
        print_table(Path(model).name, columns)
        print(self_check_phrase(judged["tts"].panel.self_check))
    turbo = work.heard(NAMES, JudgeOptions(panel="turbo"))
    carried = replace(small, models=PANELS["turbo"])
    print_table("`turbo`'s readings", {"its own weights": under(turbo), "`small`'s": under(turbo, carried)})


if __name__ == "__main__":
    main()
