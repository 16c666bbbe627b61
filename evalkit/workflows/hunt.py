"""The plan of a hunt: find the words that a talker says badly, within a budget of requests."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from evalkit.errors import InputError, Mention
from evalkit.gates import Gate, Status
from evalkit.inputs.suites.suite import Suite
from evalkit.options import Gating
from evalkit.records import Case, PanelInfo, Result, Verdict, VerdictRate
from evalkit.stats.gates.completeness import check_samples
from evalkit.stats.hunt import Standing, next_round, standings
from evalkit.stats.rates import wilson
from evalkit.stats.trials import select_trials
from evalkit.wording import some_of
from evalkit.workflows.collect import CollectOptions
from evalkit.workflows.collect.collected_run import CollectedRun
from evalkit.workflows.collect.repeats import suite_batch
from evalkit.workflows.collect.request import Request, sample_id, sample_seed
from evalkit.workflows.collect.sampler import Batch, Plan, run_plan
from evalkit.workflows.judge.judging_session import JudgingSession
from evalkit.workflows.suite_writing import case_keys, write_suite
from evalkit.workflows.summary import panel_warnings

REQUESTS_PER_WORD = 8
SUITE_FILE = "confirmed.yaml"
EXAMPLES = 3
UNEVEN = "This run is a hunt. It asked most for the words that failed, so its pooled rates are too high."


@dataclass(frozen=True)
class HuntedWord(Standing):
    """One word of the list, or one case of the suite. These field names are keys of `--json`."""

    word: str
    case: str
    low: float | None
    high: float | None
    """The 95% interval of the rate among the fresh trials."""
    failed_in: tuple[str, ...]
    """The words of the text that failed, most often first."""
    guessed: bool
    """Whether the judge only guessed how to say some word of the text."""
    clips: tuple[str, ...]
    """The first few samples that failed."""


@dataclass(frozen=True)
class Hunt:
    """The result of a hunt. These field names are keys of `--json`."""

    run: str
    seed: int | None
    panel: PanelInfo
    on: VerdictRate
    budget: int
    requests: int
    words: tuple[HuntedWord, ...]
    """The confirmed words, then the rest, each worst first."""
    suite: str | None
    """The suite of the confirmed words, if there are any."""
    rerun: str | None
    """The command that runs that suite."""
    warnings: tuple[str, ...]
    gates: tuple[Gate, ...]
    """One undecided gate if too many samples were errors to conclude anything. Otherwise none."""

    @property
    def confirmed(self) -> list[str]:
        return [word.word for word in self.words if word.confirmed]


def hunt(
    suite: Suite,
    options: CollectOptions,
    judge: JudgingSession,
    out: Path | None = None,
    *,
    budget: int | None = None,
    on: VerdictRate | None = None,
    max_errors: float = Gating.max_errors,
) -> Hunt:
    """Hunt among a suite's cases, into `out` or a new folder under reports/. A hunt begun there resumes."""
    if name := next((case.conversation for case in suite.cases if case.conversation), None):
        raise InputError(
            f"A hunt asks for each case alone, and {name!r} is a conversation. Give its turns as cases of "
            "their own, with a `history` if they need one."
        )
    count = len(suite.cases)
    if budget is None:
        budget = REQUESTS_PER_WORD * count
    if budget <= count:
        raise InputError(
            f"{budget:,} requests cannot try {count:,} words and then confirm any. Use a shorter list, or ",
            Mention("budget", REQUESTS_PER_WORD * count),
            ".",
        )
    suite = replace(suite, notes=(*suite.notes, UNEVEN), benchmark=None)
    return run_plan("the hunt", _plan(suite, replace(options, repeats=1), judge, out, budget, on, max_errors))


def _plan(
    suite: Suite,
    options: CollectOptions,
    judge: JudgingSession,
    out: Path | None,
    budget: int,
    on: VerdictRate | None,
    max_errors: float,
) -> Plan[Hunt]:
    """Ask for every case once, and then in rounds for those that the judged samples make suspect."""
    with suite_batch(suite, options, out) as batch:
        run, cases = cast(CollectedRun, batch.run), [request.case for request in batch.requests]
        kept = run.samples()
        # Other verdicts would choose other requests, so a hunt resumes only under the judge that began it.
        judged_by = [judge.options.panel, judge.calibration().name, judge.options.threshold]
        batch = replace(batch, conditions={"judge": judged_by, "rate": on})
        results: dict[str, list[Result]] = {case.id: [] for case in cases}
        asked = 0
        while batch.requests:
            asked += len(batch.requests)
            yield replace(batch, later={batch.requests[0].case.id: budget - asked})
            judged = judge.judge(run, [request.id for request in batch.requests])
            for result in sorted(judged.results, key=lambda result: result.sample.repeat):
                results[result.sample.case or ""].append(result)
            rate = on or judged.panel.default_rate
            outcomes = [[_outcome(result, rate) for result in of_case] for of_case in results.values()]
            chosen = [cases[index] for index in next_round(outcomes, budget, options.concurrency)]
            batch = _round(batch, chosen, results, f"Asked so far: {asked:,} of at most {budget:,}.")
    run.counted(len(run.samples()) - len(kept), kept)
    words = [
        _hunted(case, standing, results[case.id], rate)
        for case, standing in zip(cases, standings(outcomes), strict=True)
    ]
    words.sort(key=lambda word: (not word.confirmed, -(word.low or 0), -word.failures))
    confirmed = {word.case for word in words if word.confirmed}
    path, rerun = _write_confirmed(run, [case for case in cases if case.id in confirmed])
    every = [result for of_case in results.values() for result in of_case]
    warnings = (*filter(None, [run.note]), *panel_warnings(judged.panel), *_warnings(every, confirmed))
    gates = _undecided(every, max_errors)
    return Hunt(
        str(run.path),
        run.meta.seed,
        judged.panel,
        rate,
        budget,
        asked,
        tuple(words),
        path,
        rerun,
        warnings,
        gates,
    )


def _round(last: Batch, chosen: Sequence[Case], results: dict[str, list[Result]], note: str) -> Batch:
    """Make the batch that asks for the next repeat of each chosen case."""
    seed = last.sender.options.seed or 0
    repeats = {name: len(of_case) for name, of_case in results.items()}
    requests = []
    for order, case in enumerate(chosen, start=sum(repeats.values())):
        repeat = repeats[case.id]
        requests.append(
            Request(sample_id(case, repeat), case, repeat, sample_seed(seed, case.id, repeat), order)
        )
        repeats[case.id] += 1
    return replace(last, requests=requests, notes=[note])


def _why_no_trial(result: Result) -> str | None:
    """Say why a sample shows nothing of its word: it is an error, or the thinker wrote something else."""
    judgement = result.judgement
    if judgement.verdict is Verdict.ERROR:
        return result.sample.error or judgement.reason
    return judgement.thinker_fault and f"the thinker {judgement.thinker_fault}"


def _outcome(result: Result, on: VerdictRate) -> bool | None:
    return None if _why_no_trial(result) else result.judgement.verdict.counts_as(on)


def _hunted(case: Case, standing: Standing, results: Sequence[Result], on: VerdictRate) -> HuntedWord:
    failed = [result for result in results if _outcome(result, on)]
    failed_in = Counter(word.word for result in failed for word in result.judgement.words if word.failed)
    fresh = wilson(standing.fresh_failures, standing.fresh_trials) if standing.fresh_trials else None
    return HuntedWord(
        **vars(standing),
        word=case.text_to_speak or case.id,
        case=case.id,
        low=fresh.low if fresh else None,
        high=fresh.high if fresh else None,
        failed_in=tuple(word for word, _ in failed_in.most_common()),
        guessed=any(result.judgement.guessed_words for result in results),
        clips=tuple(result.sample.id for result in failed[:EXAMPLES]),
    )


def _write_confirmed(run: CollectedRun, cases: Sequence[Case]) -> tuple[str | None, str | None]:
    """Write the cases as a suite in the run folder. Return its path and the command that runs it."""
    path = run.path / SUITE_FILE
    if not cases:
        path.unlink(missing_ok=True)
        return None, None
    description = f"The weak words that the hunt in {run.path} confirmed."
    return str(path), write_suite(run, description, list(map(case_keys, cases)), path)


def _warnings(results: Sequence[Result], confirmed: set[str]) -> list[str]:
    warnings = []
    if causes := list(filter(None, map(_why_no_trial, results))):
        warnings.append(
            f"{len(causes):,} of {len(results):,} requests could not be counted. The first cause was: "
            f"{causes[0]}"
        )
    if identical := sorted(confirmed.intersection(select_trials(results).identical_cases)):
        warnings.append(
            f"The clips are all the same in {some_of(identical)}, so the judge heard each only once. "
            "Listen to it, and check that seeds reach the talker."
        )
    return warnings


def _undecided(results: Sequence[Result], max_errors: float) -> tuple[Gate, ...]:
    """Return an undecided gate if too many samples gave no trial, or some word got none."""
    samples = [(result.sample.case, _why_no_trial(result)) for result in results]
    completeness = check_samples(samples, {}, max_errors)
    return () if completeness.complete else (Gate("the hunt", Status.UNDECIDED, completeness.reasons),)
