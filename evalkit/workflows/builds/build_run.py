"""One build's run folder, which a plan extends a few samples at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from random import Random
from statistics import fmean

from evalkit.inputs.suites.suite import Suite
from evalkit.records import JudgedRun, Rate, Result, Verdict, conversations_of
from evalkit.stats.trials import TrialSelection, by_gate
from evalkit.store.run_folder import RunFolder
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.collected_run import CollectedRun
from evalkit.workflows.collect.repeats import with_recorded
from evalkit.workflows.collect.request import Request, sample_id, sample_seed
from evalkit.workflows.collect.sampler import Batch, Plan
from evalkit.workflows.judge.judging_session import JudgingSession

Take = tuple[Request, ...]
"""One request, or the turns of one conversation. Those are not independent, so they count as one trial."""


class BuildRun:
    """What a plan has asked of one build so far. The same seed always gives the same order of requests."""

    def __init__(self, name: str, suite: Suite, options: CollectOptions, path: Path, seed: int) -> None:
        """Refuse a folder that holds a run with other settings. The talker is not contacted."""
        self.name, self.options, self.path = name, options, path
        with_recorded(suite, options, path)
        self.takes: list[Take] = []
        self.judged: JudgedRun | None = None
        """The results of the takes, once there are any."""
        self.requests = 0
        self._order = _shuffled_takes(suite, seed)
        self._upcoming = next(self._order)
        self._recorded = 0
        self._selection = TrialSelection()
        self._judged_takes: list[list[tuple[Result, bool]]] = []
        """Each take's results, and whether each of those is a trial."""
        self._outcomes: dict[tuple[Rate, bool], list[float | None]] = defaultdict(list)
        # The folder stays open, so that each wave parses only its own rows.
        self._folder = CollectedRun(path)
        held = self._folder.samples() if RunFolder.exists(path) else []
        # As in any run, a folder that holds nothing but errors is collected again.
        self._replaced = {one.id: one for one in held} if all(one.error for one in held) else {}
        self._kept = {one.id: one for one in held if one.id not in self._replaced}

    @property
    def results(self) -> tuple[Result, ...]:
        return self.judged.results if self.judged else ()

    def has_room(self, limit: int) -> bool:
        """Tell whether one more take would leave this build within so many requests."""
        return self.requests + len(self._upcoming) <= limit

    def extend(
        self, takes: int, limit: int, connect: Callable[[], Batch], judge: JudgingSession
    ) -> Plan[None]:
        """Ask for more takes, up to `limit` requests in all, and judge them.

        `connect` is called only if the folder lacks some, so resuming starts no server that it does not need.
        """
        first, asked_before = len(self.takes), self.requests
        while len(self.takes) < first + takes and self.has_room(limit):
            self.takes.append(self._upcoming)
            self.requests += len(self._upcoming)
            self._upcoming = next(self._order)
        ids = [request.id for take in self.takes[first:] for request in take]
        if any(name not in self._kept for name in ids):
            try:
                batch = connect()
            except BaseException:
                self.requests = asked_before
                raise
            # The batch includes the takes that were found in the folder, so that the run's plan counts them.
            due = chain.from_iterable(self.takes[self._recorded :])
            self._recorded = len(self.takes)
            yield replace(batch, requests=[replace(one, replaces=self._replaced.get(one.id)) for one in due])
        judged = judge.judge(self._folder, ids)
        by_id = {result.sample.id: result for result in judged.results}
        self.judged = replace(judged, results=(*self.results, *(by_id[name] for name in ids)), plan={})
        for take in self.takes[first:]:
            results = [by_id[request.id] for request in take]
            self._judged_takes.append([(result, self._selection.add(result)) for result in results])

    def outcomes(self, on: Rate, *, with_duplicates: bool) -> Sequence[float | None]:
        """Return the share of each judged take's trials that failed, or None for a take that has none.

        `with_duplicates` also counts the clips that repeat an earlier one's seed and audio.
        """
        known = self._outcomes[on, with_duplicates]
        for take in self._judged_takes[len(known) :]:
            counted = (result for result, is_trial in take if is_trial or with_duplicates)
            judged = (result for result in counted if result.judgement.verdict is not Verdict.ERROR)
            failed = [outcome for outcome in map(by_gate(on), judged) if outcome is not None]
            known.append(fmean(failed) if failed else None)
        return known

    def collected(self) -> CollectedRun:
        """Return the run, with the counts of what this call sent and what it found there."""
        kept = [self._kept[one.sample.id] for one in self.results if one.sample.id in self._kept]
        return self._folder.counted(len(self.results) - len(kept), kept)


def _shuffled_takes(suite: Suite, seed: int) -> Iterator[Take]:
    """Yield the cases round after round, each in a new order, so that any stretch is a fair sample."""
    conversations, chance, orders = conversations_of(suite.cases), Random(seed), count()
    for repeat in count():
        for turns in sorted(conversations, key=lambda _: chance.random()):
            yield tuple(
                Request(
                    sample_id(case, repeat), case, repeat, sample_seed(seed, case.id, repeat), next(orders)
                )
                for case in turns
            )
