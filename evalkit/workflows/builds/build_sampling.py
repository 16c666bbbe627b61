"""What the plans for several builds share: a folder of runs, the connections, and one server at a time."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any, Self

from rich.console import Console

from evalkit.endpoints.address import used_together
from evalkit.errors import EndpointError, InputError
from evalkit.inputs.suites.suite import Suite
from evalkit.options import Gating
from evalkit.records import Rate
from evalkit.reporting.safe_text import printable
from evalkit.store.files import write_atomically, writing
from evalkit.store.names import file_name, new_run_path
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.builds.build_list import Build, require_builds, shares_address
from evalkit.workflows.builds.build_run import BuildRun
from evalkit.workflows.builds.started_server import require_free, started_server
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.repeats import suite_batch
from evalkit.workflows.collect.request import sample_seed, shared_seed
from evalkit.workflows.collect.sampler import Batch, Plan
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.slice_labels import suite_to_slice

SEED_FILE = "seed.txt"
"""The seed also orders the cases, so it is kept even where the talker takes none and no run records it."""
REPORT_EVERY = 50


@dataclass(frozen=True)
class BuildJob:
    """What to ask of which builds. Each build's endpoint replaces the one in `options`."""

    suite: Suite
    builds: Sequence[Build]
    options: CollectOptions
    judge: JudgingSession
    out: Path | None = None
    """Holds a run folder for each build. A job that was begun there resumes."""
    start: str | None = None
    """The shell command that brings a build up."""
    budget: int | None = None
    on: Rate | None = None
    max_errors: float = Gating.max_errors
    by: str | None = None
    """The tag or the column that a comparison is sliced by."""


def build_job(
    suite: str | Path,
    builds: Sequence[Build],
    collecting: Mapping[str, Any],
    judge: JudgingSession,
    out: str | Path | None,
    **search: Any,
) -> BuildJob:
    """Make a job from a front end's values. `search` holds the further fields of BuildJob."""
    require_builds(builds, search.get("start"))
    options = CollectOptions(builds[0].endpoint, **collecting)
    folder = None if out is None else Path(out)
    loaded = suite_to_slice(suite, options.media_root, search.get("by"))
    return BuildJob(loaded, builds, options, judge, folder, **search)


class BuildSampling:
    """The runs of a job's builds. Leaving its `with` block closes the connections and ends the server."""

    def __init__(self, job: BuildJob, name: str, *, shares_seeds: bool) -> None:
        """Check the job, and make its folder. Without `shares_seeds`, each build gets seeds of its own."""
        self.job, self.starts = job, 0
        self._console = Console(stderr=True, quiet=not job.options.progress, markup=False, highlight=False)
        self._open: dict[str, tuple[ExitStack, Batch]] = {}
        self._said: set[str] = set()
        self._together = ExitStack()
        options = [
            replace(job.options, endpoint=one.endpoint, repeats=1, progress=False) for one in job.builds
        ]
        for one in options:
            one.with_suite(job.suite)  # A suite that cannot be sent is refused before any folder is made.
        self.out = job.out or new_run_path(f"{job.suite.name}-{name}")
        self.seed = _seed_of(self.out, job.options.seed)
        self.runs = []
        for build, one in zip(job.builds, options, strict=True):
            seed = self.seed if shares_seeds else sample_seed(self.seed, build.name, 0)
            one = replace(one, seed=None if one.as_deployed else seed, tags={"build": build.name, **one.tags})
            self.runs.append(BuildRun(build.name, job.suite, one, self.out / file_name(build.name), seed))

    def __enter__(self) -> Self:
        self._together.enter_context(used_together(build.endpoint for build in self.job.builds))
        return self

    def __exit__(self, *_: object) -> None:
        with self._together:
            self.disconnect()

    @property
    def requests(self) -> int:
        return sum(run.requests for run in self.runs)

    @property
    def rate(self) -> Rate:
        """The rate that counts. By default it depends on the panel, so it is known once a run is judged."""
        panels = (run.judged.panel for run in self.runs if run.judged)
        return self.job.on or next((panel.default_rate for panel in panels), "garbled")

    def extend(self, run: BuildRun, takes: int, limit: int) -> Plan[None]:
        """Ask a build for at least so many takes, in whole waves, but for at most `limit` requests in all."""
        before, concurrency = self.requests, self.job.options.concurrency
        whole_waves = concurrency * ceil(takes / concurrency)
        yield from run.extend(whole_waves, limit, lambda: self.connect(run), self.job.judge)
        if self.requests // REPORT_EVERY > before // REPORT_EVERY:
            self.say(f"{self.requests:,} requests so far, into {self.out}.")

    def connect(self, run: BuildRun) -> Batch:
        """Return a batch for this build. With a start command, its server replaces the one that is up."""
        if run.name not in self._open:
            with ExitStack() as stack:
                if self.job.start:
                    self._start(run, self.job.start, stack)
                batch = stack.enter_context(suite_batch(self.job.suite, run.options, run.path))
                self._open[run.name] = stack.pop_all(), batch
            for note in (*batch.run.meta.notes, *batch.notes):
                if note not in self._said:
                    self.say(note)
        return self._open[run.name][1]

    def disconnect(self) -> None:
        with ExitStack() as every:
            while self._open:
                every.callback(self._open.popitem()[1][0].close)

    def say(self, line: str) -> None:
        self._said.add(line)
        self._console.print(printable(line), soft_wrap=True, emoji=False)

    def log_path(self, run: BuildRun) -> Path:
        return self.out / f"{run.path.name}.log"

    def _start(self, run: BuildRun, command: str, stack: ExitStack) -> None:
        self.job.judge.load()  # A missing model is found before minutes are spent on a server.
        self.disconnect()
        if shares_address(self.job.builds[self.runs.index(run)], self.job.builds):
            require_free(run.options, was_started=self.starts > 0)
        self.say(f"Starting {run.name}. Its output goes to {self.log_path(run)}.")
        self.starts += 1
        try:
            stack.enter_context(started_server(command, run.name, run.options, self.log_path(run)))
        except EndpointError as error:
            raise EndpointError(f"{run.name} did not start. ", error) from error


def _seed_of(out: Path, given: int | None) -> int:
    """Return the seed that was given, or else recorded in this folder, or else a new one."""
    path = out / SEED_FILE
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        if RunFolder.exists(out):
            raise InputError(f"{out} is a run folder, and each build needs its own. Choose a new folder.")
        if not path.exists():
            write_atomically(path, f"{shared_seed() if given is None else given}\n".encode())
        recorded = path.read_text(errors="replace").strip()
    if not recorded.removeprefix("-").isdecimal() or given not in (None, int(recorded)):
        raise InputError(f"{path} records the seed {recorded:.20}. Resume with that, or choose a new folder.")
    return int(recorded)
