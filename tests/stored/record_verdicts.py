"""Write down what a release says of the stored runs. Run it with that release installed:

    python tests/stored/record_verdicts.py 0.2.0

The result is kept for good: `test_released_verdicts.py` holds every later release to it.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

import evalkit

HERE = Path(__file__).parent
RUNS = {"0.1.0": ["release-0.1.0/run"], "0.2.0": ["release-0.1.0/run", "release-0.2.0/run"]}
FORMAT_1 = ["format-1/calibration.json", "release-0.1.0/whisper-only.json"]
CALIBRATIONS = {"0.1.0": FORMAT_1, "0.2.0": [*FORMAT_1, "release-0.2.0/calibration.json"]}
KEPT = ("verdict", "p_garbled", "reason", "words", "calls", "flaws")


def rows_of(run, options):
    files = {"calibration": HERE / options["calibration"]} if "calibration" in options else {}
    report = evalkit.load(HERE / run, **options | files)
    judge = {"run": run, "options": options, "label": report.summary.panel.calibration}
    for result in report.results:
        judgement = {key: value for key, value in asdict(result.judgement).items() if key in KEPT}
        yield judge | {"sample": result.sample.id, "judgement": judgement}


if __name__ == "__main__":
    release = sys.argv[1]
    choices = [{}, {"threshold": 0.01}, *({"calibration": file} for file in CALIBRATIONS[release])]
    rows = [row for run in RUNS[release] for options in choices for row in rows_of(run, options)]
    lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in rows]
    (HERE / f"release-{release}/said.jsonl").write_text("".join(lines), "utf-8")
