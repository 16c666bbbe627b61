"""The sets that the built-in calibrations are fitted on, their weights, and judging them with a panel."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from spliced_sets import ADDED, IN_SENTENCES, doubled, spliced
from trial_sets import build

from evalkit.faults.catalogue import HARMLESS
from evalkit.inputs.labels import manifest_labels
from evalkit.listeners.panels import PANELS
from evalkit.records import JudgedRun, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts import checks
from evalkit.verdicts.calibration import Calibration, Fusion, Weights
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES
from evalkit.verdicts.odds import CHANGED
from evalkit.verdicts.refit import Labelled
from evalkit.workflows.calibrate.from_labels import labelled_clips
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession
from evalkit.workflows.self_calibration.fit import SPLICE_KINDS

PULL = 1.0
GUESSED_SHARE = 0.5
START = {
    "forced_doubt": 1.2,
    "both_non_word": 2.0,
    "both_long": 1.0,
    "phones_distant": 0.0,
    "phones_sentence": 0.2,
    **dict.fromkeys(("forced_rival_alone", "ci_rival_alone", "heard"), 0.0),
}
"""Where the fit starts, and what `PULL` holds it near. Every other weight starts at 0.5."""
FITTED = {
    "rhymes": (0.7, 2.4),
    "commands": (5.0, 1.8),
    "learners": (6.5, 8.0),
    "learners-edited": (0.3, 0.6),
    "synthetic": (7.5, 6.5),
    "slurred": (3.0, 1.5),
    "rhymes-spliced": (1.0, 0.7),
    "commands-spliced": (1.0, 0.7),
    "tts": (6.75, 1.0),
    "tts-spliced": (2.0, 2.5),
    "tts-doubled": (2.0, 2.0),
    "digits": (1.0, 1.0),
    "digits-spliced": (1.0, 1.0),
    "mandarin": (1.0, 1.0),
    "mandarin-spliced": (1.0, 1.0),
}
"""The weight of each good and each garbled clip. Sentences and sets of many speakers count for more."""
CHANGED_SOUNDS = ("rhymes", "commands", "learners", "synthetic", "slurred")
HARD_SPLICES = ("repeat", "stutter")
"""These count twice in English."""
CLIPPED_WORD_WEIGHT = 0.2
"""Many of the good one-word recordings are a little clipped themselves."""
LOST_SHORT_WEIGHT = 0.5
"""Good speech swallows such words too."""
REALLY_WRONG = "cosyvoice-36c8965d"
"""This `tts` clip says "Sunday" for "Sun". Nothing is fitted on it or its edits, but they count as good."""
UNSEEN = ("qwen", "qwen-edited", "qwen-spliced", "tts-hard", "sandbox-words", "sandbox-sentences")
"""Nothing is fitted on these."""
TURBO_CLIPS = {
    "tts-spliced": dict.fromkeys(IN_SENTENCES, 30) | dict.fromkeys(HARMLESS, 8),
    "qwen-spliced": dict.fromkeys(IN_SENTENCES, 10) | dict.fromkeys(HARMLESS, 2),
    "rhymes-spliced": dict.fromkeys((*ADDED, "clipped"), 20) | dict.fromkeys(HARMLESS, 10),
    "commands-spliced": dict.fromkeys((*ADDED, "clipped"), 20) | dict.fromkeys(HARMLESS, 10),
    "mandarin": {None: 80},
    "mandarin-spliced": dict.fromkeys(("repeat", "lost", "swapped"), 40),
    "tts-hard": {None: 40},
}
"""`turbo` is several times slower, so of these sets it hears only the first clips of each kind."""


class WorkFolder:
    """The sets under a work folder. What has been made or heard there is not made or heard again."""

    def __init__(self, audio: Path, work: Path) -> None:
        self._audio, self._work = audio, work
        self._small = JudgingSession(verdicts_only("small"))

    def run(self, name: str) -> RunFolder:
        source, _, how = name.rpartition("-")
        if make := {"spliced": spliced, "doubled": doubled}.get(how):
            return make(source, self._small.judge(self.run(source)), self._work / name)
        return build(name, self._audio, self._work)

    def heard(self, names: Iterable[str], panel: str) -> dict[str, JudgedRun]:
        judge = self._small if panel == "small" else JudgingSession(verdicts_only(panel))
        runs = {name: self.run(name) for name in names}
        return {name: judge.judge(run, heard_by(panel, name, run.samples())) for name, run in runs.items()}


def verdicts_only(panel: str, **options: str) -> JudgeOptions:
    return JudgeOptions(panel=panel, voice_model="none", **options)


def heard_by(panel: str, name: str, samples: Sequence[Sample]) -> list[str]:
    if panel == "small" or name not in TURBO_CLIPS:
        return [sample.id for sample in samples]
    left, chosen = Counter(TURBO_CLIPS[name]), []
    for sample in samples:
        if left[kind := sample.extra.get("fault")] > 0:
            left[kind] -= 1
            chosen.append(sample.id)
    return chosen


def blank(panel: str) -> Calibration:
    """Return the calibration that a fit starts from. In `small`, the CI judge's Whisper is the forced one."""

    def fusion(names: Iterable[str]) -> Fusion:
        return Fusion({name: START.get(name, 0.5) for name in names}, -6.0, 0.0)

    whisper = [name for name in WHISPER_FEATURES if panel != "small" or not name.startswith("ci_")]
    check_fusions = {kind: fusion(names) for kind, names in checks.CHECK_FEATURES.items()}
    english = Weights(fusion(whisper), fusion([*whisper, *PHONE_FEATURES]), check_fusions, GUESSED_SHARE)
    return Calibration(
        **vars(english),
        name=panel,
        models=PANELS[panel],
        languages={"zh": english},
        fitted_on=", ".join(FITTED),
    )


def fitting_clips(judged: Mapping[str, JudgedRun]) -> dict[str, list[Labelled]]:
    sets = {}
    for name, weights in FITTED.items():
        labels = manifest_labels([result.sample for result in judged[name].results])
        run = RunFolder.open(judged[name].path)
        clips = labelled_clips(run, judged[name].panel.key, labels)
        scale = len(run.samples()) / len(clips)  # A set counts the same when a panel hears only part of it.
        sets[name] = [weighted(clip, name, weights[clip.garbled] * scale) for clip in clips]
    return sets


def weighted(clip: Labelled, name: str, weight: float) -> Labelled:
    fault = clip.sample.extra.get("fault")
    repaired = name.endswith(("-spliced", "-doubled")) and not name.startswith("mandarin")
    if REALLY_WRONG in clip.sample.id:
        weight = 0
    elif name in ("rhymes-spliced", "commands-spliced") and fault == "clipped":
        weight *= CLIPPED_WORD_WEIGHT
    elif fault == "lost-short":
        weight *= LOST_SHORT_WEIGHT
    elif repaired and fault in HARD_SPLICES:
        weight *= 2
    return replace(clip, weight=weight, audible_to_whisper=not repaired, kinds=known_kinds(clip, name))


def known_kinds(clip: Labelled, name: str) -> tuple[str, ...]:
    fault = clip.sample.extra.get("fault")
    if not clip.garbled:
        return ()
    if fault in SPLICE_KINDS:
        return SPLICE_KINDS[fault]
    if name == "mandarin-spliced":
        return (CHANGED,)
    return (CHANGED, checks.SLURRED) if name in CHANGED_SOUNDS else ()
