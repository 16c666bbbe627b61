"""Process CPU time and peak memory of importing a NeMo manifest, as whole files and as segments.

python benchmarks/importing.py [CLIPS...]
"""

import json
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from evalkit.workflows.judge.sources import open_source

RATE = 16_000
RECORDING_S = 600


def measure(clips: int, segments: bool) -> str:
    """Time the import of one-second clips, as separate files or cut from a ten-minute recording."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with soundfile.SoundFile(folder / "a.wav", "w", RATE, 1) as recording:
            for _ in range(RECORDING_S if segments else 1):
                recording.write(np.zeros(RATE, np.int16))
        with (folder / "m.json").open("w") as manifest:
            for number in range(clips):
                row = {"audio_filepath": "a.wav", "text": f"Clip {number}", "duration": 1}
                print(json.dumps(row | ({"offset": number % RECORDING_S} if segments else {})), file=manifest)
        start = time.process_time()
        run = open_source([folder / "m.json"], out=folder / "run")
        seconds = time.process_time() - start
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        assert sum(sample.error is None for sample in run.samples()) == clips
    return f"{clips:>7,} {'segments' if segments else 'files':<8} {seconds:6.1f} s {peak_mb:5.0f} MB"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        for segments in (False, True):
            for clips in map(int, sys.argv[1:] or (1000, 10_000)):
                print(fresh.submit(measure, clips, segments).result())
