"""How often the fast path gives the verdict of --exact, and the CI judge's result of the reference engine.

    python benchmarks/agreement.py SETS [--work FOLDER] [--panel small] [--panel turbo] [--reference]

SETS is the work folder of accuracy.py. The full window takes hours on two cores. A killed run resumes.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
from scipy.special import logit

from evalkit.inputs.manifests.manifest import Clip
from evalkit.records import Result
from evalkit.reporting.results.accuracy import estimate_text
from evalkit.stats.accuracy import share
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.judging_session import JudgeOptions, JudgingSession

WORDS = {"rhymes": 40, "commands": 40}
SPLICED = {"rhymes-spliced": 15, "commands-spliced": 15, "tts-spliced": 20, "qwen-spliced": 5}
CLIPS = WORDS | {"learners": 15, "tts": 10} | SPLICED
REFERENCE_CLIPS = {"rhymes": 20, "commands": 12}


def drawn(sets: Path, counts: Mapping[str, int], out: Path) -> RunFolder:
    """Draw different recordings, each with one of its texts."""
    clips = []
    for name, count in counts.items():
        run = RunFolder.open(sets / name)
        shuffled = Random(0).sample(run.samples(), len(run.samples()))
        for chosen in list({sample.audio_sha256: sample for sample in shuffled}.values())[:count]:
            clips.append(Clip(f"{name}:{chosen.id}", run.audio_path(chosen), chosen.text, chosen.language))
    return import_clips(clips, out, name=out.name)


def heard(run: RunFolder, panel: str, **options: object) -> Sequence[Result]:
    return (
        JudgingSession(JudgeOptions(panel=panel, device="cpu", voice_model="none", **options))
        .judge(run)
        .results
    )


def against_exact(run: RunFolder, panel: str) -> None:
    exact, fast = heard(run, panel, exact=True), heard(run, panel)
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
    gaps = np.abs(np.diff(logit(near)))
    print(
        f"{len(gaps)} folded from 0.01 to 0.99: log-odds off by {gaps.mean():.2f}, {gaps.max():.2f} at most"
    )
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
    parser.add_argument("sets", type=Path)
    parser.add_argument("--reference", action="store_true")
    parser.add_argument("--work", type=Path, default=Path("reports/agreement"))
    parser.add_argument("--panel", action="append", choices=["small", "turbo"])
    options = parser.parse_args()
    for panel in options.panel or ("small", "turbo"):
        against_exact(drawn(options.sets, CLIPS, options.work / "exact"), panel)
        if panel == "small" and options.reference:
            against_reference(drawn(options.sets, REFERENCE_CLIPS, options.work / "reference"))


if __name__ == "__main__":
    main()
