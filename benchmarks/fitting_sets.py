"""Hearing the sets with a panel, and which of them the built-in calibrations are fitted on."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from spliced_sets import ADDED, HARMLESS, IN_SENTENCES, doubled, spliced
from trial_sets import build

from evalkit.audio.splices import Splice
from evalkit.inputs.labels import own_labels
from evalkit.listeners.panels import PANELS
from evalkit.records import JudgedRun, Sample
from evalkit.store.run_folder import RunFolder
from evalkit.verdicts import checks
from evalkit.verdicts.calibration import Calibration, Fusion, Weights
from evalkit.verdicts.features import PHONE_FEATURES, WHISPER_FEATURES
from evalkit.verdicts.odds import CHANGED
from evalkit.verdicts.refit import Labelled
from evalkit.workflows.calibrate.job import labelled_clips
from evalkit.workflows.judge.job import Judge, JudgeOptions

PULL = 1.0
GUESSED_SHARE = 0.5
START = {
    "forced_doubt": 1.2,
    "both_non_word": 2.0,
    "both_long": 1.0,
    "phones_distant": 0.0,
    "phones_sentence": 0.2,
}
"""Where the fit starts, and what `PULL` holds it near. Every other weight starts at 0.5."""
FITTED = {
    "rhymes": (1.0, 1.3),
    "commands": (3.2, 1.5),
    "learners": (6.5, 6.5),
    "learners-edited": (0.3, 0.3),
    "synthetic": (3.0, 4.5),
    "slurred": (3.0, 1.5),
    "rhymes-spliced": (1.0, 0.7),
    "commands-spliced": (1.0, 0.7),
    "tts": (4.5, 1.0),
    "tts-spliced": (2.0, 2.5),
    "tts-doubled": (2.0, 2.0),
    "digits": (1.0, 1.0),
    "digits-spliced": (1.0, 1.0),
    "mandarin": (1.0, 1.0),
    "mandarin-spliced": (1.0, 1.0),
}
"""The weight of each good and each garbled clip. Sentences and sets of many speakers count for more."""
CHANGED_SOUNDS = ("rhymes", "commands", "learners", "synthetic", "slurred")
MANDARIN_KINDS = {
    **dict.fromkeys(ADDED, checks.ADDED),
    Splice.LOST: checks.LOST,
    Splice.CLIPPED: checks.CUT,
    Splice.SWAPPED: CHANGED,
}
CLIPPED_WORD_WEIGHT = 0.2
"""Many of the good one-word recordings are a little clipped themselves."""
REALLY_WRONG = "cosyvoice-36c8965d"
"""This `tts` clip says "Sunday" for "Sun". Nothing is fitted on it or its edits, but they count as good."""
UNSEEN = ("qwen", "qwen-edited", "qwen-spliced", "tts-hard", "sandbox-words", "sandbox-sentences")
"""Nothing is fitted on these."""
TURBO_CLIPS = {
    "tts-spliced": dict.fromkeys(IN_SENTENCES, 30) | dict.fromkeys(HARMLESS, 8),
    "qwen-spliced": dict.fromkeys(IN_SENTENCES, 10) | dict.fromkeys(HARMLESS, 2),
    "rhymes-spliced": dict.fromkeys((*ADDED, Splice.CLIPPED), 20) | dict.fromkeys(HARMLESS, 10),
    "commands-spliced": dict.fromkeys((*ADDED, Splice.CLIPPED), 20) | dict.fromkeys(HARMLESS, 10),
    "mandarin": {None: 80},
    "mandarin-spliced": dict.fromkeys((Splice.REPEAT, Splice.LOST, Splice.SWAPPED), 40),
    "tts-hard": {None: 40},
}
"""`turbo` is several times slower, so of these sets it hears only the first clips of each kind."""


class WorkFolder:
    """The sets under a work folder. What has been made or heard there is not made or heard again."""

    def __init__(self, audio: Path, work: Path) -> None:
        self._audio, self._work = audio, work
        self._small = Judge(JudgeOptions(panel="small"))

    def run(self, name: str) -> RunFolder:
        source, _, how = name.rpartition("-")
        if make := {"spliced": spliced, "doubled": doubled}.get(how):
            return make(source, self._small.judge(self.run(source)), self._work / name)
        return build(name, self._audio, self._work)

    def heard(self, names: Iterable[str], options: JudgeOptions) -> dict[str, JudgedRun]:
        judge = self._small if options == self._small.options else Judge(options)
        runs = {name: self.run(name) for name in names}
        return {
            name: judge.judge(run, heard_by(options.name, name, run.samples())) for name, run in runs.items()
        }


def heard_by(panel: str, name: str, samples: Sequence[Sample]) -> list[str]:
    """A panel of other models hears as many as `turbo`."""
    if panel == "small" or name not in TURBO_CLIPS:
        return [sample.id for sample in samples]
    left, chosen = Counter(TURBO_CLIPS[name]), []
    for sample in samples:
        if left[kind := sample.extra.get("fault")] > 0:
            left[kind] -= 1
            chosen.append(sample.id)
    return chosen


def blank(panel: str) -> Calibration:
    """The features that a panel weighs. In `small`, the CI judge's Whisper is the forced one."""

    def fusion(names: Iterable[str]) -> Fusion:
        return Fusion({name: START.get(name, 0.5) for name in names}, -6.0, 0.0)

    whisper = [name for name in WHISPER_FEATURES if panel != "small" or not name.startswith("ci_")]
    own = {kind: fusion(names) for kind, names in checks.CHECK_FEATURES.items()}
    english = Weights(fusion(whisper), fusion([*whisper, *PHONE_FEATURES]), own, GUESSED_SHARE)
    return Calibration(
        **vars(english), name=panel, models=PANELS[panel], mandarin=english, fitted_on=", ".join(FITTED)
    )


def fitting_clips(judged: Mapping[str, JudgedRun]) -> dict[str, list[Labelled]]:
    sets = {}
    for name, weights in FITTED.items():
        labels = own_labels([result.sample for result in judged[name].results])
        run = RunFolder.open(judged[name].path)
        clips = labelled_clips(run, judged[name].panel.key, labels)
        scale = len(run.samples()) / len(clips)  # A set counts the same when a panel hears only part of it.
        sets[name] = [weighted(clip, name, weights[clip.garbled] * scale) for clip in clips]
    return sets


def weighted(clip: Labelled, name: str, weight: float) -> Labelled:
    repaired = name.endswith(("-spliced", "-doubled")) and not name.startswith("mandarin")
    doubtful = name in ("rhymes-spliced", "commands-spliced") and clip.sample.extra["fault"] == Splice.CLIPPED
    share = 0 if REALLY_WRONG in clip.sample.id else CLIPPED_WORD_WEIGHT if doubtful else 1
    return replace(
        clip,
        weight=weight * share,
        audible_to_whisper=not repaired,
        kinds=known_kinds(clip, name),
    )


def known_kinds(clip: Labelled, name: str) -> tuple[str, ...]:
    """An English splice is left open, since Whisper often hears one as a changed word."""
    if clip.garbled and name == "mandarin-spliced":
        return (MANDARIN_KINDS[Splice(clip.sample.extra["fault"])],)
    return (CHANGED, checks.SLURRED) if clip.garbled and name in CHANGED_SOUNDS else ()
