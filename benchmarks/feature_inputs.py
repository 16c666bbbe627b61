"""The judged runs, searches and nightly histories that features.py times. Each is built on first use."""

import json
import shutil
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from recorded_talker import FIRST_BAD, write_suite

import evalkit
from evalkit.nightly.config import load_config
from evalkit.nightly.history import FORMAT_VERSION, NIGHTS_FILE, RUNS_FOLDER, History, Night
from evalkit.nightly.past import TREND_NIGHTS
from evalkit.nightly.record import collected_night, judged_night
from evalkit.store import jsonl
from evalkit.store.run_folder import SAMPLES_FILE, RunFolder
from evalkit.workflows.judge.results import load_results

CASES, REPEATS = 10, 10
HUNTED_WORDS, REQUESTS_PER_WORD = 20, 5
BUILDS, BISECT_BUDGET = 8, 100
GATES = 3
NIGHTS = 365
OPTIONS = {"panel": "small", "seed": 1, "progress": False}


@dataclass(frozen=True)
class Inputs:
    """The inputs of one size. A command names one as `{it.run}`, which builds it if `folder` lacks it."""

    folder: Path
    url: str
    scale: int

    @property
    def suite(self) -> Path:
        return write_suite(self.folder / "suite.yaml", CASES * self.scale)

    @property
    def run(self) -> Path:
        return self._judged_run("run", 0)

    @property
    def later_run(self) -> Path:
        """Return a run of a later build, with the same seeds."""
        return self._judged_run("later-run", FIRST_BAD)

    @property
    def words(self) -> Path:
        return write_suite(self.folder / "words.yaml", HUNTED_WORDS * self.scale)

    @property
    def hunt_budget(self) -> int:
        return HUNTED_WORDS * REQUESTS_PER_WORD * self.scale

    @property
    def hunt(self) -> Path:
        if not (out := self.folder / "hunt").exists():
            evalkit.hunt(self.words, f"{self.url}/0", budget=self.hunt_budget, out=out, **OPTIONS)
        return out

    @property
    def builds(self) -> str:
        return " ".join(map(str, range(BUILDS * self.scale)))

    @property
    def bisect_budget(self) -> int:
        return BISECT_BUDGET * self.scale

    @property
    def bisection(self) -> Path:
        if not (out := self.folder / "bisection").exists():
            builds, endpoint = self.builds.split(), f"{self.url}/{{build}}"
            evalkit.bisect(self.suite, builds, endpoint, budget=self.bisect_budget, out=out, **OPTIONS)
        return out

    @property
    def gates(self) -> int:
        return GATES * self.scale

    @property
    def nightly_config(self) -> Path:
        """Return a config whose history has a copy of `run` for each of the last 365 nights."""
        config, history = self.folder / "nightly.yaml", History(self.folder / "history")
        if not config.exists():
            samples = CASES * REPEATS * self.scale
            keys = {"suite": self.suite.name, "history": history.path.name, "samples": samples}
            config.write_text(json.dumps(keys | {"panel": OPTIONS["panel"]}))
            run = RunFolder.open(self.run)
            night = judged_night(
                collected_night(run, {}, history), run, load_results(run.path), load_config(config)
            )
            _repeat_for_a_year(replace(night, outcome="known_weakness"), run, history)
        return config

    def _judged_run(self, name: str, build: int) -> Path:
        if not (out := self.folder / name).exists():
            evalkit.run(self.suite, f"{self.url}/{build}", repeats=REPEATS, out=out, **OPTIONS)
        return out


def _repeat_for_a_year(night: Night, run: RunFolder, history: History) -> None:
    """Record earlier copies of a night, and pin the first. Only those in the trend get run folders."""
    rows = []
    for days in range(NIGHTS, 0, -1):
        moment = (datetime.fromisoformat(night.collected_at) - timedelta(days)).isoformat()
        row = replace(night, id=f"night-{days}", collected_at=moment, seed=1 + days, run=None)
        if days <= TREND_NIGHTS:
            copy = collected_night(_dated_copy(run, history.path / RUNS_FOLDER / row.id, moment), {}, history)
            row = replace(row, id=copy.id, run=copy.run)
        rows.append({"format_version": FORMAT_VERSION, **asdict(row)})
    jsonl.append(history.path / NIGHTS_FILE, *rows)
    history.pin(history.nights()[:1])


def _dated_copy(run: RunFolder, path: Path, moment: str) -> RunFolder:
    """Copy a run as if it had been collected at `moment`. The copy shares the run's audio and readings."""
    path.mkdir(parents=True)
    shutil.copy(run.path / "run.json", path)
    for name in ("audio", "readings.jsonl", "verdicts.jsonl"):
        (path / name).symlink_to(run.path / name)
    samples = jsonl.read(run.path / SAMPLES_FILE)
    for sample in samples:
        sample["attempts"][0]["started_at"] = moment
    jsonl.append(path / SAMPLES_FILE, *samples)
    return RunFolder.open(path)
