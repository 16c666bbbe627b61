"""How often the fast path gives the verdict of --exact, and the CI judge's result of the reference engine.

    python benchmarks/agreement.py AUDIO [--work FOLDER] [--panel small] [--panel turbo]

See trial_sets.py for AUDIO. The full window takes hours on two cores. A killed run resumes.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.special import logit
from trial_sets import draw

from evalkit.records import Result, Verdict
from evalkit.reporting.terminal.accuracy import estimate_text
from evalkit.stats.accuracy import share
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.importing import import_clips
from evalkit.workflows.judge.job import Judge, JudgeOptions

RECORDINGS = {"rhymes": 60, "commands": 60, "learners": 24, "qwen": 6}
"""A one-word recording has two trials: its own word, and a wrong one."""
REFERENCE_RECORDINGS = {"rhymes": 20, "commands": 12}


def drawn(audio: Path, counts: Mapping[str, int], out: Path) -> RunFolder:
    clips = [clip for source, count in counts.items() for clip in draw(audio, source, count)]
    return import_clips(clips, out, name=out.name)


def heard(run: RunFolder, panel: str, **options: object) -> Sequence[Result]:
    return Judge(JudgeOptions(panel=panel, **options)).judge(run).results


def is_mistaken(result: Result) -> bool:
    return (result.judgement.verdict is Verdict.CORRECT) != (
        result.sample.extra.get("truth", "correct") == "correct"
    )


def against_exact(run: RunFolder, panel: str) -> None:
    exact, fast = heard(run, panel, exact=True), heard(run, panel)
    pairs = [(own.judgement, other.judgement) for own, other in zip(fast, exact, strict=True)]
    print(f"\n{panel}: {len(pairs)} trials of {sum(RECORDINGS.values())} recordings")
    print("same verdict:", estimate_text(share(a.verdict == b.verdict for a, b in pairs)))
    print(
        "same pass or fail:",
        estimate_text(share((a.verdict == "correct") == (b.verdict == "correct") for a, b in pairs)),
    )
    print("same ci_judge_pass:", estimate_text(share(a.ci_judge_pass == b.ci_judge_pass for a, b in pairs)))
    print("read again:", estimate_text(share(a.reread for a, _ in pairs)))
    mistakes = [sum(map(is_mistaken, results)) for results in (fast, exact)]
    print(f"against the labels: {mistakes[0]} mistakes, and {mistakes[1]} with --exact")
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
    print(f"\nci_judge_pass differs from the reference, on {sum(REFERENCE_RECORDINGS.values())} recordings")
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
    parser.add_argument("--work", type=Path, default=Path("reports/agreement"))
    parser.add_argument("--panel", action="append", choices=["small", "turbo"])
    options = parser.parse_args()
    for panel in options.panel or ("small", "turbo"):
        against_exact(drawn(options.audio, RECORDINGS, options.work / "exact"), panel)
        if panel == "small":
            against_reference(drawn(options.audio, REFERENCE_RECORDINGS, options.work / "reference"))


if __name__ == "__main__":
    main()
