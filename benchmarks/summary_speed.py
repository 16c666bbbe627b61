"""CPU time to summarise 10,000 results and lay out the terminal summary, imports apart.

python benchmarks/summary_speed.py
"""

import random
import time
from importlib import import_module

from evalkit.records import Edits, JudgedRun, Judgement, ListenerCall, PanelInfo, Result, Sample, Verdict

SAMPLES = 10_000
BURST = 5
WIDTH = 100
SHAPES = {"one case": 1, "100 cases": 100, "a case a sample": SAMPLES, "a manifest": 0}
WEIGHTS = {Verdict.CORRECT: 75, Verdict.DEGRADED: 12, Verdict.WRONG: 10, Verdict.BROKEN: 3}


def made_up_run(cases: int) -> JudgedRun:
    chance, results = random.Random(0), []
    for number, verdict in enumerate(chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=SAMPLES)):
        case = f"case-{number % cases}" if cases else None
        name = f"clip-{number}"
        sample = Sample(name, "London", f"{name}.wav", name, case, burst=number // BURST, seed=number)
        calls = tuple(
            ListenerCall(listener, "London", chance.random() < 0.8, "misheard")
            for listener in ("ci", "forced", "phonemes")
        )
        judgement = Judgement(
            verdict, "a reason", "London", 0.5, calls=calls, word_edits=Edits(0, 1), detected_language="en"
        )
        results.append(Result(sample, judgement))
    return JudgedRun("made-up", PanelInfo("small", "key", {}, "cpu", False, "built-in", True), tuple(results))


def main() -> None:
    start = time.process_time()
    summarise = import_module("evalkit.workflows.summary").summarise
    summary_document = import_module("evalkit.reporting.results.summary").summary_document
    as_text = import_module("evalkit.reporting.terminal.render").as_text
    print(f"imports: {time.process_time() - start:.2f} s")
    for shape, cases in SHAPES.items():
        run = made_up_run(cases)
        start = time.process_time()
        as_text(summary_document(summarise(run)), WIDTH)
        print(f"{shape}: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()
