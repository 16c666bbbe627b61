"""Whether a collection's memory grows with the repeats, or with the size of the suite's media.

    python benchmarks/media_memory.py

Each case sends its own 8 MB clip to the light server of collecting.py. The figure is the peak resident
memory of a fresh process that reads the suite and collects it. Linux only.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from collecting import RATE, light_server

from evalkit.audio.wav import wav_bytes
from evalkit.workflows.collect import CollectOptions, collect

CLIP_BYTES = 8_000_000
SIZES = ((2, 1), (2, 40), (80, 1))
"""Cases, and repeats."""


def measure() -> list[dict[str, int]]:
    rows = []
    with light_server(0) as url, tempfile.TemporaryDirectory() as folder:
        for number in range(max(cases for cases, _ in SIZES)):
            Path(folder, f"{number}.wav").write_bytes(wav_bytes(np.full(CLIP_BYTES // 2, number, "i2"), RATE))
        for cases, repeats in SIZES:
            suite = Path(folder, f"{cases}-{repeats}.csv")
            suite.write_text("prompt,audio\n" + "".join(f"Clip {n},{n}.wav\n" for n in range(cases)))
            peak_mb = int(subprocess.check_output([sys.executable, __file__, suite, url, str(repeats)]))
            media_mb = cases * CLIP_BYTES // 10**6
            rows.append({"cases": cases, "repeats": repeats, "media_mb": media_mb, "peak_mb": peak_mb})
    return rows


def _peak_mb(suite: Path, url: str, repeats: int) -> int:
    run = collect(suite, CollectOptions(url, repeats=repeats, progress=False), suite.with_suffix(""))
    if failed := [sample for sample in run.samples() if not sample.audio]:
        raise RuntimeError(f"{len(failed)} requests failed: {failed[0].error}")
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return round(int(kibibytes) * 1024 / 10**6)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(_peak_mb(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])))
    else:
        print(json.dumps(measure(), indent=2))
