"""The size of a run's report, and how long it takes to write and to open in Chromium.

    python benchmarks/report_size.py RUN [RUN...] [--clips 1000] [--panel P] [--keep DIR]

A judged run is cut to that many clips, or repeated under new ids. Opening ends at the first frame drawn after
the page's script has run. Its CPU time is that of the renderer, on all its threads, so load distorts it less.
The peak of memory is that of this whole process, in the units of Linux.
"""

import argparse
import re
import resource
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import soundfile
from playwright.sync_api import Browser

from evalkit.records import JudgedRun
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.judge.results import load_results
from evalkit.workflows.report import write_report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from chromium import chromium

OPENINGS = 3
FIRST_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


def resized(run: JudgedRun, clips: int) -> JudgedRun:
    results = (
        replace(result, sample=replace(result.sample, id=f"clip-{number}", order=number, seed=number))
        for number, result in enumerate(islice(cycle(run.results), clips))
    )
    return replace(run, results=tuple(results))


def mean_seconds(run: JudgedRun) -> float:
    folder = RunFolder.open(run.path)
    samples = [result.sample for result in run.results if result.sample.audio]
    return statistics.mean(soundfile.info(folder.audio_path(sample)).duration for sample in samples)


def opening(browser: Browser, file: Path) -> tuple[float, float]:
    """Time the opening of the page, in seconds on the clock and of CPU."""
    page = browser.new_page()
    page.goto(file.resolve().as_uri())
    clock = page.evaluate(FIRST_FRAME) / 1000
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")
    metrics = {
        metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]
    }
    page.close()
    return clock, metrics["ProcessTime"]


def measure(run: JudgedRun, file: Path, browser: Browser) -> None:
    start = time.process_time()
    write_report(run, file)
    writing = time.process_time() - start
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    markup = file.read_text("utf-8")
    listed, embedded = (len(re.findall(mark, markup)) for mark in ('class="clip"', 'src="data:audio'))
    clock, cpu = map(statistics.median, zip(*(opening(browser, file) for _ in range(OPENINGS)), strict=True))
    print(
        f"{file.stem}: {len(run.results):,} clips of {mean_seconds(run):.1f} s, {listed:,} listed, "
        f"{embedded:,} with audio, {file.stat().st_size / 1e6:.1f} MB. Written in {writing:.0f} s of CPU, "
        f"with a peak of {peak_mb:.0f} MB so far. "
        f"Opens in {clock:.2f} s on the clock, {cpu:.2f} s of CPU (medians of {OPENINGS})."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", type=Path, nargs="+")
    parser.add_argument("--clips", type=int, default=1000)
    parser.add_argument("--panel")
    parser.add_argument("--keep", type=Path, help="A folder in which to leave the pages.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        for path in options.runs:
            run = resized(load_results(path, options.panel), options.clips)
            measure(run, Path(options.keep or scratch) / f"{path.name}.html", browser)


if __name__ == "__main__":
    main()
