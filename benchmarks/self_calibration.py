"""How a panel with no built-in fit does once it has calibrated itself, on audio that is not in the kit.

    python benchmarks/self_calibration.py AUDIO [PHONEME_MODEL...] [--turbo] [--clips N] [--faults N]

Each phoneme model listens beside whisper-small. The `--work` folder is shared with accuracy.py.
`--turbo` tries `small`'s weights on the readings of that panel's larger Whisper.

No clip is heard again on Whisper's full window: which clips would be depends on the calibration, and the
columns of a table are to decide the same readings.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from accuracy import print_table
from fault_rows import is_good, of_kind, panel_fails, rate
from fitting_sets import WorkFolder, verdicts_only
from spliced_sets import IN_SENTENCES

from evalkit.listeners.panels import PANELS
from evalkit.readings import Reading
from evalkit.records import Result, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts.calibration import Calibration
from evalkit.verdicts.decide import decide
from evalkit.wording import deaf_sentences, self_check_phrase
from evalkit.workflows.judge.calibrations import calibration_for
from evalkit.workflows.judge.clips import chunks
from evalkit.workflows.judge.judging_session import JudgingSession

NAMES = ("rhymes", "commands", "tts", "tts-spliced")

Trials = dict[str, tuple[RunFolder, list[Sample]]]
Heard = dict[str, list[tuple[Sample, Reading]]]


def chosen_trials(work: WorkFolder, clips: int, faults: int) -> Trials:
    """Choose recordings in the order of their digests, each with all of its texts."""
    trials = {}
    for name in NAMES:
        run = work.run(name)
        samples = run.samples()
        if name.endswith("-spliced"):
            kinds = ([sample for sample in samples if sample.extra["fault"] == kind] for kind in IN_SENTENCES)
            trials[name] = run, [sample for kind in kinds for sample in kind[:faults]]
        else:
            kept = set(sorted({sample.audio_sha256 for sample in samples})[:clips])
            trials[name] = run, [sample for sample in samples if sample.audio_sha256 in kept]
    return trials


def hear(trials: Trials, judge: JudgingSession) -> Heard:
    panel, heard = judge.load(), {name: [] for name in trials}
    for name, (run, samples) in trials.items():
        for loaded, _ in chunks(run, samples, panel.chunk_s):
            for item, (reading,) in zip(loaded, panel.read([item.clip for item in loaded]), strict=True):
                heard[name].append((item.sample, reading))
    return heard


def rows(heard: Heard, calibration: Calibration) -> Iterator[tuple[str, str]]:
    sets = {
        name: [Result(sample, decide(sample, None, reading, calibration)) for sample, reading in pairs]
        for name, pairs in heard.items()
    }
    words = [r for r in sets["rhymes"] + sets["commands"] if r.sample.extra["truth"] != "broken"]
    yield "good words failed", rate(panel_fails(r) for r in words if is_good(r))
    yield "wrong words passed", rate(not panel_fails(r) for r in words if not is_good(r))
    yield "good sentences failed", rate(map(panel_fails, sets["tts"]))
    yield "faults cut into them, caught", rate(map(panel_fails, of_kind(sets["tts-spliced"], *IN_SENTENCES)))


def report_phoneme_model(trials: Trials, model: str) -> None:
    judge = JudgingSession(verdicts_only("small", phoneme_model=model))
    judge.load()
    began = time.process_time()
    fitted = judge.calibration()
    print(f"\n{Path(model).name} took {time.process_time() - began:.0f} s of CPU time, after loading.")
    print(f"It is {self_check_phrase(fitted.self_check)}.", *deaf_sentences(fitted.self_check), flush=True)
    heard, carried = hear(trials, judge), calibration_for(judge.options.models)
    print_table(Path(model).name, {"`small`'s weights": rows(heard, carried), "its own": rows(heard, fitted)})


def report_turbo(trials: Trials) -> None:
    heard = hear(trials, JudgingSession(verdicts_only("turbo")))
    fitted, small = (calibration_for(PANELS[name]) for name in ("turbo", "small"))
    carried = replace(small, models=fitted.models)
    print_table("`turbo`", {"`small`'s weights": rows(heard, carried), "its own": rows(heard, fitted)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--turbo", action="store_true")
    parser.add_argument("--clips", type=int, default=1000, help="the most recordings of each set")
    parser.add_argument("--faults", type=int, default=30, help="the most sentences with each kind of fault")
    parser.add_argument("--work", type=Path, default=Path("reports/accuracy"))
    arguments = parser.parse_args()
    trials = chosen_trials(WorkFolder(arguments.audio, arguments.work), arguments.clips, arguments.faults)
    for model in arguments.models:
        report_phoneme_model(trials, model)
    if arguments.turbo:
        report_turbo(trials)


if __name__ == "__main__":
    main()
