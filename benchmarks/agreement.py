"""How often the fast path gives the verdict of --exact, and the CI judge's result of the reference engine.

    python benchmarks/agreement.py AUDIO [--clips 160] [--work FOLDER] [--panel small]
        [--device D] [--reference]

See speech_parts.py for AUDIO. The clips are recordings, and the faults that labelled_runs.py makes from
them. The full window takes hours on two cores. A killed run resumes. The readings of --exact are kept in
FOLDER, so one that a GPU has filled can then be used to check a CPU.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from labelled_runs import REAL_TTS, Shard, judge_shard, runs_in
from scipy.special import logit
from speech_parts import VERDICT, recordings

from evalkit.inputs.manifests.manifest import Clip
from evalkit.records import Result
from evalkit.reporting.results.accuracy import estimate_text
from evalkit.stats.accuracy import share
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

REFERENCE_CLIPS = 32


def drawn(audio: Path, count: int, work: Path) -> list[Clip]:
    """Draw clips from some recordings and the faults and harmless edits that are made from them."""
    chance = Random(0)
    every = [clip for clip in recordings(VERDICT, audio) if clip.folder not in REAL_TTS]
    chosen = chance.sample(every, count // 2)
    judge_shard(Shard(work / VERDICT / "drawn", VERDICT, chosen, foreign=every), "small")
    clips = [
        Clip(sample.id, run.audio_path(sample), sample.text, sample.language)
        for run in runs_in(work, VERDICT)
        for sample in run.samples()
    ]
    return chance.sample(clips, min(count, len(clips)))


def heard(run: RunFolder, panel: str, **options: object) -> Sequence[Result]:
    return JudgingSession(JudgeOptions(panel=panel, voice_model="none", **options)).judge(run).results


def against_exact(run: RunFolder, panel: str, device: str) -> None:
    exact = heard(run, panel, exact=True, device=device)
    fast = heard(run, panel, cache=False, device=device)
    pairs = [(one.judgement, other.judgement) for one, other in zip(fast, exact, strict=True)]
    print(f"\n{panel}: {len(pairs)} clips, of which {sum(a.verdict != 'correct' for _, a in pairs)} fail")
    print("same verdict:", estimate_text(share(a.verdict == b.verdict for a, b in pairs)))
    print(
        "same pass or fail:",
        estimate_text(share((a.verdict == "correct") == (b.verdict == "correct") for a, b in pairs)),
    )
    print("same ci_judge_pass:", estimate_text(share(a.ci_judge_pass == b.ci_judge_pass for a, b in pairs)))
    print("read again:", estimate_text(share(a.reread for a, _ in pairs)))
    near = [
        (a.p_garbled, b.p_garbled) for a, b in pairs if a.words and not a.reread and 0.01 < b.p_garbled < 0.99
    ]
    if near:
        gaps = np.abs(np.diff(logit(near)))
        print(f"{len(gaps)} unsure clips: log-odds off by {gaps.mean():.2f}, {gaps.max():.2f} at most")
    for result, (a, b) in zip(fast, pairs, strict=True):
        if a.verdict != b.verdict:
            print(
                f"- {result.sample.id}: {a.verdict} ({a.p_garbled:.2f}), not {b.verdict} ({b.p_garbled:.2f})"
            )


def against_reference(run: RunFolder) -> None:
    reference = heard(run, "small", engine="openai-whisper")
    print(f"\nci_judge_pass differs from the reference, on {len(reference)} clips")
    for name, results in {"fast": heard(run, "small"), "--exact": heard(run, "small", exact=True)}.items():
        pairs = [
            (a.judgement.ci_judge_pass, b.judgement.ci_judge_pass)
            for a, b in zip(results, reference, strict=True)
        ]
        passes = [sum(side) for side in zip(*pairs, strict=True)]
        print(f"{name}: {estimate_text(share(a != b for a, b in pairs))}; passes {passes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("audio", type=Path)
    parser.add_argument("--clips", type=int, default=160)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--work", type=Path, default=Path("reports/agreement"))
    parser.add_argument("--panel", action="append", choices=["small", "turbo"])
    options = parser.parse_args()
    clips = drawn(options.audio, options.clips, options.work)
    for panel in options.panel or ("small", "turbo"):
        against_exact(import_clips(clips, options.work / "exact", name="exact"), panel, options.device)
    if options.reference:
        against_reference(import_clips(clips[:REFERENCE_CLIPS], options.work / "reference", name="reference"))


if __name__ == "__main__":
    main()
